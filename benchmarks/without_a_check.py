"""The strategies that need no check, on public answers: for docs/validation.md.

    python benchmarks/without_a_check.py {seeds,few} FOLDER [GROUP COLUMN]

The folder holds outcomes.parquet and tasks.parquet, as mmlu_pro.py writes them.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from tabulate import tabulate

from routeaudit import audit
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.config.source import Source
from routeaudit.readers.outcomes import read_outcomes
from routeaudit.readers.tasks import read_tasks
from routeaudit.results.routing import RoutingResult
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.player import play
from routeaudit.routing.replay import replay
from routeaudit.routing.strategies import fit

NAMES = ["text_router", "agreement_cascade", "adaptive"]
SEEDS, DRAWS, FEW = 5, 12, 300


def over_seeds(folder: Path, group: str | None = None) -> None:
    """Nested cross-validation under default settings. The seed deals the folds."""
    tasks = {"path": folder / "tasks.parquet", "columns": {"group": group} if group else {}}
    studies = [
        audit(
            folder / "outcomes.parquet", tasks, strategies=[*NAMES, "knn_semantic"], seed=seed
        ).metrics
        for seed in range(SEEDS)
    ]
    first, frontier = studies[0], studies[0].scored["always_frontier"]
    print(f"{first.tasks} tasks. {first.frontier}: {frontier.pass_rate.point:.2%}", end="")
    print(f" for ${frontier.cost.point:.2f}")
    header = ["", "cost", "points", "cost at a gap of zero", "best points", "its cost", "PASS"]
    singles = [f"single:{model}" for model in first.zero_router if model != first.frontier]
    rows = [
        [name, *np.mean([figures(study, name) for study in studies], axis=0)]
        for name in [singles[-1], "knn_semantic", *NAMES]
    ]
    print(tabulate(rows, header, "github", floatfmt=".3f"), flush=True)


def figures(study: RoutingResult, name: str) -> list[float]:
    row, curve, on_the_curve = study.scored[name], study.trade_offs.get(name), [np.nan] * 3
    if curve:
        best = int(np.argmax(curve.difference))
        on_the_curve = [
            curve.matching_cost or np.nan,
            100 * curve.difference[best],
            curve.relative_cost[best],
        ]
    passes = study.assessments[name].status == "PASS"
    return [row.relative_cost.point, 100 * row.difference.point, *on_the_curve, passes]


def from_few_tasks(folder: Path) -> None:
    """Each policy is fitted on a small draw, and played on all the other tasks."""
    cells, summary = read_outcomes([Source(path=folder / "outcomes.parquet")], [], Registry())
    tasks = read_tasks([Source(path=folder / "tasks.parquet")])
    whole = Evidence.of(cells, summary, Registry(), Routing(), 0, tasks)
    pool, matrix, found = whole.pool, whole.pool.matrix, []
    settings = Routing(control_model=pool.lineup.frontier.model)
    whole.features.tasks.vectors(settings.embedder)
    for seed in range(DRAWS):
        drawn, rest = np.split(np.random.default_rng(seed).permutation(len(matrix)), [FEW])
        few = cells.filter(pl.col("task").is_in(np.take(whole.features.ids, drawn).tolist()))
        evidence, new = (
            Evidence.of(few, summary, Registry(), settings, seed, tasks),
            matrix.rows(rest),
        )
        for name in NAMES:
            ladders = replay(fit(name, evidence), whole.features.tasks.rows(rest), rest, pool)
            played = play(ladders, new.passed, new)
            cost = played.cost(new.cost).sum() / new.cost[:, pool.frontier].sum()
            found.append(
                [cost, 100 * (played.passed(new.passed) - new.passed[:, pool.frontier]).mean()]
            )
    by_name = np.reshape(found, (DRAWS, len(NAMES), 2))
    rows = zip(NAMES, *by_name.mean(axis=0).T, by_name[..., 1].min(axis=0), strict=True)
    print(tabulate(rows, ["", "cost", "points", "worst points"], "github", floatfmt=".3f"))


if __name__ == "__main__":
    measure = {"seeds": over_seeds, "few": from_few_tasks}[sys.argv[1]]
    measure(Path(sys.argv[2]), *sys.argv[3:])
