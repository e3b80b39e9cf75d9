"""The models themselves: coverage, rank, bands, triage, arms, and who solves what."""

import numpy as np
import polars as pl

from routeaudit.results.estimate import Estimate
from routeaudit.results.routing import SINGLE, ArmRow, ModelRow, Replicates, SolvePatterns
from routeaudit.routing.capability import weakest_first
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.player import Ladders, play
from routeaudit.routing.pool import Pool
from routeaudit.routing.replicates import over_replicates
from routeaudit.routing.strategy_table import StrategyTable
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.tables.outcomes import QUALITY

MAX_PATTERN_COLUMNS = 500


def describe_models(table: StrategyTable, everywhere: Bootstrap) -> list[ModelRow]:
    """Cheapest first. `everywhere` resamples all of the study's tasks."""
    pool, matrix = table.pool, table.pool.measured
    ranked = weakest_first(pool.copeland)
    present = pool.matrix.measured
    rates = [everywhere.rate(pool.matrix.passed[:, m], present[:, m]) for m in sorted(ranked)]
    bands = _bands([model for model in ranked if pool.trusted[model]], pool.matrix, everywhere)
    bases = [matrix.models.index(row.name.removeprefix(SINGLE)) for row in table.zero_router]
    described = []
    for model, name in enumerate(matrix.models):
        known = matrix.measured[:, model]
        gain = _gain_as_rung(table, bases[0], model)
        described.append(
            ModelRow(
                model=name,
                arm=matrix.arms[model][1],
                measured=int(known.sum()),
                censored=int(matrix.censored[:, model].sum()),
                passes=round(np.nansum(matrix.passed[:, model])),
                spend=float(np.nansum(matrix.cost[:, model])) if matrix.has_costs else None,
                pass_rate=rates[model],
                scored=model in pool.scored,
                sampled=int((matrix.probability[:, model] < 1).sum()),
                audited=bool(pool.audited[model]),
                rank=len(ranked) - ranked.index(model),
                rank_trusted=bool(pool.trusted[model]),
                band=bands.get(model),
                base=model in bases and matrix.has_costs,
                rung_gain=gain,
                rung=gain.above(0),
            )
        )
    return described


def _bands(weakest_up: list[int], matrix: Matrix, bootstrap: Bootstrap) -> dict[int, int]:
    """A band ends at the first model that its strongest clearly beats. Band 1 is the weakest."""
    bands: list[list[int]] = []
    for model in reversed(weakest_up):
        lead = matrix.passed[:, bands[-1][0] if bands else model] - matrix.passed[:, model]
        if not bands or bootstrap.difference(lead, ~np.isnan(lead)).above(0):
            bands.append([])
        bands[-1].append(model)
    return {model: number for number, band in enumerate(reversed(bands), 1) for model in band}


def _gain_as_rung(table: StrategyTable, base: int, model: int) -> Estimate:
    pool, matrix = table.pool, table.pool.on_shared
    if model == base or model not in pool.scored or pool.audited[base]:
        return Estimate.undefined(
            "it is the base" if model == base else "it is too thinly measured"
        )
    ladders = over_replicates(Ladders.fixed(len(matrix), [base, model]), matrix)
    played = play(ladders, table.backtests.evidence.check.accepted[pool.shared], matrix)
    return table.bootstrap.difference(played.passed(matrix.passed) - matrix.passed[:, base])


def describe_arms(pool: Pool, everywhere: Bootstrap) -> list[ArmRow]:
    """Each other arm against its model's default, on the tasks where both ran."""
    matrix, described = pool.measured, []
    for column, (model, arm) in list(enumerate(matrix.first_tries.arms))[len(matrix.models) :]:
        both = matrix.measured[:, column] & matrix.measured[:, model]
        gain = matrix.passed[:, column] - matrix.passed[:, model]
        own, default = (np.where(both, matrix.cost[:, c], 0) for c in (column, model))
        described.append(
            ArmRow(
                model=matrix.models[model],
                arm=arm,
                default_arm=matrix.arms[model][1],
                difference=everywhere.difference(gain, both),
                relative_cost=everywhere.mean(own, default),
            )
        )
    return described


def replicate_agreement(cells: pl.DataFrame) -> Replicates | None:
    """How often a rerun of a cell gives the first run's result."""
    if not cells["replicate"].max():
        return None
    first = cells.filter(pl.col("replicate") == 0).select("task", "model", "arm", first=QUALITY)
    reruns = cells.filter(pl.col("replicate") > 0).join(first, on=["task", "model", "arm"])
    if reruns.is_empty():
        return None
    return Replicates(reruns=len(reruns), agreeing=len(reruns.filter(pl.col("first") == QUALITY)))


def solve_patterns(pool: Pool) -> SolvePatterns:
    """A letter per task for each scored model, easiest task first: pass, fail or unmeasured."""
    passed = pool.measured.first_tries.passed[pool.shared][:, pool.scored]
    solved = passed == 1
    order = np.lexsort([*~solved.T[::-1], -solved.sum(axis=1)])
    shown = order[np.linspace(0, len(order) - 1, min(len(order), MAX_PATTERN_COLUMNS)).astype(int)]
    letters = np.where(solved, "P", np.where(np.isnan(passed), "?", "f"))[shown]
    return SolvePatterns(
        by_model={pool.matrix.models[m]: "".join(letters[:, i]) for i, m in enumerate(pool.scored)},
        by_all=int((~(passed == 0).any(axis=1) & solved.any(axis=1)).sum()),
        by_none=int((~solved.any(axis=1)).sum()),
    )
