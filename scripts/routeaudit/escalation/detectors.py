"""The detectors. Each scores every prefix of a run, and sees nothing that comes later."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from routeaudit.arrays import Bools, Floats
from routeaudit.escalation.learned import LearnedScorer
from routeaudit.escalation.runs import UNSCORED, Runs
from routeaudit.escalation.signals import FEATURES, recurrences


class Scorer(Protocol):
    def prefixes(self, train: Bools) -> Floats:
        """Every step's score, once the `train` runs have been learned from."""

    def held_out(self, failed: Bools, steps: int | None = None) -> Floats:
        """For each row of labels, each run's score once the other folds have been learned from.

        With `steps`, its score by then, which counts only for the runs that go on.
        """


@dataclass(frozen=True)
class FixedScorer:
    """A scorer that learns nothing."""

    runs: Runs
    scores: Floats

    def prefixes(self, train: Bools) -> Floats:
        return self.scores

    def held_out(self, failed: Bools, steps: int | None = None) -> Floats:
        seen = np.where(self.runs.step <= steps, self.scores, UNSCORED) if steps else self.scores
        return self.runs.highest(seen)[None]


@dataclass(frozen=True)
class Requirement:
    """What a run must record for a detector to score it."""

    met: pl.Expr
    what: str


GRADE = Requirement(pl.col("passed").is_not_null(), "a grade")
COSTS = Requirement(pl.col("step_costs").fill_null(0) > 0, "a cost for its steps")
TEXTS = Requirement(pl.col("has_text"), "its commands and their output")
STAMPS = Requirement(pl.col("stamped"), "stamps")


@dataclass(frozen=True)
class Detector:
    name: str
    scorer: Callable[[Runs, int], Scorer]
    """Takes the runs, and the window within which a failure counts as repeated."""
    needs: Requirement = GRADE
    baseline: bool = False
    rule: int | None = None
    """A customary score to raise the alarm at, reported beside the tuned threshold."""

    @property
    def deployable(self) -> bool:
        return self.needs is not STAMPS

    def covers(self, runs: Runs) -> Bools:
        return runs.table.select(self.needs.met).to_series().to_numpy()


def fixed(score: Callable[[int], pl.Expr]) -> Callable[[Runs, int], Scorer]:
    def scorer(runs: Runs, window: int) -> Scorer:
        scores = runs.steps.select(score(window).cast(pl.Float64)).to_series().to_numpy()
        return FixedScorer(runs, np.round(scores, 12))

    return scorer


def _repeats(identity: pl.Expr) -> Callable[[Runs, int], Scorer]:
    return fixed(lambda window: recurrences(identity, window))


_STAMP = pl.col("stamped_failure")
BASELINES = [
    Detector("steps", fixed(lambda _: FEATURES["steps"]), baseline=True),
    Detector("spend", fixed(lambda _: FEATURES["dollars"]), COSTS, baseline=True),
]
LEARNED = Detector("learned", lambda runs, _: LearnedScorer(runs, runs.steps.select(**FEATURES)))
DETECTORS = [
    *BASELINES,
    Detector("repeated_failure", _repeats(pl.col("failure")), TEXTS, rule=2),
    Detector("repeated_stamp", _repeats(_STAMP), STAMPS, rule=2),
    Detector(
        "repeated_stamp_after_edit",
        _repeats(pl.when("source_changed").then(_STAMP)),
        STAMPS,
        rule=2,
    ),
    LEARNED,
]
