"""The leaderboard study against a plain per-task loop with `scipy.stats.bootstrap`.

Run from the checkout, after `routeaudit run leaderboard` has cached the data and the embeddings.
"""

import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats
from speed import BIN, timed
from threadpoolctl import threadpool_limits

import routeaudit
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.results.estimate import Estimate
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.study import study_routing
from routeaudit.workflow.jobs.routing_tables import RoutingTables

TABLES = Path("results/leaderboard/tables")
RUN = [str(BIN / "routeaudit"), "run", "config/leaderboard.yaml"]


def plain_loop(cells: pl.DataFrame, ladders: dict[str, list[list[str]]], metrics: int) -> None:
    """Walks ready-made ladders, and bootstraps this many means for each strategy."""
    outcomes = {(t, m): (p, c) for t, m, p, c in cells["task", "model", "passed", "cost"].rows()}
    for by_task in ladders.values():
        results = []
        for task, ladder in zip(cells["task"].unique().sort(), by_task, strict=True):
            spent = 0.0
            for model in ladder:
                passed, cost = outcomes[task, model]
                spent += cost
                if passed:
                    break
            results.append((passed, spent))
        for metric in range(metrics):
            values = np.transpose(results)[metric % 2]
            stats.bootstrap([values], np.mean, n_resamples=10_000, rng=0)


def main() -> None:
    for name, options in (("routing target", ["routing"]), ("everything", [])):
        seconds = np.median([timed([*RUN, *options, "--forceall"], Path())[0] for _ in range(3)])
        print(f"{name}, from the sources: {seconds:.1f} s")

    files = {"outcomes": "outcomes.parquet", "summary": "outcomes.json", "tasks": "tasks.parquet"}
    paths = {name: TABLES / file for name, file in (files | {"vectors": "vectors.npz"}).items()}
    tables = RoutingTables(registry=Registry(), settings=Routing(), seed=0, **paths)
    evidence = tables.evidence("")
    threadpool_limits(1)  # As in a job.
    # The second time, the learners have their fits, as the loop has its ladders.
    for work in ("fitting and scoring", "scoring alone"):
        start = time.perf_counter()
        rows = study_routing(evidence).result.strategies
        ours = time.perf_counter() - start
        print(f"{work}, {len(rows)} strategies: {ours:.2f} s")

    cells, audit = evidence.cells, routeaudit.audit
    start = time.perf_counter()
    audit(cells.select("task", "model", "passed", "cost"))
    print(f"routeaudit.audit, without text: {time.perf_counter() - start:.2f} s")

    models = evidence.pool.matrix.models
    ladders = {
        row.name: [[models[r] for r in ladder if r >= 0] for ladder in row.ladders.rungs[0]]
        for row in Backtests.of(evidence).rows
    }
    intervals = sum(isinstance(v, Estimate) and v.low is not None for v in vars(rows[1]).values())
    for metrics in (2, intervals):
        start = time.perf_counter()
        plain_loop(cells, ladders, metrics)
        theirs = time.perf_counter() - start
        print(f"plain loop, {metrics} intervals each: {theirs:.1f} s, {theirs / ours:.1f}× as long")


if __name__ == "__main__":
    main()
