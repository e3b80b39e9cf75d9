"""The slow questions about the task text. No verdict waits for them."""

from typing import Literal

import numpy as np

from routeaudit.arrays import Floats, Ints
from routeaudit.results.diagnostics import Control, Diagnostics, Exploration, TextChecks
from routeaudit.routing.control import MIN_TASKS
from routeaudit.routing.embeddings import weighted
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.exploration import SEEDS, Replay, dense_grid
from routeaudit.routing.features import Unavailable
from routeaudit.routing.signal import Signal
from routeaudit.routing.sweep import sweep
from routeaudit.stats.bootstrap import Bootstrap

# These checks refit thousands of times, so a larger study is judged on a random sample.
MAX_TASKS, MAX_RESAMPLES = 2000, 2000


def diagnose(evidence: Evidence, control: Control | None) -> Diagnostics:
    text = exploration = None
    reasons: dict[Literal["text", "exploration"], str] = {}
    try:
        text = _text(evidence)
    except Unavailable as reason:
        reasons["text"] = str(reason)
    try:
        exploration = _exploration(evidence)
    except Unavailable as reason:
        reasons["exploration"] = str(reason)
    return Diagnostics(
        simulated=evidence.summary.simulated,
        control=control,
        reasons=reasons,
        text=text,
        exploration=exploration,
    )


def _sample(rows: Ints, evidence: Evidence) -> tuple[Ints, Floats]:
    """Some of these rows, and their vectors."""
    evidence.features.require("text")
    if len(rows) < MIN_TASKS:
        raise Unavailable(f"needs {MIN_TASKS} tasks on which the models are all measured")
    rows = np.sort(np.random.default_rng(evidence.seed).permutation(rows)[:MAX_TASKS])
    return rows, weighted(evidence.features.tasks.rows(rows).vectors(evidence.settings.embedder))


def _text(evidence: Evidence) -> TextChecks:
    pool, features, settings = evidence.pool, evidence.features, evidence.settings
    cheapest = pool.scored[0]
    complete = np.flatnonzero(pool.shared & pool.measured.measured[:, cheapest])
    rows, vectors = _sample(complete, evidence)
    quality = pool.measured.passed[rows, cheapest]
    easy = quality > quality.mean()
    if easy.all() or not easy.any():
        raise Unavailable("needs tasks that the cheapest model passes, and tasks that it fails")
    signal = Signal(vectors, easy, features.folds[rows], settings.k, evidence.seed)
    bootstrap = Bootstrap(
        len(rows),
        min(settings.resamples, MAX_RESAMPLES),
        evidence.seed,
        groups=features.groups.rows(rows),
    )
    groups = features.table["group"].gather(rows).fill_null("").to_list()
    routable = pool.matrix.has_costs and pool.frontier in pool.scored
    return TextChecks(
        tasks=len(rows),
        cheapest=pool.matrix.models[cheapest],
        grouped=features.grouped,
        signal=signal.finding(bootstrap),
        learning_curve=signal.learning_curve(bootstrap),
        transfer=signal.transfer(groups, bootstrap) if features.grouped else [],
        sensitivity=signal.sensitivity(),
        sweep=sweep(evidence, signal.splits["grouped"], signal.ks, rows) if routable else None,
    )


def _exploration(evidence: Evidence) -> Exploration:
    matrix, features = evidence.pool.measured, evidence.features
    if len(matrix.models) < 2 or not matrix.in_dollars:
        raise Unavailable("needs two models, and costs in dollars")
    rows, models = dense_grid(matrix.measured[:, : len(matrix.models)])
    rows, vectors = _sample(rows, evidence)
    passed, cost = (values[np.ix_(rows, models)] for values in (matrix.passed, matrix.cost))
    own = np.flatnonzero(models == evidence.pool.frontier)
    fallback = int(own[0] if len(own) else passed.mean(axis=0).argmax())
    replay = Replay(
        passed,
        cost,
        vectors,
        features.folds[rows],
        fallback,
        evidence.settings,
        evidence.tightest_margin,
        evidence.seed,
    )
    return Exploration(
        tasks=len(rows),
        models=[matrix.models[model] for model in models],
        seeds=SEEDS,
        static=replay.compare(learning=False),
        learning=replay.compare(learning=True),
    )
