"""`adaptive`: the gain of each next attempt, by backward induction over sets of models."""

from itertools import combinations

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.policy import Policy
from routeaudit.policy.adaptive import MOST_ATTEMPTS, AdaptiveRouter, State, open_sets
from routeaudit.policy.answers import LATEST
from routeaudit.policy.beliefs import Priors, Scored, believe, comparison_weights
from routeaudit.policy.signals import OUTPUT_TOKENS
from routeaudit.policy.stored_array import StoredArray
from routeaudit.routing.evidence import Training
from routeaudit.routing.features import NotGiven
from routeaudit.routing.learners.beliefs import fit_attempts, fit_comparisons, fit_priors
from routeaudit.routing.learners.shortlist import MOST_MODELS, Shortlist
from routeaudit.routing.learners.tuning import COST_WEIGHTS, POINTS, Family, mix_of, sample_of

# An attempt's reward is mostly the belief in it given every model's answer, which is far less
# noisy than its grade. The grade's share grows to this, and is half of it at so many tasks.
GRADED, HALF_GRADED = 0.35, 1000
# Ridge penalties on standardised features. Text says little about which model is the better.
PENALTY, PRIOR_PENALTY = 300, 10_000


def fit_adaptive(training: Training) -> list[Family]:
    matrix = training.evidence.pool.matrix
    if not (matrix.has_answers or matrix.signal_names):
        raise NotGiven("needs an `answer` column, or routing.signals")
    tasks = len((sample := sample_of(training)).rows)
    # Few tasks can't tell many models apart: five at 300 tasks, and seven from 1,000.
    shortlist = Shortlist.of(sample, int(np.clip(np.log2(tasks) - 2.5, 3, MOST_MODELS)))
    count = len(steps := shortlist.steps)
    prior_model, priors = fit_priors(training, shortlist)
    attempt_model, scored = fit_attempts(shortlist, priors)
    longest = min(MOST_ATTEMPTS, count)
    weights = np.zeros((count + 1, comparison_weights(count)))
    for size in {*range(2, longest + 1), count}:
        weights[size] = fit_comparisons(scored, shortlist.quality, size)
    graded = GRADED * tasks / (tasks + HALF_GRADED)
    reward = graded * shortlist.quality + (1 - graded) * believe(scored, weights[count], count)
    cost = shortlist.cost
    if matrix.paid_signals:
        frontier_cost = matrix.cost[sample.rows, training.evidence.pool.frontier].mean()
        cost = cost + matrix.check_cost[sample.rows][:, shortlist.columns].T / frontier_cost
    gains = _gains(scored, priors, weights, reward, cost)
    comparisons = StoredArray(weights[: longest + 1])
    reads_length = not np.isnan(shortlist.signals[:, OUTPUT_TOKENS]).all()

    def at(position: float) -> Policy:
        router = AdaptiveRouter(
            models=steps,
            answers=LATEST if matrix.has_answers else None,
            reads_length=reads_length,
            signals=matrix.signal_names,
            priors=prior_model,
            attempts=attempt_model,
            comparisons=comparisons,
            mix=[*mix_of(position).values()],
            gains=StoredArray(gains[[*mix_of(position)]]),
        )
        return Policy(router=router)

    return [at]


def _gains(scored: Scored, priors: Priors, weights: Floats, reward: Floats, cost: Floats) -> Floats:
    """As (position, set of models bought, next model, feature)."""
    models, tasks = reward.shape
    priors = Priors(*map(_single, priors))
    scored = Scored(scored.models, scored.answers, _single(scored.alone), _single(scored.surprise))
    weights, reward = _single(weights), _single(reward)
    prices = _single(COST_WEIGHTS[:, None] * cost[:, None])
    places = open_sets(models)
    gains = np.zeros((POINTS, len(places), models, len(State.of(None, None, priors).features)))
    # For each set, as (position, task): the reward that the best play from there ends with, less
    # the price of what it still buys.
    values: dict[tuple[int, ...], Floats] = {}
    for size in reversed(range(min(MOST_ATTEMPTS, models) + 1)):
        later, values = values, {}
        for tried in combinations(range(models), size):
            own = scored.by(tried) if tried else None
            state = State.of(own, believe(own, weights[size], models) if own else None, priors)
            stopping = (
                reward[np.take(tried, state.best), np.arange(tasks)] if tried else np.float32(0)
            )
            if tried not in places:
                values[tried] = np.asarray(stopping)
                continue
            rest = [model for model in range(models) if model not in tried]
            real = (
                np.array([later[tuple(sorted((*tried, m)))] - prices[m] for m in rest]) - stopping
            )
            fitted = _ridge(state.features, real.reshape(-1, tasks), models)
            gains[:, places[tried], rest] = fitted.reshape(len(rest), POINTS, -1).swapaxes(0, 1)
            expected = (fitted @ state.features).reshape(real.shape)
            best, gained = np.zeros((2, POINTS, tasks), np.float32)
            for hoped, got in zip(expected, real, strict=True):
                best, gained = np.maximum(best, hoped), np.where(hoped > best, got, gained)
            values[tried] = stopping + gained
    return gains


def _single(values: Floats) -> Floats:
    """Single precision halves the time, and is all that a policy file keeps."""
    return values.astype(np.float32)


def _ridge(features: Floats, targets: Floats, models: int) -> Floats:
    """As (target, feature). Written out, since it is solved a thousand times in a study."""
    means = features[:-1].mean(axis=1, keepdims=True)
    centred = features[:-1] - means
    gram = np.asarray(centred @ centred.T, float)
    penalties = np.repeat([PENALTY, PRIOR_PENALTY], [len(gram) - models, models])
    variances = (gram.diagonal() / features.shape[1]).clip(1e-6)
    slopes = np.linalg.solve(gram + np.diag(penalties * variances), centred @ targets.T).T
    return _single(np.hstack([slopes, targets.mean(axis=1, keepdims=True) - slopes @ means]))
