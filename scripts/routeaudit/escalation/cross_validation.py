"""A detector on held-out runs: all that it learns, its threshold too, comes from other folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.config.escalation import Escalation
from routeaudit.escalation.detectors import Detector, Scorer
from routeaudit.escalation.runs import Runs

# The false-alarm rates that the curves are drawn through.
RATES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)


def threshold(passing: Floats, rate: float) -> float:
    """A score that a new passing run exceeds with a chance of at most `rate`.

    The new run is as likely to rank anywhere among these, so it counts as one more. Too few runs
    can promise no such score, and give one that nothing exceeds.
    """
    allowed = int(rate * (len(passing) + 1) + 1e-9)
    return float(np.sort(passing)[-allowed]) if allowed else np.inf


def _thresholds(scores: Floats, passing: Bools, models: Ints, rate: float) -> Floats:
    """Each run's, from its own model's passing runs. With too few of those, from all models'."""
    own = [
        threshold(scores[passing & (models == model)], rate) for model in range(models.max() + 1)
    ]
    return np.where(np.isfinite(own), own, threshold(scores[passing], rate))[models]


@dataclass(frozen=True)
class Alarms:
    runs: Runs
    step: Ints
    """The step after which each run is stopped: its last, where no alarm is raised."""

    @classmethod
    def at(cls, runs: Runs, triggered: Bools) -> "Alarms":
        steps = np.where(triggered, runs.step, runs.per_step(runs.lengths))
        return cls(runs, np.minimum.reduceat(steps, runs.starts))

    @property
    def raised(self) -> Bools:
        return self.step < self.runs.lengths

    @cached_property
    def saved(self) -> Floats:
        """The dollars that each run spent after its alarm. NaN where its cost is unknown."""
        runs = self.runs
        return runs.total(runs.step_costs * (runs.step > runs.per_step(self.step)))


@dataclass(frozen=True)
class CrossValidation:
    detector: Detector
    runs: Runs
    scorer: Scorer
    prefixes: Floats
    """Each step's held-out score."""
    alarms: dict[float, Alarms]
    """By the false-alarm rate that the threshold was set for."""

    @classmethod
    def of(cls, detector: Detector, runs: Runs, settings: Escalation) -> "CrossValidation":
        scorer, rates = detector.scorer(runs, settings.window), {*RATES, settings.false_alarm_rate}
        prefixes, models = np.empty(len(runs.step)), runs.codes("model")
        thresholds = {rate: np.empty(len(runs)) for rate in sorted(rates)}
        for train in runs.training_sets:
            scores, tested = scorer.prefixes(train), runs.per_step(~train)
            prefixes[tested] = scores[tested]
            highest, passing = runs.highest(scores), train & ~runs.failed
            for rate, of_runs in thresholds.items():
                of_runs[~train] = _thresholds(highest, passing, models, rate)[~train]
        alarms = {r: Alarms.at(runs, prefixes > runs.per_step(t)) for r, t in thresholds.items()}
        return cls(detector, runs, scorer, prefixes, alarms)

    @cached_property
    def scores(self) -> Floats:
        """Each run's, on one scale across the folds."""
        return np.asarray(self.scorer.held_out(self.runs.failed[None])[0])

    @cached_property
    def _deployed_scores(self) -> Floats:
        return self.runs.highest(self.scorer.prefixes(np.ones(len(self.runs), bool)))

    def threshold_to_deploy(self, rate: float, model: str | None = None) -> float | None:
        """Set on all the runs, or on all of one model's."""
        own = (self.runs.table["model"] == model).to_numpy() if model else True
        limit = threshold(self._deployed_scores[own & ~self.runs.failed], rate)
        return limit if np.isfinite(limit) else None
