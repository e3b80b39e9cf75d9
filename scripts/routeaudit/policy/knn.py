"""A router that gives a task to the cheapest model that passed enough tasks like it."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from routeaudit.arrays import Ints
from routeaudit.config.base import Settings, Share
from routeaudit.policy.ladder import as_rungs
from routeaudit.policy.rules import MISMATCHED, LadderRule
from routeaudit.policy.step import NO_RUNG, Step
from routeaudit.policy.tasks import Tasks
from routeaudit.policy.voters import DifficultyVoters, TextVoters
from routeaudit.words import percent


class KnnRouter(Settings, LadderRule):
    kind: Literal["knn"] = "knn"
    threshold: Share
    ladders: list[list[Step]]
    """For each model that is voted on, cheapest first: what a task does that opens on it."""
    fallback: Step
    """For a task on which no model reaches the threshold."""
    tries: PositiveInt | None = None
    """If set, a task tries up to this many models that reach the threshold, then the fallback."""
    voters: TextVoters | DifficultyVoters = Field(discriminator="by")

    @model_validator(mode="after")
    def _has_a_ladder_for_each_vote(self) -> Self:
        if not (all(self.ladders) and self.voters.fits(len(self.ladders))):
            raise ValueError(MISMATCHED)
        return self

    @property
    def steps(self) -> list[Step]:
        return [*dict.fromkeys([*(s for ladder in self.ladders for s in ladder), self.fallback])]

    @property
    def needs(self) -> list[str]:
        goes_on = any(self.tries or len(ladder) > 1 for ladder in self.ladders)
        return [self.voters.by, "check"] if goes_on else [self.voters.by]

    def rungs(self, tasks: Tasks) -> Ints:
        votes = self.voters.vote(tasks)
        options = as_rungs([*self.ladders, [self.fallback]], self.steps)
        if not self.tries:
            return options[None, votes.first_to_reach(self.threshold)]
        reached = votes.reach(self.threshold)
        tried = np.column_stack(
            [reached & (reached.cumsum(axis=1) <= self.tries), [1] * len(tasks)]
        )
        rungs = np.where(tried, options[:, 0], NO_RUNG)
        return np.take_along_axis(rungs, (rungs == NO_RUNG).argsort(axis=1, kind="stable"), 1)[None]

    def in_words(self) -> str:
        passed = (
            f"passed {percent(self.threshold, 0)} of the tasks with the nearest {self.voters.by}"
        )
        if self.tries:
            return (
                f"Try up to {self.tries} models that {passed}, cheapest first, and then "
                f"{self.fallback}, until your check accepts an attempt."
            )
        then = " If your check fails, go on to stronger ones." * ("check" in self.needs)
        return f"Use the cheapest model that {passed}, or else {self.fallback}.{then}"
