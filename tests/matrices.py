"""Building routing studies from arrays, and scoring them with the real code."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.config.source import Source
from routeaudit.config.study import Study
from routeaudit.files import plain
from routeaudit.readers.outcomes import read_source
from routeaudit.readers.reading import Wanted
from routeaudit.results.outcomes import OutcomeSummary
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.study import study_routing
from routeaudit.simulated.outcomes import simulate
from routeaudit.tables.columns import padded, schema
from routeaudit.tables.outcomes import conform
from routeaudit.tables.tasks import TASKS

CHECKOUT = Path(__file__).parents[1]
POOL = Study.load(CHECKOUT / "config/leaderboard.yaml").models


def cells_of(passed, cost, models=None, tasks=None, **extra):
    """The long table of a (task, model) array. NaN is an unmeasured cell."""
    passed = np.asarray(passed, float)
    rows, columns = passed.shape
    grids = {"passed": passed, "cost": cost} | extra
    table = pl.DataFrame(
        {
            "task": np.repeat(tasks or [f"t{row:06d}" for row in range(rows)], columns),
            "model": np.tile(models or [f"m{column}" for column in range(columns)], rows),
        }
        | {name: np.broadcast_to(grid, passed.shape).ravel() for name, grid in grids.items()}
    )
    cells = conform(table.fill_nan(None).drop_nulls("passed")).drop("file", "row")
    return cells.with_columns(
        pl.col("replicate").fill_null(0).cast(pl.Int32), arm=pl.lit("default")
    )


def pair(both, cheap_only, frontier_only, neither=0):
    """Two models' passes, by how many tasks each pattern has."""
    patterns = [[1.0, 1], [1, 0], [0, 1], [0, 0]]
    return np.repeat(patterns, [both, cheap_only, frontier_only, neither], axis=0)


def simulated_world(size):
    """Passes and costs, and tasks whose text tells of their difficulty."""
    cells, tasks = (table.sort("task", maintain_order=True) for table in simulate(0, size))
    passed, cost = (cells[name].to_numpy().reshape(size, -1) * 1.0 for name in ("passed", "cost"))
    return passed, cost, tasks.with_columns(segment="difficulty")


def signals_of(passed, seed=0):
    """Answers that are alike only when right or by chance, and signals that hint at the grade."""
    rng = np.random.default_rng(seed)
    right = rng.integers(0, 8, (len(passed), 1))
    answers = np.where(passed == 1, right, (right + rng.integers(1, 8, passed.shape)) % 8)
    return {
        "answer": np.take([*"ABCDEFGH"], answers),
        "output_tokens": rng.lognormal(5 - 0.3 * passed, 0.5).round(),
        "confidence": rng.normal(0.7 * passed, 1),
    }


def evidence_of(cells, tasks=None, vectors=None, registry=None, **settings):
    arms = dict.fromkeys(cells["model"].unique(), "default")
    summary = OutcomeSummary(simulated=True, spend=0, default_arms=arms, warnings=[], notes=[])
    described = padded(pl.DataFrame(tasks), schema(TASKS)) if tasks is not None else None
    settings = Routing(
        **{
            "resamples": 400,
        }
        | settings
    )
    return Evidence.of(cells, summary, Registry(**registry or {}), settings, 0, described, vectors)


def scored(cells, **options):
    """The metrics as they are written, with `rows` by strategy name."""
    result = study_routing(evidence_of(cells, **options)).result
    metrics = json.loads(json.dumps(plain(result), allow_nan=False))
    return metrics | {"rows": {row["strategy"]: row for row in metrics["strategies"]}}


def leaderboard(path, models=POOL):
    """Passes and costs by task and model, and the tasks' ids."""
    table = read_source(Source(path=path), Wanted()).table
    passed, cost = (
        table.pivot("model", index="task", values=values).sort("task")
        for values in ("passed", "cost")
    )
    models = models or passed.columns[1:]
    return passed[models].to_numpy() * 1.0, cost[models].to_numpy(), passed["task"].to_list()


def ladder_mask(passed, order):
    """The cells bought by going up `order` until a model passes."""
    mask = np.empty(passed.shape, bool)
    mask[:, order] = passed[:, order].cumsum(axis=1) - passed[:, order] == 0
    return mask


def audit_mask(passed, fraction, rng):
    """The last model runs where the others disagree, and on a random audit of the rest."""
    probability = np.ones(passed.shape)
    probability[passed[:, :-1].std(axis=1) == 0, -1] = fraction
    audited = rng.random(len(passed)) < fraction
    return (probability == 1) | audited[:, None], probability, audited
