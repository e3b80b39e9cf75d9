"""The nearest-neighbour strategies: a way to find voters, crossed with a way to act on them."""

from collections.abc import Callable

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.policy import Policy
from routeaudit.policy.knn import KnnRouter
from routeaudit.policy.stored_array import StoredArray
from routeaudit.policy.voters import DifficultyVoters, TextIndex, TextVoters
from routeaudit.routing.evidence import Learner, Training
from routeaudit.routing.features import Unavailable

MAX_LEVELS, BANDS = 200, 5
# The vectors of this many numbers leave a policy file well under its limit.
MAX_STORED = 6 * 2**20

Voting = Callable[[Training, list[int]], TextVoters | DifficultyVoters]
"""Gives the voters on these models."""


def _indexed(training: Training) -> tuple[TextIndex, Floats]:
    """The index, and its tasks' outcomes."""
    features, settings = training.evidence.features, training.evidence.settings
    features.require("text")
    sample = training.at_most(MAX_STORED // features.tasks.dimensions(settings.embedder))
    return TextIndex.fit(sample.tasks, settings.embedder, settings.k), sample.matrix.passed


def by_text(training: Training, models: list[int]) -> TextVoters:
    index, passed = training.once(_indexed)
    return TextVoters(index=index, outcomes=StoredArray(passed[:, models]))


def by_cheapest_solver(training: Training, models: list[int]) -> TextVoters:
    """A neighbour votes for a model if that one or a cheaper one solved it."""
    index, passed = training.once(_indexed)
    solved_by_now = np.fmax.accumulate(passed[:, models].clip(0, 1), axis=1)
    return TextVoters(index=index, outcomes=StoredArray(solved_by_now))


def by_difficulty(training: Training, models: list[int], bands: bool = False) -> DifficultyVoters:
    scale = training.evidence.features.difficulty_scale
    k, levels = (0, BANDS) if bands else (training.evidence.settings.k, MAX_LEVELS)
    return DifficultyVoters.fit(training.tasks, training.matrix.passed[:, models], scale, k, levels)


def by_band(training: Training, models: list[int]) -> DifficultyVoters:
    return by_difficulty(training, models, bands=True)


def one_attempt(voting: Voting, threshold: float | None = None) -> Learner:
    def fit(training: Training) -> Policy:
        pool, settings = training.evidence.pool, training.evidence.settings
        router = KnnRouter(
            voters=voting(training, pool.scored),
            threshold=threshold or settings.threshold,
            ladders=[[step] for step in pool.lineup.models],
            fallback=pool.lineup.frontier,
        )
        return Policy(router=router)

    return fit


def then_session(voting: Voting) -> Learner:
    def fit(training: Training) -> Policy:
        pool, settings = training.evidence.pool, training.evidence.settings
        router = KnnRouter(
            voters=voting(training, pool.scored),
            threshold=settings.threshold,
            ladders=[pool.lineup.session(step, settings) for step in pool.lineup.models],
            fallback=pool.lineup.frontier,
        )
        return Policy(router=router)

    return fit


def within_task(training: Training) -> Policy:
    pool, settings = training.evidence.pool, training.evidence.settings
    voters = by_text(training, pool.below_frontier)
    if not pool.below_frontier:
        raise Unavailable("needs a model that is cheaper than the frontier")
    router = KnnRouter(
        voters=voters,
        threshold=settings.threshold,
        ladders=[[step] for step in pool.lineup.below_frontier],
        fallback=pool.lineup.frontier,
        tries=settings.max_tries,
    )
    return Policy(router=router)
