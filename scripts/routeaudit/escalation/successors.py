"""Which model takes a task over, and which of its outcomes a replay may use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from routeaudit.config.registry import Registry
from routeaudit.errors import InputError, suggest
from routeaudit.tables.bills import billed, doubts, never_billed
from routeaudit.tables.outcomes import conform
from routeaudit.words import listing

# Tasks seldom go missing at random: a model that ran only where another failed would make any
# hand-over look good.
MIN_COVERAGE = 0.9
_CORRECT_BILLS = "Correct them, or choose routing.cost: billed or estimated."
_SET_PASS_AT = "Set the lowest score that passes, as in outcomes: {path: F, pass_at: 0.5}."
_SURE_COST = pl.when(pl.col("other_cost").is_null()).then("cost")


class Untested(Exception):
    """The evidence can't support a replay."""

    def __init__(self, reason: str, *more: str) -> None:
        """`more` are whole sentences, on the cause and the remedy."""
        self.reason, self.more = reason, more


@dataclass(frozen=True)
class Billing:
    registry: Registry
    chosen: Literal["billed", "estimated"] | None = None
    """The study's `routing.cost`, since both studies read one table of outcomes."""

    def checked(self, cells: pl.DataFrame) -> pl.DataFrame:
        return billed(cells, self.registry, trusted=bool(self.chosen))


UNPRICED = Billing(Registry())


def first_attempts(
    outcomes: pl.DataFrame, default_arms: dict[str, str], strong_model: str | None
) -> pl.DataFrame | None:
    """Each model's outcome on each task, on its default arm."""
    if not default_arms:
        return None
    if strong_model and strong_model not in default_arms:
        problem = f"'{strong_model}' has no outcomes in this study"
        raise InputError("escalation.strong_model", problem, suggest(strong_model, default_arms))
    default = pl.col("arm") == pl.col("model").replace_strict(default_arms, default=None)
    return outcomes.filter(default, replicate=0)


@dataclass(frozen=True)
class Successors:
    """The models that could take a task over. A bill that is in doubt counts as no cost."""

    cells: pl.DataFrame
    billing: Billing

    @classmethod
    def of(cls, cells: pl.DataFrame, billing: Billing = UNPRICED) -> "Successors":
        cells = conform(cells)
        if billing.chosen == "estimated":
            cells = cells.with_columns(cost="estimated_cost")
        return cls(billing.checked(cells), billing)

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.cells.select("task", "model", "passed", _SURE_COST).drop_nulls()

    @cached_property
    def taken_as_free(self) -> list[str]:
        return never_billed(self.usable, self.billing.registry)

    def costed(self, runs: pl.DataFrame) -> pl.DataFrame:
        """Those of one model's runs whose own cost is known and beyond doubt."""
        if not runs["cost"].sum():
            raise Untested("its runs have no cost")
        bills = self.billing.checked(conform(runs.select("model", "cost")))
        own = runs.with_columns(bills.select(_SURE_COST)).drop_nulls("cost")
        if len(own) < MIN_COVERAGE * len(runs):
            raise Untested(f"under {MIN_COVERAGE:.0%} of its runs have a cost", *_causes(bills))
        return own

    def stronger(self, own: pl.DataFrame, named: str | None) -> str:
        """The named model, else the one that adds most passes to `own`, the cheaper on a tie."""
        others = pl.col("model") != own["model"][0]
        others &= pl.col("model") == named if named else True
        tasks = own.select("task", passed_weak="passed")
        gain = pl.col("passed").mean() - pl.col("passed_weak").mean()
        rivals = (
            self.usable.filter(others)
            .join(tasks, "task")
            .group_by("model")
            .agg(pl.len(), gain=gain.round(12), cost=pl.col("cost").mean().round(12))
            .filter(pl.col("len") >= MIN_COVERAGE * len(own))
            .sort("gain", "cost", "model", descending=[True, False, False])
        )
        if len(rivals) and rivals["gain"][0] > 0:
            return str(rivals["model"][0])
        ran = self.cells.filter(others).join(tasks, "task")
        ran = ran.filter(pl.len().over("model") >= MIN_COVERAGE * len(own))
        if len(unusable := ran.join(rivals, "model", "anti")):
            raise _why_unusable(unusable)
        if len(rivals):
            raise Untested(f"{named or 'the best other model'} solves no more of its tasks")
        who = f"{named} doesn't have" if named else "no other model has"
        raise Untested(f"{who} an outcome for {MIN_COVERAGE:.0%} of its tasks")

    def warnings(self, runs: pl.DataFrame) -> list[str]:
        """On what a replay passed over, which may be a whole model."""
        own = self.billing.checked(conform(runs.select("model", "cost")))
        found = [
            f"{doubt} No hand-over rests on those. {_CORRECT_BILLS}"
            for doubt in (doubts(own) | doubts(self.cells)).values()
        ]
        if scored := _scored(self.cells):
            found.append(f"No hand-over uses the scores of {scored}. {_SET_PASS_AT}")
        if self.billing.chosen == "estimated":
            found.append("In a hand-over, the strong model's costs are tokens × price, not bills.")
        return found


def _scored(cells: pl.DataFrame) -> str:
    return listing(cells.filter(pl.col("passed").is_null())["model"].unique().sort(), 3)


def _causes(bills: pl.DataFrame) -> list[str]:
    found = [*doubts(bills).values()]
    return [*found[:3], _CORRECT_BILLS] if found else []


def _why_unusable(cells: pl.DataFrame) -> Untested:
    """Of models that ran on enough of the tasks."""
    if scored := _scored(cells):
        return Untested(f"the outcomes of {scored} are scores, not passes", _SET_PASS_AT)
    if causes := _causes(cells):
        return Untested("too many of the bills are in doubt", *causes)
    models = listing(cells["model"].unique().sort(), 3)
    return Untested(f"the cost of {models} is known on under {MIN_COVERAGE:.0%} of its tasks")
