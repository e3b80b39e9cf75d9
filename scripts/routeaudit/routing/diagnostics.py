"""The job for the slow questions about the task text. No verdict waits for it."""

from pathlib import Path

import numpy as np
import polars as pl

from routeaudit.arrays import Ints
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.files import Json, read_json, write_json
from routeaudit.routing.control import MIN_TASKS
from routeaudit.routing.evidence import load_vectors, prepare, still_to_come
from routeaudit.routing.exploration import SEEDS, Replay, dense_grid
from routeaudit.routing.features import Unavailable
from routeaudit.routing.signal import Signal
from routeaudit.routing.strategies import Planner
from routeaudit.routing.sweep import sweep
from routeaudit.stats.bootstrap import Bootstrap

# These checks refit thousands of times, so a larger study is judged on a random sample.
MAX_TASKS, MAX_RESAMPLES = 2000, 2000


def diagnose(
    outcomes: Path,
    summary: Path,
    tasks: Path,
    vectors: Path,
    control: Path,
    registry: Registry,
    settings: Routing,
    seed: int,
    diagnostics: Path,
) -> None:
    about = read_json(summary)
    cells, described = pl.read_parquet(outcomes), pl.read_parquet(tasks)
    if awaited := still_to_come(cells, registry, settings):
        empty = {"empty": True, "headline": f"Nothing to check: {awaited}."}
        write_json(diagnostics, empty | {"simulated": about["simulated"]})
        return
    planner, _ = prepare(
        cells, about["default_arms"], described, load_vectors(vectors), registry, settings, seed
    )
    results = {"simulated": about["simulated"], "control": read_json(control), "reasons": {}}
    results["settings"] = settings.model_dump(mode="json")
    for name, study in (("text", _text), ("exploration", _exploration)):
        try:
            results[name] = study(planner, seed)
        except Unavailable as reason:
            results[name], results["reasons"][name] = None, str(reason)
    write_json(diagnostics, results)


def _sample(rows: Ints, seed: int) -> Ints:
    if len(rows) < MIN_TASKS:
        raise Unavailable(f"needs {MIN_TASKS} tasks on which the models are all measured")
    return np.sort(np.random.default_rng(seed).permutation(rows)[:MAX_TASKS])


def _text(planner: Planner, seed: int) -> Json:
    pool, features, settings = planner.pool, planner.features, planner.settings
    vectors, cheapest = features.embedded(), pool.scored[0]
    rows = _sample(np.flatnonzero(pool.shared & pool.measured.measured[:, cheapest]), seed)
    easy = pool.measured.passed[rows, cheapest] == 1
    if easy.all() or not easy.any():
        raise Unavailable("needs tasks that the cheapest model passes, and tasks that it fails")
    signal = Signal(vectors[rows], easy, features.folds[rows], settings.k, seed)
    bootstrap = Bootstrap(len(rows), min(settings.resamples, MAX_RESAMPLES), seed)
    groups = features.table["group"].gather(rows).to_list()
    routable = pool.matrix.has_costs and pool.frontier in pool.scored
    return {
        "tasks": len(rows),
        "cheapest": pool.matrix.models[cheapest],
        "grouped": features.grouped,
        "signal": signal.finding(bootstrap),
        "learning_curve": signal.learning_curve(bootstrap),
        "transfer": signal.transfer(groups, bootstrap) if features.grouped else [],
        "sensitivity": signal.sensitivity(),
        "sweep": sweep(planner, signal.splits["grouped"], signal.ks, rows, seed)
        if routable
        else None,
    }


def _exploration(planner: Planner, seed: int) -> Json:
    matrix, features = planner.pool.measured, planner.features
    vectors = features.embedded()
    if len(matrix.models) < 2 or not matrix.in_dollars:
        raise Unavailable("needs two models, and costs in dollars")
    rows, models = dense_grid(matrix.measured[:, : len(matrix.models)])
    rows = _sample(rows, seed)
    passed, cost = (values[np.ix_(rows, models)] for values in (matrix.passed, matrix.cost))
    own = np.flatnonzero(models == planner.pool.frontier)
    fallback = int(own[0] if len(own) else passed.mean(axis=0).argmax())
    replay = Replay(
        passed, cost, vectors[rows], features.folds[rows], fallback, planner.settings, seed
    )
    return {
        "tasks": len(rows),
        "models": [matrix.models[model] for model in models],
        "seeds": SEEDS,
        "static": replay.compare(learning=False),
        "learning": replay.compare(learning=True),
    }
