"""The search, on training tasks, for the ladders that buy the most passes for their cost."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.routing.hull import hull, mix_at

DEPTH, BEAM = 4, 12
CAP_QUANTILE = 0.8
# Three guards against the winner's curse. The last two are pass rates, times the root of the
# number of tasks: what a rung off the beaten path must earn, and how far above the target to aim.
SHRINKAGE, RUNG_PENALTY, HEADROOM = 0.4, 0.02, 0.1
# One ladder is used alone if its cost is this near a mix's. Twice this, where only caps differ.
NOT_WORTH_MIXING = 0.04
_LEVELS = np.linspace(-3, 3, 13)


class Rung(NamedTuple):
    model: int
    cap: float = np.inf


Route = tuple[Rung, ...]


@dataclass(frozen=True)
class Mix:
    routes: list[Route]
    chances: Floats


@dataclass(frozen=True)
class Curve:
    """The corners of a cost-quality hull, cheapest first, with cost per task."""

    routes: list[Route]
    quality: Floats
    cost: Floats

    @classmethod
    def of(
        cls, routes: list[Route], quality: Floats, cost: Floats, handicap: Floats | int = 0
    ) -> "Curve":
        corners = np.array(hull(cost, quality - handicap))
        corners = corners[np.diff(np.maximum.accumulate(quality[corners]), prepend=-np.inf) > 0]
        return cls([routes[corner] for corner in corners], quality[corners], cost[corners])

    def cost_of(self, quality: float) -> float:
        """Infinite where no mix gets there."""
        return float(np.interp(quality - 1e-12, self.quality, self.cost, right=np.inf))

    def mix_costing(self, cost: float) -> Mix:
        chances = mix_at(cost, self.cost).round(2)
        used = np.flatnonzero(chances)
        return Mix([self.routes[corner] for corner in used], chances[used] / chances.sum())


def simple_routes(models: list[int], frontier: int) -> list[Route]:
    """Single models, and the cheapest few in price order, with or without the frontier on top."""
    routes = [[model] for model in models] + [models[:n] for n in range(2, len(models) + 1)]
    cheaper = [model for model in models if model < frontier]
    routes += [[*cheaper[:n], frontier] for n in range(1, len(cheaper) + 1)]
    return [*dict.fromkeys(tuple(map(Rung, route)) for route in routes)]


class Search:
    """Arrays are (training task, model). `cappable` marks the models whose costs are real bills."""

    def __init__(
        self, passed: Floats, cost: Floats, accepted: Floats, cappable: Bools, frontier: int
    ) -> None:
        self.tasks, models = passed.shape
        caps = [float(f"{cap:.2g}") for cap in np.quantile(cost, CAP_QUANTILE, axis=0)]
        self.rungs = [Rung(model) for model in range(models)]
        self.rungs += [Rung(m, cap) for m, cap in enumerate(caps) if cappable[m] and cap > 0]
        self.model: Ints = np.array([rung.model for rung in self.rungs])
        limit = np.array([rung.cap for rung in self.rungs])
        finishes = cost[:, self.model] <= limit
        passes, stops = passed[:, self.model] * finishes, accepted[:, self.model] * finishes
        cells = np.array([passes, stops, passes * stops, np.minimum(cost[:, self.model], limit)])

        # Each latent level of difficulty joins the tasks as one more, on which models err
        # independently. That evens out the luck in which model's passes meet whose failures.
        membership = _difficulty_posterior(passed.clip(0, 1))
        levels = membership.T @ cells / membership.sum(axis=0)[:, None]
        self._passes, self._stops, self._gains, self._bills = np.hstack([cells, levels])
        own = np.full(self.tasks, (1 - SHRINKAGE) / self.tasks)
        self._weight = np.append(own, SHRINKAGE * membership.mean(axis=0))

        simple = simple_routes([*range(models)], frontier)
        values = {route: self._value(route) for route in simple}
        self.simple = Curve.of(simple, *np.transpose([*values.values()]))
        values = values | self._beam()
        extra = np.array([0 if route in simple else len(route) - 1 for route in values])
        quality, spend = np.transpose([*values.values()])
        self.curve = Curve.of([*values], quality, spend, RUNG_PENALTY * extra / self.tasks**0.5)

    def reaching(self, target: float) -> Mix:
        """The cheapest mix for a pass rate. What it saves on the simple ladders buys headroom."""
        roomy = self.curve.cost_of(target + HEADROOM / self.tasks**0.5)
        cost = min(roomy, self.simple.cost_of(target), self.curve.cost[-1])
        mix = self.curve.mix_costing(cost)
        nearest = self.curve.cost[abs(self.curve.cost - cost).argmin()]
        alike = len({tuple(rung.model for rung in route) for route in mix.routes}) == 1
        close = abs(nearest - cost) < NOT_WORTH_MIXING * cost * (2 if alike else 1)
        return self.curve.mix_costing(nearest) if close else mix

    def _value(self, route: Route) -> tuple[float, float]:
        climbing, quality, cost = self._weight, 0.0, 0.0
        for rung in route:
            gains = self._passes if rung is route[-1] else self._gains
            quality += climbing @ gains[:, rung.model]
            cost += climbing @ self._bills[:, rung.model]
            climbing = climbing * (1 - self._stops[:, rung.model])
        return quality, cost

    def _beam(self) -> dict[Route, tuple[float, float]]:
        """Grow ladders a rung at a time, keeping the best few at each price of a pass."""
        prices = np.geomspace(0.003, 30, 14)[:, None] / max(self._bills.mean(), 1e-12)
        paths, climbing = np.empty((1, 0), int), self._weight[None]
        gained, spent, found = np.zeros((1, 1)), np.zeros((1, 1)), {}
        for _ in range(min(DEPTH, len(set(self.model)))):
            quality, cost = gained + climbing @ self._passes, spent + climbing @ self._bills
            fresh = np.flatnonzero((self.model[paths][..., None] != self.model).all(axis=1))
            worth = quality.flat[fresh] - prices * cost.flat[fresh]
            best = np.argsort(-worth, axis=1, kind="stable")[:, : BEAM if paths.size else None]
            path, rung = np.divmod(fresh[np.unique(best)], len(self.rungs))
            paths = np.column_stack([paths[path], rung])
            for steps, *value in zip(paths, quality[path, rung], cost[path, rung], strict=True):
                found[tuple(self.rungs[step] for step in steps)] = value[0], value[1]
            gained = (gained + climbing @ self._gains)[path, rung, None]
            spent, climbing = cost[path, rung, None], climbing[path] * (1 - self._stops.T[rung])
        return found


def _difficulty_posterior(passed: Floats) -> Floats:
    """Each task's chance of each level, under a two-parameter logistic model fitted by EM."""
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
