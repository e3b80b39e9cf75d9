"""The training tasks that vote on a new one, found by its text or by its difficulty."""

from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from routeaudit.arrays import Floats
from routeaudit.config.base import Settings
from routeaudit.config.routing import TFIDF
from routeaudit.errors import InputError
from routeaudit.policy.neighbours import Neighbours, Votes
from routeaudit.policy.stored_array import SparseArray, StoredArray
from routeaudit.policy.tasks import Strings, Tasks
from routeaudit.policy.text import rarity, unit_length


class TextIndex(Settings):
    embedder: str
    k: PositiveInt
    weights: StoredArray
    """For each dimension of the embedding."""
    vectors: StoredArray
    """Of the training tasks: weighted, and of unit length."""

    @classmethod
    def fit(cls, tasks: Tasks, embedder: str, k: int) -> Self:
        weights = rarity(vectors := tasks.vectors(embedder))
        stored = (SparseArray if embedder == TFIDF else StoredArray)(unit_length(vectors * weights))
        return cls(embedder=embedder, k=k, weights=StoredArray(weights), vectors=stored)

    def nearest(self, tasks: Tasks) -> Neighbours:
        def find() -> Neighbours:
            training = self.vectors.values.astype(float)

            def among(some: Tasks) -> Neighbours:
                weighted = unit_length(some.vectors(self.embedder) * self.weights.precise)
                return Neighbours.find(weighted, training, self.k)

            return Neighbours.joined(tasks.by_batch(self.embedder, among))

        return tasks.once(self, find)


class TextVoters(Settings):
    by: Literal["text"] = "text"
    index: TextIndex
    outcomes: StoredArray
    """As (training task, model). NaN is not measured."""

    def fits(self, models: int) -> bool:
        shape = self.index.vectors.shape
        return self.outcomes.shape == (shape[0], models) and shape[1:] == self.index.weights.shape

    def vote(self, tasks: Tasks) -> Votes:
        return self.index.nearest(tasks).vote(self.outcomes.values)


class DifficultyVoters(Settings):
    """The `k` training tasks nearest in level, and all that tie with the last of them."""

    by: Literal["difficulty"] = "difficulty"
    k: NonNegativeInt
    """With 0, only the task's own level votes."""
    scale: list[str]
    """The words for difficulty, easiest first. Empty where it is a number."""
    levels: list[float]
    binned: bool
    """Whether a level stands for all difficulties from it to the next."""
    tasks: list[int]
    """How many training tasks each level has."""
    passes: StoredArray
    """As (level, model)."""
    measured: StoredArray

    @classmethod
    def fit(cls, tasks: Tasks, outcomes: Floats, scale: list[str], k: int, most: int) -> Self:
        """More than `most` distinct difficulties are binned by quantile."""
        difficulty = as_numbers(tasks.difficulty, scale)
        levels = np.unique(difficulty)
        if binned := len(levels) > most:
            levels = np.unique(np.quantile(difficulty, np.arange(most) / most, method="lower"))
        level = np.searchsorted(levels, difficulty, side="right") - 1
        passes, measured = (
            StoredArray(np.transpose([np.bincount(level, column) for column in values.T]))
            for values in (np.nan_to_num(outcomes), ~np.isnan(outcomes))
        )
        return cls(
            k=k,
            scale=scale,
            levels=levels.tolist(),
            binned=binned,
            tasks=np.bincount(level).tolist(),
            passes=passes,
            measured=measured,
        )

    def fits(self, models: int) -> bool:
        shapes = {self.passes.values.shape, self.measured.values.shape, (len(self.tasks), models)}
        return shapes == {(len(self.levels), models)}

    def vote(self, tasks: Tasks) -> Votes:
        own, levels = as_numbers(tasks.difficulty, self.scale), np.array(self.levels)
        if self.binned:
            own = levels[(np.searchsorted(levels, own, side="right") - 1).clip(0)]
        distinct, which = np.unique(own, return_inverse=True)
        distance = abs(np.subtract.outer(distinct, levels))
        nearer = (distance[:, None, :] < distance[:, :, None]) @ np.array(self.tasks)
        voting = ((nearer < self.k) | (distance == 0)).astype(float)
        passes, voters = ((voting @ table.values)[which] for table in (self.passes, self.measured))
        return Votes(passes / voters.clip(1), voters)


def as_numbers(labels: Strings, scale: list[str]) -> Floats:
    def number(label: str) -> float:
        word = label.strip().lower()
        try:
            if np.isfinite(value := scale.index(word) if scale else float(word.replace(",", "."))):
                return value
        except ValueError:
            pass
        remedy = f"Give one of: {', '.join(scale)}." if scale else "Give a number."
        raise InputError("difficulty", f"'{label}' is not on the policy's scale", remedy)

    numbers = {label: number(label) for label in dict.fromkeys(labels)}
    return np.array([numbers[label] for label in labels], float)
