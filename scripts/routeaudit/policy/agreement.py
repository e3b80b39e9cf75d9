"""A cascade that needs no check: it tries models in order until enough of their answers agree."""

from typing import Literal

import numpy as np
from pydantic import Field

from routeaudit.config.base import Settings
from routeaudit.policy.answers import LATEST, AnswerRules
from routeaudit.policy.ladder import Ladder, LadderMix
from routeaudit.policy.rules import Decision, SignalRule
from routeaudit.policy.signals import ANSWER, History
from routeaudit.policy.step import NO_RUNG, Step
from routeaudit.policy.tasks import Tasks


class AgreementLadder(Ladder):
    agree: int = Field(2, ge=2)
    """How many equal answers stop it. Otherwise the last is kept."""

    def __str__(self) -> str:
        if len(self.steps) <= self.agree:
            return f"use {self.steps[-1]}"
        models = ", then ".join(map(str, self.steps))
        return f"try {models}, until {self.agree} answers agree, or else keep the last"


class AgreementCascade(Settings, SignalRule):
    kind: Literal["agreement"] = "agreement"
    answers: AnswerRules = LATEST
    ladders: list[AgreementLadder] = Field(min_length=1)

    @property
    def steps(self) -> list[Step]:
        return LadderMix(self.ladders).steps

    @property
    def shares(self) -> list[float]:
        return LadderMix(self.ladders).shares

    @property
    def needs(self) -> list[str]:
        return ["answer"]

    def decide(self, tasks: Tasks, history: History, branch: int) -> Decision:
        ladder, answers = self.ladders[branch], history.signals[..., ANSWER]
        count, made = answers.shape
        agreed = (answers == answers[:, -1:]).sum(axis=1) >= ladder.agree
        following = self.steps.index(ladder.steps[made]) if made < len(ladder.steps) else NO_RUNG
        return Decision(np.where(agreed, NO_RUNG, following), np.full(count, made - 1))

    def in_words(self) -> str:
        return LadderMix(self.ladders).in_words()
