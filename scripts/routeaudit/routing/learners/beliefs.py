"""Fitting the beliefs of `adaptive`: its priors, each attempt alone, and attempts side by side."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.policy.beliefs import (
    AttemptModel,
    PriorModel,
    Priors,
    Scored,
    comparison_columns,
    comparison_features,
    comparison_weights,
    expit,
    measures_of,
)
from routeaudit.policy.predictors import Regression
from routeaudit.policy.signals import ANSWER
from routeaudit.policy.stored_array import StoredArray
from routeaudit.routing.evidence import Training
from routeaudit.routing.learners.shortlist import Shortlist
from routeaudit.routing.learners.text import left_out, regress, text_features

# An answer has an effect of its own if it recurs this often. The effect is shrunk as if this many
# more attempts had shown none.
RECURRING, SHRINKAGE, MOST_ANSWERS = 5, 50, 1000
COMPARED_TASKS = 8000
ALONE_PENALTY, COMPARED_PENALTY = 10, 3


def fit_priors(training: Training, shortlist: Shortlist) -> tuple[PriorModel, Priors]:
    """The model, and its predictions for the training tasks, none of which has seen its own."""
    lengths = measures_of(shortlist.signals)[:, 0]
    lengths = np.where(np.isnan(lengths), _known_mean(lengths)[:, None], lengths)
    cost = shortlist.cost / shortlist.cost.mean(axis=1, keepdims=True).clip(1e-300)
    outcomes = np.vstack([shortlist.quality, cost, lengths]).T
    if training.evidence.features.table["text"].has_nulls():
        means = StoredArray(outcomes.mean(axis=0, keepdims=True))
        alike = means.precise.repeat(len(outcomes), axis=0)
        return PriorModel(regression=Regression(coefficients=means)), Priors.of(alike)
    space, features = text_features(training)
    regression = regress(features, outcomes)
    predictions = left_out(regression, features, outcomes)
    return PriorModel(space=space, regression=regression), Priors.of(predictions)


def fit_attempts(shortlist: Shortlist, priors: Priors) -> tuple[AttemptModel, Scored]:
    """The model, and its scores for the training attempts, without each one's own grade."""
    models, answers = [*range(len(shortlist.steps))], shortlist.signals[:, ANSWER]
    measures = measures_of(shortlist.signals)
    centres = _known_mean(measures)
    scales = np.sqrt(_known_mean((measures - centres[..., None]) ** 2)).clip(1e-6)
    in_order = np.sort(answers, axis=0)
    once_a_task = in_order[np.diff(in_order, axis=0, prepend=-np.inf) > 0]
    hashes, tasks = np.unique(once_a_task, return_counts=True)
    commonest = np.argsort(-tasks, kind="stable")[: min((tasks >= RECURRING).sum(), MOST_ANSWERS)]
    unfitted = StoredArray([])
    model = AttemptModel(
        centres=StoredArray(centres),
        scales=StoredArray(scales),
        answers=np.sort(hashes[commonest]).astype(int).tolist(),
        answer_effects=unfitted,
        weights=unfitted,
    )
    features, places = model.features(models, shortlist.signals, priors), model.places(answers)
    weights, effects, alone = [], [], []
    for own, place, quality in zip(
        features.transpose(1, 2, 0), places, shortlist.quality, strict=True
    ):
        recurs = place < len(model.answers)
        residuals = (quality - expit(own @ _logistic(own, quality))) * recurs
        totals, counts = (
            np.bincount(place, v, len(model.answers) + 1) for v in (residuals, recurs)
        )
        effects.append(10 * totals / (counts + SHRINKAGE))
        without_itself = 10 * (totals[place] - residuals) / (counts[place] - recurs + SHRINKAGE)
        weights.append(_logistic(with_effect := np.column_stack([own, without_itself]), quality))
        alone.append(with_effect @ weights[-1])
    fitted = {"answer_effects": StoredArray(effects), "weights": StoredArray(weights)}
    return model.model_copy(update=fitted), Scored(models, answers, np.array(alone), features[0])


def fit_comparisons(scored: Scored, quality: Floats, size: int) -> Floats:
    """One model for any `size` attempts, from each task under a few sets of models."""
    models, tasks = quality.shape
    sets = [*combinations(range(models), size)]
    turns = min(-(-COMPARED_TASKS // tasks), len(sets))
    first = np.random.default_rng(0).permutation(tasks) % len(sets)
    designs, labels = [], []
    for number, tried in enumerate(sets):
        rows = np.flatnonzero((number - first) % len(sets) < turns)
        own = scored.by(tried)
        own = replace(own, answers=own.answers[:, rows], alone=own.alone[:, rows])
        design = np.zeros((comparison_weights(models), size, len(rows)))
        np.add.at(
            design, (comparison_columns(tried, models), np.arange(size)), comparison_features(own)
        )
        designs.append(design.reshape(len(design), -1))
        labels.append(quality[:, rows][[*tried]].ravel())
    return _logistic(np.hstack(designs).T, np.concatenate(labels), COMPARED_PENALTY * turns)


def _logistic(features: Floats, quality: Floats, penalty: float = ALONE_PENALTY) -> Floats:
    """Ridge-penalised. A score counts as part of a pass and part of a fail."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and seldom needed.

    used, weights = features.any(axis=0), np.zeros(features.shape[1])
    # A blank row of each class lets it fit a model that always passes.
    rows = np.vstack([features[:, used], np.zeros(used.sum())])
    shares = np.concatenate([quality, [1], 1 - quality, [1]])
    label, row = np.divmod(np.flatnonzero(shares), len(rows))
    model = LogisticRegression(
        C=1 / penalty, fit_intercept=False, solver="newton-cholesky", tol=1e-3
    )
    weights[used] = model.fit(rows[row], 1 - label, shares[shares != 0]).coef_[0]
    return weights


def _known_mean(values: Floats) -> Floats:
    """Over the last axis, and 0 where none is known."""
    return np.asarray(np.nansum(values, axis=-1) / (~np.isnan(values)).sum(axis=-1).clip(1))
