"""The search, on training tasks, for the ladders that buy the most passes for their cost."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from routeaudit.arrays import Bools, Floats
from routeaudit.policy import Ladder, Step
from routeaudit.routing.hull import hull, mix_at
from routeaudit.stats.costs import under_cap

DEPTH, BEAM = 4, 12
CAP_QUANTILE = 0.8
# Three guards against the winner's curse. The last two are pass rates, times the root of the
# number of tasks: what a rung off the beaten path must earn, and how far above the target to aim.
SHRINKAGE, RUNG_PENALTY, HEADROOM = 0.4, 0.02, 0.1
# One ladder is used alone if its cost is this near a mix's. Twice this, where only caps differ.
NOT_WORTH_MIXING = 0.04
_LEVELS = np.linspace(-3, 3, 13)


Rungs = tuple[int, ...]
"""A ladder, as places in a list of steps."""
Values = dict[Rungs, tuple[float, float]]
"""Each ladder's pass rate and cost."""


@dataclass(frozen=True)
class Curve:
    """The corners of a cost-quality hull, cheapest first."""

    ladders: list[list[Step]]
    quality: Floats
    cost: Floats

    @classmethod
    def of(cls, values: Values, steps: list[Step], handicap: Floats | int = 0) -> "Curve":
        paths, (quality, cost) = [*values], np.transpose([*values.values()])
        corners = np.array(hull(cost, quality - handicap))
        corners = corners[np.diff(np.maximum.accumulate(quality[corners]), prepend=-np.inf) > 0]
        ladders = [[steps[place] for place in paths[corner]] for corner in corners]
        return cls(ladders, quality[corners], cost[corners])

    def cost_of(self, quality: float) -> float:
        """Infinite where no mix gets there."""
        return float(np.interp(quality - 1e-12, self.quality, self.cost, right=np.inf))

    def mix_costing(self, cost: float) -> list[Ladder]:
        shares = mix_at(cost, self.cost).round(2)
        shares = (shares / shares.sum()).round(12)
        return [Ladder(share=shares[c], steps=self.ladders[c]) for c in np.flatnonzero(shares)]


def simple_ladders(models: list[int], frontier: int) -> list[Rungs]:
    """Single models, and the cheapest few in price order, with or without the frontier on top."""
    ladders = [[model] for model in models] + [models[:n] for n in range(2, len(models) + 1)]
    cheaper = [model for model in models if model < frontier]
    ladders += [[*cheaper[:n], frontier] for n in range(1, len(cheaper) + 1)]
    return [*dict.fromkeys(map(tuple, ladders))]


class Attempts(NamedTuple):
    """Each as (training task, try). With replicates, a task has several rows."""

    passed: Floats
    cost: Floats
    calls: Floats
    accepted: Floats
    check_cost: Floats


