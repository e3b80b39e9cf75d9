"""Strategies that are tested against the frontier together, and so corrected for together."""

from dataclasses import dataclass
from functools import cached_property

from routeaudit.results.routing import CHEAPEST, FRONTIER, SAVED, SINGLE
from routeaudit.results.verdict import Comparison, margin_words
from routeaudit.routing.backtest import Backtest, Backtests
from routeaudit.routing.fixed import FIXED
from routeaudit.routing.pool import Pool
from routeaudit.stats.comparison import compare, strictest_level
from routeaudit.stats.margin import Margin
from routeaudit.stats.paired import Paired
from routeaudit.words import count, dollars, percent

# A router that learns to use one model lands a few percent on either side of that model's cost.
WORTH_ROUTING = 0.05


@dataclass(frozen=True)
class Candidates:
    backtests: Backtests
    rows: list[Backtest]
    unscored: list[str]
    """Rivals that gaps rule out."""
    conditional: bool = False
    """Whether these are the cascades, under a check that is only assumed."""

    @property
    def pool(self) -> Pool:
        return self.backtests.evidence.pool

    @property
    def margin(self) -> Margin:
        return self.backtests.evidence.margin

    @property
    def margin_words(self) -> str:
        return margin_words(self.backtests.evidence.tightest_margin)

    @property
    def supposed_check(self) -> str:
        flattered = self.backtests.evidence.verifier == "grader"
        return (
            "a check as good as the grader's own tests" if flattered else "a check that never errs"
        )

    @property
    def frontier(self) -> Backtest:
        return self.backtests.played[FRONTIER]

    @property
    def frontier_model(self) -> str:
        return self.pool.lineup.frontier.model

    @cached_property
    def stands_for(self) -> dict[str, str]:
        """Two names for the same play are one candidate, under the name of the simpler."""
        plays: dict[bytes, str] = {}
        return {
            row.name: plays.setdefault(row.outcome, row.name)
            for row in sorted(self.rows, key=lambda row: _complexity(row.name))
        }

    @cached_property
    def paired(self) -> dict[str, Paired]:
        distinct = [row for row in self.rows if self.stands_for[row.name] == row.name]
        return {row.name: row.against(self.frontier) for row in distinct}

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        return compare(self.paired, self.margin)

    @cached_property
    def cheaper(self) -> dict[str, Comparison]:
        """Those that may be, cheapest first."""
        found = [item for item in self.comparisons.items() if self.paired[item[0]].may_be_cheaper]
        return dict(sorted(found, key=lambda item: item[1].relative_cost or 0))

    @cached_property
    def tests(self) -> dict[str, Comparison]:
        return {name: test for name, test in self.cheaper.items() if self.paired[name].testable}

    @property
    def winner(self) -> str | None:
        """The cheapest that passes, unless one model alone passes for nearly as little."""
        passing = {n: t.relative_cost or 0 for n, t in self.tests.items() if t.status == "PASS"}
        most = (1 + WORTH_ROUTING) * min(passing.values(), default=0)
        alone = (n for n, cost in passing.items() if cost <= most and _is_one_model(n))
        return next(alone, next(iter(passing), None))

    @property
    def strictest_level(self) -> float:
        return strictest_level(self.paired.values(), self.margin)

    def amounts(self, row: Backtest, reference: Backtest) -> "Amounts | None":
        """On the one task set, so that they are the table's. None where either has no row there."""
        if not (self.backtests.get(row.name) and self.backtests.get(reference.name)):
            return None
        shared = self.pool.shared
        own, theirs = (float(r.cost[shared].sum()) for r in (row, reference))
        tasks = count(int(shared.sum()), "task")
        rate, other = (percent(float(r.passed[shared].mean().clip(0, 1))) for r in (row, reference))
        worst, ratio = row.worst_cost_ratio(reference), own / theirs if theirs else 1
        ratios = [ratio] if worst is None else [worst, ratio]
        return Amounts(
            saved=" to ".join(dict.fromkeys(percent(1 - ratio, 0) for ratio in ratios)),
            costs=f"{dollars(own)} against {dollars(theirs)}"
            if self.pool.matrix.in_dollars
            else "",
            solved=f"scores {rate} on {tasks} against {other}"
            if self.pool.matrix.has_scores
            else f"solves {rate} of {tasks} against {other}",
        )


@dataclass(frozen=True)
class Amounts:
    """Two strategies' figures, in words."""

    saved: str
    """A range, where costs are in doubt."""
    costs: str
    """Empty where there are only list prices."""
    solved: str


def level_for_all(backtests: Backtests) -> float:
    """At which a strategy passes once a check is described, and all are corrected for together."""
    return Candidates(backtests, backtests.deployable, []).strictest_level


def _is_one_model(name: str) -> bool:
    return name == CHEAPEST or name.startswith(SINGLE)


def _complexity(name: str) -> int:
    kinds = [name in (CHEAPEST, FRONTIER), name.startswith(SINGLE), name in FIXED]
    return [*kinds, name.startswith(SAVED), True].index(True)
