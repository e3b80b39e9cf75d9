"""`text_router`: predictors of each model's quality and cost, fitted on the tasks' text.

scikit-learn is imported where it is used: that takes a second, which a study without text saves.
"""

import warnings
from functools import partial

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.policy import Policy
from routeaudit.policy.predictors import Nearest, Regression, TextSpace
from routeaudit.policy.stored_array import StoredArray
from routeaudit.policy.text import rarity, unit_length
from routeaudit.policy.text_router import TextRouter
from routeaudit.routing.evidence import Training
from routeaudit.routing.learners.tuning import COST_WEIGHTS, Family, mix_of, sample_of

DIRECTIONS = 128
PENALTY = 30
# A neighbourhood has this many tasks for each square root of their number: 300 of 8,000. Gaps
# between models are small beside the noise of one task, so small ones do far worse.
NEIGHBOURS = 3.4


def _text_space(training: Training) -> TextSpace:
    training.evidence.features.require("text")
    from sklearn.utils.extmath import randomized_svd

    embedder, tasks = training.evidence.settings.embedder, sample_of(training).tasks
    weights = rarity(vectors := tasks.vectors(embedder))
    directions = min(DIRECTIONS, *vectors.shape)
    axes = randomized_svd(unit_length(vectors * weights), directions, n_iter=2, random_state=0)[2]
    return TextSpace(embedder=embedder, basis=StoredArray((axes * weights).T))


def text_features(training: Training) -> tuple[TextSpace, Floats]:
    """The space, and its features for the training sample. Those are too large to keep."""
    space = training.once(_text_space)
    return space, np.vstack(sample_of(training).tasks.by_batch(space.embedder, space.features))


def regress(features: Floats, outcomes: Floats) -> Regression:
    """The last feature is the constant."""
    from sklearn.linear_model import Ridge

    ridge = Ridge(PENALTY).fit(features[:, :-1], outcomes)
    return Regression(coefficients=StoredArray(np.vstack([ridge.coef_.T, ridge.intercept_])))


def left_out(regression: Regression, features: Floats, outcomes: Floats) -> Floats:
    """What the regression would predict for each of its own tasks, had it not seen that one."""
    centred = features[:, :-1] - features[:, :-1].mean(axis=0)
    gram = centred.T @ centred + PENALTY * np.eye(centred.shape[1])
    leverage = (centred @ np.linalg.inv(gram) * centred).sum(axis=1, keepdims=True) + 1 / len(
        centred
    )
    residuals = outcomes - features @ regression.coefficients.precise
    return np.asarray(outcomes - residuals / (1 - leverage))


def fit_text_routers(training: Training) -> list[Family]:
    """By neighbours, by clusters, by regression, and by the mean of the three."""
    space, features = text_features(training)
    pool, matrix = training.evidence.pool, sample_of(training).matrix
    models = sorted(pool.scored, key=matrix.models.__getitem__)
    usual = matrix.cost[:, models].mean(axis=0)
    outcomes = np.hstack([matrix.passed[:, models], matrix.cost[:, models] / usual.clip(1e-300)])
    points, k = features[:, :-2], round(NEIGHBOURS * len(features) ** 0.5)
    neighbours = Nearest(
        by="neighbours", k=k, points=StoredArray(points), outcomes=StoredArray(outcomes)
    )
    each: list[Nearest | Regression] = [
        neighbours,
        _clusters(points, outcomes, k),
        regress(features, outcomes),
    ]
    shares = (usual / matrix.cost[:, pool.frontier].mean()).round(9).tolist()
    steps = [matrix.step(model) for model in models]

    def at(predictors: list[Nearest | Regression], position: float) -> Policy:
        router = TextRouter(
            models=steps,
            usual_costs=shares,
            mix=[*mix_of(position).values()],
            cost_weights=COST_WEIGHTS[[*mix_of(position)]].round(6).tolist(),
            space=space,
            predictors=predictors,
        )
        return Policy(router=router)

    return [partial(at, predictors) for predictors in (*([one] for one in each), each)]


def _clusters(points: Floats, outcomes: Floats, size: int) -> Nearest:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Repeated texts.
        search = KMeans(max(len(points) // size, 1), n_init=1, max_iter=20, random_state=0)
        cluster = search.fit_predict(points)
    members = [cluster == number for number in np.unique(cluster)]
    centres, means = (
        np.array([v[own].mean(axis=0) for own in members]) for v in (points, outcomes)
    )
    return Nearest(
        by="clusters", k=1, points=StoredArray(unit_length(centres)), outcomes=StoredArray(means)
    )
