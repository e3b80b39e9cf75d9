"""How far to believe each attempt on a task: alone, and beside the others.

Arrays have the task as their last axis, which keeps the work on a few attempts fast.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from routeaudit.arrays import Floats, Ints
from routeaudit.config.base import Settings
from routeaudit.policy.predictors import Regression, TextSpace
from routeaudit.policy.signals import ANSWER, ANSWER_FORM, OUTPUT_TOKENS
from routeaudit.policy.stored_array import StoredArray
from routeaudit.policy.tasks import Tasks
from routeaudit.policy.text_router import LEAST_COST

_KNOTS = (-1, 0, 1)
# A pair of models gets its own weight only as far as the data insist: its feature is scaled down.
_PAIR_SCALE = 0.3


def expit(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


class Priors(NamedTuple):
    """What is expected before any attempt, each as (model, task)."""

    quality: Floats
    cost: Floats
    """As a share of the model's usual."""
    length: Floats
    """The logarithm of the reply's tokens."""

    @classmethod
    def of(cls, predictions: Floats) -> "Priors":
        quality, cost, length = np.split(np.ascontiguousarray(predictions.T), 3)
        return cls(quality, cost.clip(LEAST_COST), length)

    def of_tasks(self, rows: Ints) -> "Priors":
        return Priors(*(values[:, rows] for values in self))


class PriorModel(Settings):
    space: TextSpace | None = None
    """Without text, every task has the same priors."""
    regression: Regression

    def predict(self, tasks: Tasks) -> Priors:
        if self.space:
            return Priors.of(self.regression.predict(self.space, tasks))
        return Priors.of(self.regression.coefficients.precise.repeat(len(tasks), axis=0))


@dataclass(frozen=True)
class Scored:
    """Attempts by some models, each as (attempt, task)."""

    models: list[int]
    answers: Floats
    alone: Floats
    """The log odds that it is right, on its own signals."""
    surprise: Floats
    """How much longer its reply is than expected."""

    def by(self, places: Sequence[int]) -> "Scored":
        rows = [*places]
        models = [self.models[place] for place in rows]
        return Scored(models, self.answers[rows], self.alone[rows], self.surprise[rows])


class AttemptModel(Settings):
    """A logistic model for each LLM, of whether its attempt is right."""

    centres: StoredArray
    """As (model, measure), for the reply's length and each named signal."""
    scales: StoredArray
    answers: list[int]
    """The hashes of the answers that recur, in order. A model may be worse when it gives one."""
    answer_effects: StoredArray
    """As (model, answer), and last for any other answer."""
    weights: StoredArray
    """As (model, feature). The last feature is the answer's effect."""

    def score(self, models: list[int], signals: Floats, priors: Priors) -> Scored:
        """`signals` is (attempt, signal, task)."""
        answers, weights = signals[:, ANSWER], self.weights.precise[models]
        features = self.features(models, signals, priors)
        effects = np.take_along_axis(self.answer_effects.precise[models], self.places(answers), 1)
        alone = np.einsum("af,fat->at", weights[:, :-1], features) + weights[:, -1:] * effects
        return Scored(models, answers, alone, features[0])

    def places(self, answers: Floats) -> Ints:
        known = np.array([*self.answers, np.inf])
        places = np.searchsorted(known, answers).clip(max=len(self.answers))
        return np.where(known[places] == answers, places, len(self.answers))

    def features(self, models: list[int], signals: Floats, priors: Priors) -> Floats:
        """As (feature, attempt, task). The first is the surprise."""
        measures = measures_of(signals)
        surprise = np.nan_to_num(measures[:, 0] - priors.length[models])
        ease = np.broadcast_to(priors.quality.mean(axis=0), surprise.shape)
        centres, scales = (a.precise[models, :, None] for a in (self.centres, self.scales))
        standard = ((measures - centres) / scales).swapaxes(0, 1)
        known = np.nan_to_num(standard).clip(-5, 5)
        return np.array(
            [
                *(surprise, surprise**2, 2 * surprise * ease, np.ones(surprise.shape)),
                *(4 * priors.quality[models], 4 * ease, np.isnan(signals[:, ANSWER])),
                *signals[:, ANSWER_FORM].swapaxes(0, 1),
                *known,
                *np.isnan(standard),
                *(bend for knot in _KNOTS for bend in (known - knot).clip(0)),
            ]
        )


def measures_of(signals: Floats) -> Floats:
    """The reply's length, on a log scale, and the named signals."""
    length = np.log1p(signals[:, OUTPUT_TOKENS, None].clip(0))
    return np.concatenate([length, signals[:, OUTPUT_TOKENS + 1 :]], axis=1)


def believe(scored: Scored, weights: Floats, all_models: int) -> Floats:
    """Each attempt's chance of being right, given the others. `weights` are for so many."""
    if len(scored.models) == 1:
        return expit(scored.alone)
    own = weights[comparison_columns(tuple(scored.models), all_models)]
    return expit(np.einsum("fa,fat->at", own, comparison_features(scored)))


def comparison_features(scored: Scored) -> Floats:
    """As (feature, attempt, task): which of the others agree with it, and how good they look."""
    alone, answers, count = scored.alone, scored.answers, len(scored.models)
    chance, others = expit(alone), ~np.eye(count, dtype=bool)[..., None]
    # Each of these is (other attempt, attempt, task).
    equal = answers[:, None] == answers
    agrees, differs = equal & others, ~equal & others & ~np.isnan(answers)[:, None]
    support, seconded = (equal * chance[:, None]).sum(axis=0), agrees.any(axis=0)
    return np.array(
        [
            *(alone, alone * seconded, seconded, np.isnan(answers), ~differs.any(axis=0)),
            *((side * alone[:, None]).sum(axis=0) for side in (agrees, differs)),
            *((side * chance[:, None]).max(axis=0) for side in (agrees, differs)),
            (differs * support[:, None]).max(axis=0),
            np.ones(alone.shape),
            *agrees,
            *differs,
            *(_PAIR_SCALE * agrees),
        ],
        alone.dtype,
    )


_SHARED = 10


@cache
def comparison_columns(models: tuple[int, ...], all_models: int) -> Ints:
    """As (feature, attempt): which weight each feature has, where these models were bought."""
    own, other = np.meshgrid(models, models)
    pair = np.maximum(own, other) * all_models + np.minimum(own, other)
    by_model = [own[:1], all_models + other, 2 * all_models + other, 3 * all_models + pair]
    shared = np.arange(_SHARED)[:, None].repeat(len(models), axis=1)
    return np.vstack([shared, *(_SHARED + columns for columns in by_model)])


def comparison_weights(all_models: int) -> int:
    return _SHARED + all_models * (3 + all_models)
