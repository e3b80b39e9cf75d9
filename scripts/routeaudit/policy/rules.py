"""A policy's decisions. They work on arrays, so one task and a backtest run the same code."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from routeaudit.arrays import Ints
from routeaudit.policy.signals import History
from routeaudit.policy.step import Step
from routeaudit.policy.tasks import Tasks

MISMATCHED = "the router's parts don't fit together. Copy the file again, unedited."


class Rule(ABC):
    @property
    @abstractmethod
    def steps(self) -> Sequence[Step]:
        """All that it may buy."""

    @property
    def shares(self) -> list[float]:
        """The chance of each branch. Only a random mix has more than one."""
        return [1]

    @property
    @abstractmethod
    def needs(self) -> list[str]:
        """What a deployment must supply, of the task and then of each attempt."""

    @abstractmethod
    def in_words(self) -> str: ...


class LadderRule(Rule):
    """Knows from the task alone what it would try. Only a check can stop it sooner."""

    @abstractmethod
    def rungs(self, tasks: Tasks) -> Ints:
        """As (branch, task, rung): places in `steps`, and `NO_RUNG` after the last."""


class Decision(NamedTuple):
    buy: Ints
    """For each task, a place in `steps`, or `NO_RUNG` to stop."""
    keep: Ints
    """Which of its attempts to keep, if it stops."""


class SignalRule(Rule):
    """Decides after each attempt, from the signals of those that it has bought."""

    @property
    def named_signals(self) -> list[str]:
        return []

    @abstractmethod
    def decide(self, tasks: Tasks, history: History, branch: int) -> Decision: ...
