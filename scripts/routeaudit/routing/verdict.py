"""The verdict: the cheapest strategy that is shown to match the frontier for less."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.policy import Verifier
from routeaudit.config.routing import Routing
from routeaudit.files import Json
from routeaudit.routing.ladder import PERFECT, accepts
from routeaudit.routing.pool import TRUSTED_COVERAGE, Pool
from routeaudit.routing.scored import Scored
from routeaudit.routing.strategies import SINGLE
from routeaudit.stats.audit import effective_pairs
from routeaudit.stats.noninferiority import ALPHA, Pairs, clearly_positive, holm

MIN_TASKS = 10


@dataclass(frozen=True)
class Contrast:
    """A strategy against a control, on every task of the study."""

    name: str
    coverage: float
    relative_cost: float
    saves: bool
    """Whether the saving is more than noise, by a one-sided paired test."""
    worst: Pairs
    """With each missing result filled in against the strategy."""
    best: Pairs

    @classmethod
    def of(cls, row: Scored, control: Scored, pool: Pool) -> "Contrast":
        known = row.known & control.known
        spent = control.cost[known].sum()
        rungs = row.plan.ladders.rungs, control.plan.ladders.rungs
        sampled = [m for m in np.flatnonzero(pool.audited) if any(m in used for used in rungs)]

        def pairs(own_gaps: float) -> Pairs:
            own = np.nan_to_num(row.passed, nan=own_gaps)
            differences: Floats = own - np.nan_to_num(control.passed, nan=1 - own_gaps)
            options = [effective_pairs(differences, pool.matrix.probability[:, m]) for m in sampled]
            return min(options, key=lambda option: option.n, default=Pairs.of(differences))

        # With no task to compare on, it may well be cheaper.
        relative_cost = row.cost[known].sum() / spent if spent else np.inf if known.any() else 0
        saves = clearly_positive((control.cost - row.cost)[known])
        return cls(row.name, float(known.mean()), float(relative_cost), saves, pairs(0), pairs(1))

    @property
    def testable(self) -> bool:
        return self.coverage >= TRUSTED_COVERAGE - 1e-9


def decide(
    candidates: list[Scored],
    frontier: Scored,
    pool: Pool,
    margin: float,
    unscored: Sequence[str] = (),
) -> Json:
    """`unscored` names rivals that gaps rule out. `why` is for `headline` to put into words."""
    if not candidates:
        return _verdict("UNTESTED", "no_cascades")
    if why := _untestable(frontier, pool):
        return _verdict("UNTESTED", why)
    contrasts = [Contrast.of(row, frontier, pool) for row in _distinct(candidates)]
    cheaper = [c for c in contrasts if c.relative_cost < 1 - 1e-9]
    cheaper.sort(key=lambda contrast: contrast.relative_cost)
    tested = [contrast for contrast in cheaper if contrast.testable]
    matches = holm(np.array([contrast.worst.p_above(-margin) for contrast in tested]))
    passes = matches & np.array([contrast.saves for contrast in tested], bool)
    # FAIL needs every test to fall, so those need no correction.
    tests = {
        c.name: {
            "p_non_inferior": c.worst.p_above(-margin),
            "lower_bound": c.worst.lower_bound(ALPHA / len(tested)),
            "result": "PASS"
            if passed
            else "FAIL"
            if c.best.p_below(-margin) <= ALPHA
            else "UNDECIDED",
        }
        for c, passed in zip(tested, passes, strict=True)
    }
    still_open = [contrast for contrast in tested if tests[contrast.name]["result"] == "UNDECIDED"]
    results = pool.on_shared.passed[:, pool.scored]

    if len(pool.matrix) < MIN_TASKS:
        return _verdict("UNDECIDED", "few_tasks", tests)
    if passes.any():
        return _verdict("PASS", "non_inferior", tests, tested[passes.argmax()].name)
    if matches.any():
        return _verdict("UNDECIDED", "no_clear_saving", tests) | {
            "closest": tested[matches.argmax()].name
        }
    if still_open:
        return _verdict("UNDECIDED", "open", tests) | _way_to_decide(
            still_open, tests, pool, margin
        )
    if unmeasured := [*(c.name for c in cheaper if c.best.p_below(-margin) > ALPHA), *unscored]:
        return _verdict("UNTESTED", "rivals_unmeasured", tests) | {"unmeasured": unmeasured}
    if cheaper:
        return _verdict("FAIL", "inferior", tests)
    if pool.frontier == pool.scored[0] and (results == results[:, :1]).all():
        return _verdict("UNDECIDED", "alike")
    if all(row.plan.ladders.cascades for row in candidates):
        return _verdict("FAIL", "no_cascade_cheaper")
    rivals = [c.name for c in contrasts if SINGLE in c.name and c.best.p_below(margin) > ALPHA]
    rivals = [name for name in rivals if name != SINGLE + pool.matrix.models[pool.frontier]]
    return _verdict("FAIL", "none_cheaper") | {"not_ruled_out": rivals}


def proven_limit(
    row: Scored, frontier: Scored, pool: Pool, settings: Routing, alpha: float
) -> float:
    """The highest false-accept rate, in whole percent, at which a cascade still passes the test."""
    false_reject = (settings.verifier or PERFECT).false_reject

    def fails(percent: int) -> bool:
        verifier = Verifier(false_accept=percent / 100, false_reject=false_reject)
        replayed = Scored.of(row.name, row.plan, pool, accepts(pool.matrix.passed, verifier))
        return Contrast.of(replayed, frontier, pool).worst.p_above(-settings.margin) > alpha

    return max(bisect_left(range(101), True, key=fails) - 1, 0) / 100


def _verdict(status: str, why: str, tests: Json | None = None, strategy: str | None = None) -> Json:
    return {"status": status, "strategy": strategy, "why": why, "tests": tests or {}}


def _untestable(frontier: Scored, pool: Pool) -> str | None:
    faults = {
        "one_model": len(pool.matrix.models) < 2,
        "no_costs": not pool.matrix.has_costs,
        "free": not np.nansum(pool.measured.cost),
        "frontier_unmeasured": frontier.known.mean() < TRUSTED_COVERAGE - 1e-9,
        "candidates_unmeasured": len(pool.scored) < 2,
        "nothing_solved": not np.nansum(pool.measured.passed),
    }
    return next((why for why, holds in faults.items() if holds), None)


def _distinct(rows: list[Scored]) -> list[Scored]:
    """Two names for the same play are one candidate, and the first name stands."""
    plays: dict[bytes, Scored] = {}
    for row in rows:
        plays.setdefault(row.passed.tobytes() + row.cost.tobytes(), row)
    return [*plays.values()]


def _way_to_decide(still_open: list[Contrast], tests: Json, pool: Pool, margin: float) -> Json:
    """One pass decides, and so does the last failure. Both assume that today's rates hold."""
    needs = {}
    for contrast in still_open:
        worst, best = contrast.worst, contrast.best
        pairs = Pairs((worst.wins + best.wins) / 2, (worst.losses + best.losses) / 2, worst.n)
        passing = pairs.difference > -margin
        needed = pairs.tasks_to_decide(-margin, ALPHA / len(tests) if passing else ALPHA)
        needs[contrast.name] = passing, needed / pairs.n * len(pool.matrix) if needed else np.inf
    hopeful = {name: needed for name, (passing, needed) in needs.items() if passing}
    if hopeful:
        closest = min(hopeful, key=hopeful.__getitem__)
    else:
        closest = max(needs, key=lambda name: needs[name][1])
    more = needs[closest][1] - len(pool.matrix)
    gaps = next(
        contrast.coverage < 1 or contrast.worst.n < len(pool.matrix)
        for contrast in still_open
        if contrast.name == closest
    )
    return {
        "closest": closest,
        "gaps": gaps,
        "more_tasks": max(round(more), 1) if more < 1e6 else None,
    }
