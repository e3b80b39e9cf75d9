"""The simplest policy: a list of models to try in order, until a check accepts an attempt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from routeaudit.arrays import Ints
from routeaudit.config.base import Settings, Share
from routeaudit.policy.rules import LadderRule
from routeaudit.policy.step import NO_RUNG, Step
from routeaudit.policy.tasks import Tasks
from routeaudit.words import capitalised, percent


class Ladder(Settings):
    share: Share = 1.0
    """The share of tasks that take this ladder."""
    steps: list[Step] = Field(min_length=1)

    def __str__(self) -> str:
        if len(self.steps) == 1:
            return f"use {self.steps[0]}"
        return "try " + "; if your check fails, try ".join(map(str, self.steps)) + "; then stop"


def as_rungs(ladders: Sequence[Sequence[Step]], steps: list[Step]) -> Ints:
    """As (ladder, rung): each rung's place in `steps`, and `NO_RUNG` after the last."""
    rungs = np.full((len(ladders), max(map(len, ladders))), NO_RUNG)
    for row, ladder in zip(rungs, ladders, strict=True):
        row[: len(ladder)] = [steps.index(step) for step in ladder]
    return rungs


@dataclass(frozen=True)
class LadderMix(LadderRule):
    """Each task draws one of a few ladders, whatever the task is."""

    ladders: Sequence[Ladder]

    @property
    def steps(self) -> list[Step]:
        return [*dict.fromkeys(step for ladder in self.ladders for step in ladder.steps)]

    @property
    def shares(self) -> list[float]:
        return [ladder.share for ladder in self.ladders]

    @property
    def needs(self) -> list[str]:
        return ["check"] if any(len(ladder.steps) > 1 for ladder in self.ladders) else []

    def rungs(self, tasks: Tasks) -> Ints:
        rungs = as_rungs([ladder.steps for ladder in self.ladders], self.steps)
        return np.broadcast_to(rungs[:, None], (len(rungs), len(tasks), rungs.shape[1]))

    def in_words(self) -> str:
        if len(self.ladders) == 1:
            return capitalised(f"{self.ladders[0]}.")
        by_share = sorted(self.ladders, key=lambda ladder: -ladder.share)
        return " ".join(f"On {percent(ladder.share, 0)} of tasks, {ladder}." for ladder in by_share)
