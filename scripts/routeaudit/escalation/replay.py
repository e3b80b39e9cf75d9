"""What stopping on an alarm and handing the task to a stronger model solves and costs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from routeaudit.arrays import Bools, Floats
from routeaudit.config.escalation import Escalation
from routeaudit.escalation.cross_validation import Alarms, CrossValidation
from routeaudit.escalation.grouping import bootstrap_of, scoped
from routeaudit.escalation.headline import handover_sentence
from routeaudit.escalation.successors import Successors, Untested
from routeaudit.results.escalation import (
    AlarmValue,
    Difference,
    Handover,
    HandoverStatus,
    PolicyValue,
    PolicyValues,
    Rival,
    TunedAlarmValue,
    UntestedHandover,
)
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.tables.bills import free_sentence

MIN_HANDOVERS = 10


@dataclass(frozen=True)
class Outcomes:
    """Per run."""

    passed: Floats
    cost: Floats


def replay_handovers(
    validations: list[CrossValidation], successors: Successors, settings: Escalation, seed: int
) -> list[Handover | UntestedHandover]:
    """For each model that has runs, the most runs first. The first detector is the one judged."""
    models = validations[0].runs.table["model"].value_counts()
    handovers: list[Handover | UntestedHandover] = []
    for model in models.sort("count", "model", descending=True)["model"]:
        try:
            handovers.append(_handover(model, validations, successors, settings, seed))
        except Untested as why:
            said = " ".join(
                [f"No hand-over from {model} can be replayed: {why.reason}.", *why.more]
            )
            handovers.append(UntestedHandover(model=model, reason=why.reason, sentence=said))
    return handovers


def _handover(
    model: str,
    validations: list[CrossValidation],
    successors: Successors,
    settings: Escalation,
    seed: int,
) -> Handover:
    runs = validations[0].runs.table.filter(pl.col("model") == model)
    own = successors.costed(runs)
    name = successors.stronger(own, settings.strong_model)
    cells = successors.usable.filter(model=name)
    shared = own.join(cells, "task", suffix="_strong", maintain_order="left")
    weak, strong = (
        Outcomes(*shared.select(f"passed{side}", f"cost{side}").cast(pl.Float64).to_numpy().T)
        for side in ("", "_strong")
    )
    replay = Replay(weak, strong, bootstrap_of(shared, settings.resamples, seed))
    swept = {}
    for validation in validations:
        kept = validation.runs.table["index"].is_in(shared["index"].implode()).to_numpy()
        if kept.sum() == len(shared):
            swept[validation.detector.name] = {
                r: replay.on(a, kept) for r, a in validation.alarms.items()
            }
    detector = validations[0].detector.name
    policies = PolicyValues(
        never=replay.value(replay.rivals["never"]),
        after_run=replay.value(replay.rivals["after_run"]),
        strong=replay.value(replay.rivals["strong"]),
        on_alarm=swept[detector][settings.false_alarm_rate],
    )
    status = _status(policies.on_alarm)
    sentence = scoped(handover_sentence(model, name, policies, status), shared)
    if name in successors.taken_as_free:
        sentence += f" {free_sentence([name])}"
    return Handover(
        model=model,
        status=status,
        strong_model=name,
        detector=detector,
        runs=len(shared),
        policies=policies,
        by_rate={
            each: [TunedAlarmValue(**vars(value), target=rate) for rate, value in rates.items()]
            for each, rates in swept.items()
        },
        sentence=sentence,
    )


@dataclass(frozen=True)
class Replay:
    weak: Outcomes
    strong: Outcomes
    bootstrap: Bootstrap

    @cached_property
    def rivals(self) -> dict[Rival, Outcomes]:
        after_run = self._handed_over(self.weak.passed == 0, 0)
        return {"never": self.weak, "after_run": after_run, "strong": self.strong}

    def on(self, alarms: Alarms, kept: Bools) -> AlarmValue:
        stopped = alarms.raised[kept]
        value = self.value(self._handed_over(stopped, alarms.saved[kept]))
        return AlarmValue(**vars(value), handovers=int(stopped.sum()))

    def value(self, played: Outcomes) -> PolicyValue:
        return PolicyValue(
            pass_rate=self.bootstrap.rate(played.passed),
            cost=self.bootstrap.mean(played.cost),
            against={
                name: Difference(
                    pass_rate=self.bootstrap.difference(played.passed - rival.passed),
                    cost=self.bootstrap.mean(played.cost - rival.cost),
                )
                for name, rival in self.rivals.items()
            },
            over_mix=self._over_mix(played),
        )

    def _handed_over(self, stopped: Bools, saved: Floats | float) -> Outcomes:
        """The strong model starts afresh, and is billed in full."""
        passed = np.where(stopped, self.strong.passed, self.weak.passed)
        return Outcomes(passed, self.weak.cost - saved + stopped * self.strong.cost)

    def _over_mix(self, played: Outcomes) -> Estimate:
        weak, runs = self.weak, len(played.passed)
        extras = [(p.passed - weak.passed, p.cost - weak.cost) for p in (played, self.strong)]
        columns = np.array([*extras[0], *extras[1], np.ones(runs)])

        def gain(sums: Floats) -> Floats:
            passes, cost, strong_passes, strong_cost, size = sums
            share = np.divide(cost, strong_cost, out=np.ones_like(cost), where=strong_cost > 0)
            return np.asarray((passes - share.clip(0, 1) * strong_passes) / size)

        value = gain(columns.sum(axis=1, keepdims=True)).item()
        return self.bootstrap.statistic(value, lambda by: gain(by.sums(*columns)), runs, (-1, 1))


def _status(alarm: AlarmValue) -> HandoverStatus:
    """Handing over pays where it beats the mix, which needs no detector."""
    if alarm.handovers < MIN_HANDOVERS:
        return "UNDECIDED"
    return "PASS" if alarm.over_mix.above(0) else "FAIL" if alarm.over_mix.below(0) else "UNDECIDED"
