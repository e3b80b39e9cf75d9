"""What other policies would have done, by self-normalised inverse probability weighting."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.deployment.tasks import average, groups_of, numbers
from routeaudit.results.deployment import PolicyValue
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.groups import MIN_GROUPS, Groups
from routeaudit.words import count, percent

LIVE = "live"
MIN_EFFECTIVE_TASKS = 30
REACH_ERRORS = 3.5
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Counterfactual:
    """The router as it ran, or every task opened on one model."""

    tasks: pl.DataFrame
    """Those whose opening choice has a probability on record."""
    groups: Groups | None
    model: str | None = None
    stops: bool = False
    """Whether it keeps the first attempt. If not, it goes on as the router does."""

    @property
    def name(self) -> str:
        return f"{'single' if self.stops else 'start'}:{self.model}" if self.model else LIVE

    @property
    def quality(self) -> str:
        """The column of its outcome."""
        return "first_passed" if self.stops else "passed"

    @property
    def cost(self) -> str:
        return "first_cost" if self.stops else "cost"

    @cached_property
    def weights(self) -> Floats:
        if self.has_routes:  # Each side of a holdout stands for all the tasks.
            chosen = self.tasks["route"] != ("policy" if self.model else "holdout")
            chosen &= self.tasks["first_model"] == self.model if self.model else True
        elif self.model is None:
            return np.ones(len(self.tasks))
        else:
            chosen = self.tasks["first_model"] == self.model
        return np.asarray(chosen.to_numpy() / numbers(self.tasks, "probability"))

    @property
    def has_routes(self) -> bool:
        return bool(self.tasks["route"].count())

    @cached_property
    def effective_tasks(self) -> int:
        return int(self.weights.sum() ** 2 / max((self.weights**2).sum(), 1e-300) + 1e-9)

    @property
    def tasks_lacking(self) -> int | None:
        """Where only its small sample is in the way: about how many more tasks would do."""
        if not (self.model and 0 < self.effective_tasks < MIN_EFFECTIVE_TASKS):
            return None
        return math.ceil(len(self.tasks) * (MIN_EFFECTIVE_TASKS / self.effective_tasks - 1))

    @cached_property
    def reach(self) -> float:
        """The share of all tasks that its own stand for: 1, give or take, if each had a chance."""
        return float(self.weights.mean())

    @cached_property
    def _reach_errors(self) -> tuple[float, float]:
        """Were each task drawn alone, and as it is: a router may draw once for a whole group."""
        weights = self.weights
        alone = float(np.sqrt((weights * (weights - 1)).sum())) / len(weights)
        together = self.groups.error(weights - self.reach) if self.groups else None
        return alone, max(alone, together.size if together else 0)

    @property
    def covered(self) -> float:
        """Its reach, but for any shortfall that the luck of drawing whole groups explains."""
        alone, error = self._reach_errors
        if self.has_routes:  # The draw was ours, so every task had its chance.
            return 1
        return min(self.reach + REACH_ERRORS * (error - alone), 1)

    @cached_property
    def unsupported(self) -> str | None:
        """Why its value can't be known."""
        if self.tasks.is_empty():
            return "the log has no probabilities"
        if self.model is None:
            return None if self.weights.any() else "every task was held out"
        if self.has_routes and not self.tasks["route"].is_in(["holdout"]).any():
            if (self.tasks["probability"] < 1).any():
                return "no task has been held out yet"
            if (self.tasks["route"] == "policy").any():
                return "no task was held out for it; pass holdout=0.05 to `run`"
        if self.tasks["unordered"].any():
            return "the log doesn't show which model went first; add an `attempt` column"
        weights = self.weights
        if not weights.any():
            return "no task was opened on it"
        if self.groups and self.groups.usable:
            touched = len(self.groups.rows(weights > 0).sizes)
            if touched < MIN_GROUPS:
                return f"only {count(touched, 'group')} opened on it, and {MIN_GROUPS} are needed"
        _, error = self._reach_errors
        if self.reach < 1 - REACH_ERRORS * error:
            return f"only about {percent(self.reach, 0)} of the tasks had a chance of opening on it"
        if self.reach > 1 + REACH_ERRORS * error:
            return "it was chosen more often than the logged probabilities allow"
        if self.effective_tasks < MIN_EFFECTIVE_TASKS:
            worth = count(self.effective_tasks, "task")
            return f"its sample is worth {worth}, and {MIN_EFFECTIVE_TASKS} are needed"
        if self.has_routes:  # A held-out task goes on only if it broke, and is then unverified.
            return None
        ran = 1 - numbers(self.tasks, "first_never_ran")
        left = weights * ran * (numbers(self.tasks, "attempts") > 1)
        judged = left[~np.isnan(numbers(self.tasks, "first_passed"))].any()
        if self.stops and not judged and left.sum() > NEGLIGIBLE * weights.sum():
            return "where the router tried again, the first attempt has no outcome of its own"
        return None

    def on_every_task(self, column: str, unknown: float | None = np.nan) -> Floats:
        """A value per task, with the weighted estimate's mean and variance, so that tests can pair.

        An unknown value counts as `unknown`. With None, the known ones stand for it.
        """
        values, weights = numbers(self.tasks, column), self.weights
        if unknown is None:
            weights = weights * ~np.isnan(values)
        values = np.where(weights > 0, np.where(np.isnan(values), unknown or 0, values), 0)
        if not np.isfinite(mean := np.average(values, weights=weights)):
            return np.full(len(values), mean)
        return np.asarray(mean + weights / weights.mean() * (values - mean))

    def share_known(self, column: str) -> float:
        return float(np.average(~np.isnan(numbers(self.tasks, column)), weights=self.weights))


def candidates(tasks: pl.DataFrame, models: list[str]) -> list[Counterfactual]:
    logged = tasks.drop_nulls("probability")
    groups = groups_of(logged)
    continued = set(logged.filter(pl.col("attempts") > 1)["first_model"])
    if logged["route"].count():
        continued = set()
    singles = [Counterfactual(logged, groups, model, stops=True) for model in models]
    return [
        Counterfactual(logged, groups),
        *singles,
        *(Counterfactual(logged, groups, m) for m in models if m in continued),
    ]


def describe(policy: Counterfactual, bootstrap: Bootstrap, at_random: bool) -> PolicyValue:
    passed = cost = Estimate.undefined(policy.unsupported or "")
    verified = None
    if not policy.unsupported:
        passed, cost = (
            average(policy.tasks, c, bootstrap, policy.weights)
            for c in (policy.quality, policy.cost)
        )
        verified = policy.share_known(policy.quality)
        passed = allowing_for_unseen(passed, policy.covered * (1 if at_random else verified))
    return PolicyValue(
        policy=policy.name,
        reason=policy.unsupported,
        pass_rate=passed,
        cost_per_task=cost,
        verified_share=verified,
    )


def allowing_for_unseen(rate: Estimate, seen: float) -> Estimate:
    """The interval when all but a share `seen` of the tasks may have gone either way."""
    if rate.low is None or rate.high is None:
        return rate
    return replace(rate, low=seen * rate.low, high=seen * rate.high + 1 - seen)
