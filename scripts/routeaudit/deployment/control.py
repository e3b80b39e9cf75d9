"""Which model the router has to match."""

from dataclasses import dataclass

import numpy as np

from routeaudit.config.deployment import Judging
from routeaudit.deployment.counterfactuals import Counterfactual
from routeaudit.deployment.tasks import numbers
from routeaudit.errors import InputError, suggest
from routeaudit.results.deployment import ControlBy
from routeaudit.words import percent


@dataclass(frozen=True)
class Standing:
    """A model alone, and its quality if its unverified attempts all failed, or all passed."""

    policy: Counterfactual
    least: float
    most: float

    @classmethod
    def of(cls, policy: Counterfactual, at_random: bool) -> "Standing | None":
        if policy.unsupported:
            return None
        quality = numbers(policy.tasks, policy.quality)
        ran = policy.weights * (1 - numbers(policy.tasks, "first_never_ran"))
        if not (verified := float(ran[~np.isnan(quality)].sum())):
            return None
        passed = float(np.nansum(quality * ran))
        unseen = 0 if at_random else float(ran[np.isnan(quality)].sum())
        return cls(policy, passed / (verified + unseen), (passed + unseen) / (verified + unseen))

    def __str__(self) -> str:
        ends = dict.fromkeys(map(percent, (self.least, self.most)))
        return f"{self.policy.model} ({' to '.join(ends)})"


@dataclass(frozen=True)
class Control:
    policy: Counterfactual
    by: ControlBy
    contenders: tuple[Standing, ...] = ()
    """Where the best can't be told: each model that may be it, this one first."""


def choose_control(singles: list[Counterfactual], settings: Judging) -> Control:
    """The best of the models, which come cheapest first.

    A pricier one that can't be estimated may be better, and then it is the control.
    """
    if (named := settings.control_model) is not None:
        by_name = {str(single.model): single for single in singles}
        if named not in by_name:
            problem = f"'{named}' is not in the log"
            raise InputError("deployment_audit.control_model", problem, suggest(named, by_name))
        return Control(by_name[named], "setting")
    standings = [Standing.of(single, settings.verified_at_random) for single in singles]
    floors = [standing.least if standing else 0 for standing in standings]
    place = floors.index(max(floors))
    if unknown := [index for index in range(place, len(singles)) if not standings[index]]:
        return Control(singles[unknown[-1]], "price")
    best = standings.pop(place)
    assert best
    if rivals := [other for other in standings if other and other.most > best.least]:
        return Control(best.policy, "verified_passes", (best, *rivals))
    return Control(best.policy, "pass_rate")
