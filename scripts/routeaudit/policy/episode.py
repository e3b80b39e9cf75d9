"""One task in a deployment: what to buy next, given the attempts so far."""

from dataclasses import replace

import numpy as np

from routeaudit.errors import InputError
from routeaudit.policy.attempt import Attempt, Result
from routeaudit.policy.rules import LadderRule, SignalRule
from routeaudit.policy.signals import History, of_attempt
from routeaudit.policy.step import NO_RUNG, Step
from routeaudit.policy.tasks import Tasks


class Episode:
    def __init__(self, rule: LadderRule | SignalRule, task: str, known: Tasks, branch: int) -> None:
        self._rule, self._task, self._known, self._branch = rule, task, known, branch
        self._places: list[int] = []
        self._attempts: list[Attempt] = []
        self._kept = 0

    def next_step(self) -> Step | None:
        """None means stop. Otherwise `record` the step's attempt before asking again."""
        rule = self._rule
        place = self._climb(rule) if isinstance(rule, LadderRule) else self._decide(rule)
        if place == NO_RUNG:
            return None
        self._places.append(place)
        return rule.steps[place]

    def record(self, attempt: Attempt) -> None:
        if not isinstance(attempt, Attempt):
            problem = f"the attempt gave a {type(attempt).__name__}"
            raise InputError(f"task '{self._task}'", problem, "Return an Attempt.")
        self._attempts.append(attempt)

    def result(self) -> Result:
        steps = self._rule.steps
        return Result([steps[place] for place in self._places], self._attempts, self._kept)

    def _climb(self, rule: LadderRule) -> int:
        ladder = self._known.once("ladder", lambda: rule.rungs(self._known)[self._branch, 0])
        made = len(self._attempts)
        self._kept = made - 1
        following = int(ladder[made]) if made < len(ladder) else NO_RUNG
        if not made or following == NO_RUNG:
            return following
        return NO_RUNG if self._check_the_last() else following

    def _check_the_last(self) -> bool:
        if callable((attempt := self._attempts[-1]).verified):
            self._attempts[-1] = attempt = replace(attempt, verified=attempt.verified())
        if attempt.verified is None:
            remedy = "Return Attempt(verified=...), with whether your check accepts it."
            raise InputError(f"task '{self._task}'", "this policy needs a check", remedy)
        return bool(attempt.verified)

    def _decide(self, rule: SignalRule) -> int:
        history = History.empty(1, len(rule.named_signals))
        if self._attempts:
            if "check" in rule.needs:
                self._check_the_last()
            signals = [of_attempt(attempt, rule.named_signals) for attempt in self._attempts]
            history = History(history.rows, np.array([self._places]), np.array([signals]))
        buy, keep = rule.decide(self._known, history, self._branch)
        self._kept = int(keep[0])
        return int(buy[0])