class Search:
    def __init__(
        self, tries: list[Step], attempts: Attempts, tasks: int, cappable: Bools, frontier: int
    ) -> None:
        """`tries` has each model, and then any again for a retry. `cappable` is for the former."""
        (passed, cost, calls, accepted, check_cost), models = attempts, len(cappable)
        self.tasks, self.frontier_rate = tasks, float(passed[:, frontier].mean())
        caps = [float(f"{cap:.2g}") for cap in np.quantile(cost, CAP_QUANTILE, axis=0)]
        saves = under_cap(cost, calls, np.array(caps))[0].min(axis=0) < 1
        capped = [m for m in range(models) if cappable[m] and caps[m] > 0 and saves[m]]
        steps = [*tries, *(tries[m].model_copy(update={"max_cost": caps[m]}) for m in capped)]
        column = [*range(len(tries)), *capped]
        self._model = np.array([tries.index(tries[c]) for c in column])
        self._earlier_tries = np.array([tries[:c].count(tries[c]) for c in column])
        limit = np.array([step.max_cost or np.inf for step in steps])
        ran, finishes = under_cap(cost[:, column], calls[:, column], limit)
        passes, stops = passed[:, column] * finishes, accepted[:, column] * finishes
        checks = check_cost[:, column] * finishes
        cells = np.array([passes, stops, passes * stops, cost[:, column] * ran, checks])

        # Each latent level of difficulty joins the tasks as one more, on which models err
        # independently. That evens out the luck in which model's passes meet whose failures.
        membership = _difficulty_posterior(passed.clip(0, 1).tobytes(), passed.shape[1])
        levels = membership.T @ cells / membership.sum(axis=0)[:, None]
        self._passes, self._stops, self._gains, self._bills, self._checks = np.hstack(
            [cells, levels]
        )
        own = np.full(len(passed), (1 - SHRINKAGE) / len(passed))
        self._weight = np.append(own, SHRINKAGE * membership.mean(axis=0))

        simple = {p: self._value(p) for p in simple_ladders([*range(models)], frontier)}
        values = simple | self._beam()
        extra = np.array([0 if path in simple else len(path) - 1 for path in values])
        self.simple = Curve.of(simple, steps)
        self.curve = Curve.of(values, steps, RUNG_PENALTY * extra / self.tasks**0.5)

    def reaching(self, target: float) -> list[Ladder]:
        """The cheapest mix for a pass rate. What it saves on the simple ladders buys headroom."""
        roomy = self.curve.cost_of(target + HEADROOM / self.tasks**0.5)
        cost = min(roomy, self.simple.cost_of(target), self.curve.cost[-1])
        mix = self.curve.mix_costing(cost)
        nearest = self.curve.cost[abs(self.curve.cost - cost).argmin()]
        alike = len({tuple(step.model for step in ladder.steps) for ladder in mix}) == 1
        close = abs(nearest - cost) < NOT_WORTH_MIXING * cost * (2 if alike else 1)
        return self.curve.mix_costing(nearest) if close else mix

    def _value(self, path: Rungs) -> tuple[float, float]:
        climbing, quality, cost = self._weight, 0.0, 0.0
        for step in path:
            gains = self._passes if step == path[-1] else self._gains
            quality += climbing @ gains[:, step]
            cost += climbing @ (self._bills[:, step] + self._checks[:, step] * (step != path[-1]))
            climbing = climbing * (1 - self._stops[:, step])
        return quality, cost

    def _beam(self) -> Values:
        """Grow ladders a rung at a time, keeping the best few at each price of a pass."""
        prices = np.geomspace(0.003, 30, 14)[:, None] / max(self._bills.mean(), 1e-12)
        paths, climbing = np.empty((1, 0), int), self._weight[None]
        gained, spent, found = np.zeros((1, 1)), np.zeros((1, 1)), {}
        for _ in range(min(DEPTH, len(set(zip(self._model, self._earlier_tries, strict=True))))):
            quality, cost = gained + climbing @ self._passes, spent + climbing @ self._bills
            tried = (self._model[paths][..., None] == self._model).sum(axis=1)
            fresh = np.flatnonzero(tried == self._earlier_tries)
            worth = quality.flat[fresh] - prices * cost.flat[fresh]
            best = np.argsort(-worth, axis=1, kind="stable")[:, : BEAM if paths.size else None]
            path, rung = np.divmod(fresh[np.unique(best)], len(self._model))
            paths = np.column_stack([paths[path], rung])
            for steps, *value in zip(paths, quality[path, rung], cost[path, rung], strict=True):
                found[tuple(steps.tolist())] = value[0], value[1]
            gained = (gained + climbing @ self._gains)[path, rung, None]
            spent = (cost + climbing @ self._checks)[path, rung, None]
            climbing = climbing[path] * (1 - self._stops.T[rung])
        return found


# It is most of a search, and the same for a fold whatever check the search is for.
@lru_cache(16)
def _difficulty_posterior(cells: bytes, tries: int) -> Floats:
    """Each task's chance of each level, under a two-parameter logistic model fitted by EM."""
    passed = np.frombuffer(cells).reshape(-1, tries)
    slope, skill = np.full(passed.shape[1], 2.0), np.zeros(passed.shape[1])
    levels = _LEVELS[:, None]
    for _ in range(25):
        chance = 1 / (1 + np.exp(-(levels * slope + skill).clip(-20, 20)))
        log = passed @ np.log(chance).T + (1 - passed) @ np.log1p(-chance).T - _LEVELS**2 / 2
        posterior = np.exp((log - log.max(axis=1, keepdims=True)).clip(-200))
        posterior /= posterior.sum(axis=1, keepdims=True)
        tasks = posterior.sum(axis=0)[:, None]
        surprise, information = posterior.T @ passed - tasks * chance, tasks * chance * (1 - chance)
        skill += surprise.sum(axis=0) / (information.sum(axis=0) + 1)
        slope += ((surprise * levels).sum(axis=0) + 2.5 - slope) / (
            (information * levels**2).sum(axis=0) + 1
        )
    return np.asarray(posterior)
