"""One task in a deployment: the calls to make, each chosen by how the earlier ones went."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from routeaudit.errors import InputError
from routeaudit.policy.attempt import Attempt, Result
from routeaudit.policy.rules import LadderRule, SignalRule
from routeaudit.policy.signals import History, of_attempt
from routeaudit.policy.step import NO_RUNG, Step
from routeaudit.policy.tasks import Tasks

Call = Callable[[], Any]
"""One of the user's functions, ready to run. The caller passes its result to `record`."""
log = logging.getLogger("routeaudit")


class Episode:
    def __init__(
        self,
        rule: LadderRule | SignalRule,
        task: str,
        known: Tasks,
        branch: int,
        attempt: Callable[[Step], Any],
    ) -> None:
        self._rule, self._task, self._known, self._branch = rule, task, known, branch
        self._attempt, self._outcome = attempt, object()
        self.steps: list[Step] = []
        self.attempts: list[Attempt] = []
        self.times: list[tuple[float, float]] = []
        """When each attempt began and ended, in Unix time."""
        self.kept: int | None = None

    @property
    def ladder(self) -> list[Step] | None:
        """All that it may try, where the task alone settles that."""
        if not isinstance(rule := self._rule, LadderRule):
            return None
        rungs = self._known.once("ladder", lambda: rule.rungs(self._known)[self._branch, 0])
        steps = rule.steps
        return [steps[rung] for rung in rungs if rung != NO_RUNG]

    def calls(self, frontier: Step | None, held_out: bool) -> Iterator[Call]:
        if frontier and held_out and (yield from self._buy(frontier)):
            return
        if isinstance(self._rule, SignalRule):
            yield from self._follow(self._rule)
        else:
            yield from self._climb(self.ladder or [])
        if self.kept is not None and not self.attempts[self.kept].error:
            return
        if frontier and frontier not in self.steps:
            yield from self._buy(frontier)
        answered = [place for place, attempt in enumerate(self.attempts) if not attempt.error]
        self.kept = max(answered, key=lambda p: (self.steps[p] == frontier, p), default=None)

    def record(self, outcome: object) -> None:
        """What the last call returned, or the exception that it raised."""
        if isinstance(outcome, InputError):  # A fault in the code, which no other model would mend.
            raise outcome
        self._outcome = outcome

    def result(self) -> Result:
        if self.kept is None:
            raise self.attempts[-1].error or AssertionError
        return Result(self.steps, self.attempts, self.kept)

    def _buy(self, step: Step) -> Generator[Call, None, bool]:
        # It stands as broken off until it ends, so that a cancelled task still logs it.
        self.steps.append(step)
        self.attempts.append(Attempt(error=InterruptedError()))
        self.times.append((start := time.time(), start))
        yield partial(self._attempt, step)
        self.times[-1], outcome = (start, time.time()), self._outcome
        if isinstance(outcome, Exception):
            log.warning("Task %.60r on %s raised %s.", self._task, step, type(outcome).__name__)
            outcome = Attempt(error=outcome)
        if not isinstance(outcome, Attempt):
            problem = f"the attempt gave a {type(outcome).__name__}"
            raise InputError(f"task '{self._task}'", problem, "Return an Attempt.")
        self.attempts[-1] = outcome
        if not outcome.error:
            self.kept = len(self.attempts) - 1
        return not outcome.error

    def _check(self) -> Generator[Call, None, bool]:
        """Of the last attempt. A check that raises, or gives None, accepts nothing."""
        if callable(check := self.attempts[-1].verified):
            yield check
            if isinstance(accepted := self._outcome, Exception | None):
                log.warning("The check of task %.60r gave %s.", self._task, type(accepted).__name__)
                accepted = False
            self.attempts[-1] = replace(self.attempts[-1], verified=accepted)  # type: ignore[arg-type]
        if self.attempts[-1].verified is None:
            remedy = "Return Attempt(verified=...), with whether your check accepts it."
            raise InputError(f"task '{self._task}'", "this policy needs a check", remedy)
        return bool(self.attempts[-1].verified)

    def _climb(self, ladder: list[Step]) -> Iterator[Call]:
        for step in ladder[:-1]:
            if (yield from self._buy(step)) and (yield from self._check()):
                return
        yield from self._buy(ladder[-1])
        self.kept = len(self.attempts) - 1

    def _follow(self, rule: SignalRule) -> Iterator[Call]:
        """To the rule, an attempt that failed is one with no answer."""
        history, first = History.empty(1, len(rule.named_signals)), len(self.attempts)
        while True:
            buy, keep = rule.decide(self._known, history, self._branch)
            if buy[0] == NO_RUNG:
                self.kept = first + int(keep[0])
                return
            if (yield from self._buy(rule.steps[buy[0]])):
                if "check" in rule.needs:
                    yield from self._check()
                _warn_of_missing(self.attempts[-1], rule.needs)
            signals = of_attempt(self.attempts[-1], rule.named_signals)
            history = history.then(np.array([0]), buy, signals[None])


_WARNED: set[str] = set()


def _warn_of_missing(attempt: Attempt, needs: list[str]) -> None:
    """Once. It is no error, since one may be missing now and then, as in the study."""
    given = vars(attempt) | attempt.signals
    for need in {*needs} - {"text", "check"} - _WARNED:
        if given.get(need) is None:
            _WARNED.add(need)
            log.warning("An attempt has no %s, which the policy needs to do as backtested.", need)
