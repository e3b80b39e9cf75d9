"""What stopping on an alarm and handing the task to a stronger model solves and costs."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from routeaudit.arrays import Bools, Floats
from routeaudit.config.escalation import Escalation
from routeaudit.escalation.cross_validation import Alarms, CrossValidation
from routeaudit.files import Json
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap, percentile

# A model that ran only where another failed would make any hand-over look good.
MIN_COVERAGE = 0.9
MIN_HANDOVERS = 10


class Untested(Exception):
    """The evidence can't support a replay. The message says why."""


@dataclass(frozen=True)
class Outcomes:
    """Per run."""

    passed: Floats
    cost: Floats


def replay_handovers(
    validations: list[CrossValidation], cells: pl.DataFrame, settings: Escalation, seed: int
) -> list[Json]:
    """For each model that has runs, the most runs first. The first validation is the one judged."""
    models = (
        validations[0].runs.table["model"].value_counts().sort("count", "model", descending=True)
    )
    values = []
    for model in models["model"]:
        try:
            found = _value(model, validations, cells, settings, seed)
        except Untested as reason:
            found = {"status": "UNTESTED", "reason": str(reason)}
        values.append({"model": model} | found)
    return values


def _value(
    model: str,
    validations: list[CrossValidation],
    cells: pl.DataFrame,
    settings: Escalation,
    seed: int,
) -> Json:
    runs = validations[0].runs.table
    own = runs.filter(pl.col("model") == model).drop_nulls("cost")
    if not own["cost"].sum():
        raise Untested("its runs have no cost")
    name = _stronger(own, cells.filter(pl.col("model") != model), settings.strong_model)
    shared = own.join(cells.filter(model=name), "task", suffix="_strong", maintain_order="left")
    weak, strong = (
        Outcomes(*shared.select(f"passed{side}", f"cost{side}").cast(pl.Float64).to_numpy().T)
        for side in ("", "_strong")
    )
    replay = Replay(weak, strong, Bootstrap(shared["task"].to_numpy(), settings.resamples, seed))
    swept = {}
    for validation in validations:
        kept = validation.runs.table["index"].is_in(shared["index"].implode()).to_numpy()
        if kept.sum() == len(shared):
            swept[validation.detector.name] = {
                r: replay.on(a, kept) for r, a in validation.alarms.items()
            }
    judged = swept[validations[0].detector.name][settings.false_alarm_rate]
    fixed = {"never": weak, "after_run": replay.handing(weak.passed == 0, 0), "strong": strong}
    policies = {key: replay.describe(played) for key, played in fixed.items()}
    return {
        "status": _status(judged),
        "strong_model": name,
        "detector": validations[0].detector.name,
        "runs": len(shared),
        "policies": policies | {"on_alarm": judged},
        "by_rate": {d: [{"target": r} | p for r, p in rates.items()] for d, rates in swept.items()},
    }


def _stronger(own: pl.DataFrame, cells: pl.DataFrame, named: str | None) -> str:
    """The named model, else the one that adds most passes on these tasks, the cheaper on a tie."""
    if named:
        cells = cells.filter(model=named)
    gain = pl.col("passed").mean() - pl.col("passed_weak").mean()
    rivals = (
        cells.join(own.select("task", passed_weak="passed"), "task")
        .group_by("model")
        .agg(pl.len(), gain=gain.round(12), cost=pl.col("cost").mean().round(12))
        .filter(pl.col("len") >= MIN_COVERAGE * len(own))
        .sort("gain", "cost", "model", descending=[True, False, False])
    )
    if rivals.is_empty():
        who = f"{named} doesn't have" if named else "no other model has"
        raise Untested(f"{who} an outcome and a cost for {MIN_COVERAGE:.0%} of its tasks")
    if rivals["gain"][0] <= 0:
        raise Untested(f"{named or 'the best other model'} solves no more of its tasks")
    return str(rivals["model"][0])


@dataclass(frozen=True)
class Replay:
    weak: Outcomes
    strong: Outcomes
    bootstrap: Bootstrap

    def handing(self, stopped: Bools, saved: Floats | float) -> Outcomes:
        """The strong model starts afresh, and is billed in full."""
        passed = np.where(stopped, self.strong.passed, self.weak.passed)
        return Outcomes(passed, self.weak.cost - saved + stopped * self.strong.cost)

    def on(self, alarms: Alarms, kept: Bools) -> Json:
        stopped = alarms.raised[kept]
        return self.describe(self.handing(stopped, alarms.saved[kept])) | {
            "handovers": int(stopped.sum())
        }

    def describe(self, played: Outcomes) -> Json:
        """Costs are per run. Differences are paired."""
        after_run = self.handing(self.weak.passed == 0, 0)
        rivals = {"never": self.weak, "after_run": after_run, "strong": self.strong}
        return {
            "pass_rate": self.bootstrap.rate(played.passed),
            "cost": self.bootstrap.mean(played.cost),
            "against": {
                name: {
                    "pass_rate": self.bootstrap.difference(played.passed - rival.passed),
                    "cost": self.bootstrap.mean(played.cost - rival.cost),
                }
                for name, rival in rivals.items()
            },
            "over_mix": self._over_mix(played),
        }

    def _over_mix(self, played: Outcomes) -> Estimate:
        """The pass rate above that of giving the strong model random tasks, at the same cost."""
        weak, runs = self.weak, len(played.passed)
        extras = [(p.passed - weak.passed, p.cost - weak.cost) for p in (played, self.strong)]
        columns = np.array([*extras[0], *extras[1], np.ones(runs)])
        sums = np.column_stack([columns.sum(axis=1), self.bootstrap.sums(*columns)])
        passes, cost, strong_passes, strong_cost, size = sums
        share = np.divide(cost, strong_cost, out=np.ones_like(cost), where=strong_cost > 0)
        gains = (passes - share.clip(0, 1) * strong_passes) / size
        return percentile(gains[0], gains[1:], runs)


def _status(judged: Json) -> str:
    """Handing over pays where it beats the mix, which needs no detector."""
    gain = judged["over_mix"]
    if judged["handovers"] < MIN_HANDOVERS or gain["low"] is None:
        return "UNDECIDED"
    return "PASS" if gain["low"] > 0 else "FAIL" if gain["high"] < 0 else "UNDECIDED"
