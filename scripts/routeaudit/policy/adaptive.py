"""A policy that stops, or buys the most useful next attempt, and keeps the most believed answer."""

from functools import cache, partial
from itertools import combinations
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from routeaudit.arrays import Floats, Ints
from routeaudit.config.base import Settings, Share
from routeaudit.policy.answers import AnswerRules
from routeaudit.policy.beliefs import AttemptModel, PriorModel, Priors, Scored, believe
from routeaudit.policy.rules import MISMATCHED, Decision, SignalRule
from routeaudit.policy.signals import History
from routeaudit.policy.step import NO_RUNG, Step
from routeaudit.policy.stored_array import StoredArray
from routeaudit.policy.tasks import Tasks
from routeaudit.words import listing

MOST_ATTEMPTS = 4


class State(NamedTuple):
    """Where tasks stand that have had attempts by the same models."""

    best: Ints
    """The most believed attempt."""
    features: Floats
    """As (feature, task): what the gain of another attempt is predicted from."""

    @classmethod
    def of(cls, scored: Scored | None, beliefs: Floats | None, priors: Priors) -> "State":
        models, tasks = priors.quality.shape
        ease, dearness = priors.quality.mean(axis=0), priors.cost.mean(axis=0)
        best, backers = np.zeros(tasks, int), np.zeros((models, tasks))
        top = rival = alone = np.zeros(tasks)
        if scored and beliefs is not None:
            best, top = beliefs.round(9).argmax(axis=0), beliefs.max(axis=0)
            same = scored.answers == scored.answers[best, np.arange(tasks)]
            same[best, np.arange(tasks)] = True
            backers[scored.models] = same
            rival, alone = (beliefs * ~same).max(axis=0), same.sum(axis=0) == 1
            dearer = dearness * np.exp(scored.surprise.mean(axis=0).clip(-2, 2))
        else:
            dearer = ease**2
        features = [
            *(top, top * (1 - top), rival, ease, ease * (1 - top), dearness, dearer),
            *((top - knot).clip(0) for knot in (0.5, 0.8, 0.9)),
            *(alone * value for value in (1, top, dearer, ease)),
            *backers,
            *(priors.quality - ease),
            np.ones(tasks),
        ]
        return cls(best, np.array(features, ease.dtype))


class AdaptiveRouter(Settings, SignalRule):
    kind: Literal["adaptive"] = "adaptive"
    models: list[Step]
    answers: AnswerRules | None = None
    """None where it was fitted without answers."""
    reads_length: bool
    signals: list[str] = []
    priors: PriorModel
    attempts: AttemptModel
    comparisons: StoredArray
    """The weights of the beliefs, by the number of attempts."""
    mix: list[Share]
    """The share of the tasks that draws each branch."""
    gains: StoredArray
    """As (branch, set of models bought, next model, feature): its quality, less its price."""

    @model_validator(mode="after")
    def _was_fitted_for_these(self) -> Self:
        models, measures = len(self.models), 1 + len(self.signals)
        shapes = self.gains.values.shape[:3:2], self.attempts.centres.values.shape
        if shapes != ((len(self.mix), models), (models, measures)):
            raise ValueError(MISMATCHED)
        return self

    @property
    def steps(self) -> list[Step]:
        return self.models

    @property
    def named_signals(self) -> list[str]:
        return self.signals

    @property
    def shares(self) -> list[float]:
        return self.mix

    @property
    def needs(self) -> list[str]:
        uses = {
            "text": self.priors.space,
            "answer": self.answers,
            "output_tokens": self.reads_length,
        }
        named = ["check" if name == "verified" else name for name in self.signals]
        return [*(need for need, used in uses.items() if used), *named]

    def decide(self, tasks: Tasks, history: History, branch: int) -> Decision:
        priors = tasks.once(self.priors, partial(self.priors.predict, tasks))
        order, bought = history.steps.argsort(axis=1), (1 << history.steps).sum(axis=1)
        buy, keep = np.full(len(bought), NO_RUNG), np.zeros(len(bought), int)
        for alike in np.unique(bought):
            at = np.flatnonzero(bought == alike)
            models = sorted(history.steps[at[0]].tolist())
            signals = history.signals[at[:, None], order[at]].transpose(1, 2, 0)
            state = self._state(models, signals, priors.of_tasks(history.rows[at]))
            if models:
                keep[at] = order[at, state.best]
            if (place := open_sets(len(self.models)).get(tuple(models))) is not None:
                buy[at] = next_model(self.gains.precise[branch, place] @ state.features, models)
        return Decision(buy, keep)

    def _state(self, models: list[int], signals: Floats, priors: Priors) -> State:
        if not models:
            return State.of(None, None, priors)
        scored = self.attempts.score(models, signals, priors)
        weights = self.comparisons.precise[len(models)]
        return State.of(scored, believe(scored, weights, len(self.models)), priors)

    def in_words(self) -> str:
        return (
            f"After each attempt, stop or buy the most useful next one among "
            f"{listing(map(str, self.models), 8)}, up to {min(MOST_ATTEMPTS, len(self.models))}. "
            "Keep the answer that is most believed."
        )


@cache
def open_sets(models: int) -> dict[tuple[int, ...], int]:
    """The sets of models after which another may be bought, smallest first, and their places."""
    sizes = range(min(MOST_ATTEMPTS, models))
    return {
        s: place for place, s in enumerate(s for k in sizes for s in combinations(range(models), k))
    }


def next_model(gains: Floats, bought: list[int]) -> Ints:
    """From gains by model. It stops where none is worth its price, but never before the first."""
    gains = gains.round(9)
    gains[bought] = -np.inf
    return np.where((gains.max(axis=0) > 0) | (not bought), gains.argmax(axis=0), NO_RUNG)
