"""The strategies that learn nothing: they follow from the models' order of price."""

from collections.abc import Callable
from dataclasses import dataclass

from routeaudit.config.routing import Routing
from routeaudit.policy import Ladder, Policy, Step
from routeaudit.results.routing import CHEAPEST, FRONTIER, RANDOM, SESSION


@dataclass(frozen=True)
class Lineup:
    models: list[Step]
    """On their default arms, cheapest first."""
    frontier: Step
    below_frontier: list[Step]
    higher_arms: dict[str, list[Step]]
    """By model, least effort first."""

    def session(self, first: Step, settings: Routing) -> list[Step]:
        """From a first model up: every arm repeated, and then the frontier once."""
        if first not in self.below_frontier:
            return [first]
        models = self.below_frontier[self.below_frontier.index(first) :][: settings.shortlist]
        arms = [arm for step in models for arm in (step, *self.higher_arms[step.model])]
        return [*(arm for arm in arms for _ in range(settings.escalate_after)), self.frontier]


def _random(lineup: Lineup, settings: Routing) -> Policy:
    share = 1 / len(lineup.models)
    return Policy(ladders=[Ladder(share=share, steps=[step]) for step in lineup.models])


def _price_cascade(lineup: Lineup, settings: Routing) -> Policy:
    return Policy.ladder([*lineup.below_frontier[: settings.max_tries], lineup.frontier])


def _session_cascade(lineup: Lineup, settings: Routing) -> Policy:
    return Policy.ladder(lineup.session([*lineup.below_frontier, lineup.frontier][0], settings))


FIXED: dict[str, Callable[[Lineup, Routing], Policy]] = {
    CHEAPEST: lambda lineup, settings: Policy.ladder(lineup.models[:1]),
    FRONTIER: lambda lineup, settings: Policy.ladder([lineup.frontier]),
    RANDOM: _random,
    "price_cascade": _price_cascade,
    SESSION: _session_cascade,
}
