"""Simulated outcomes. A model passes a task with a probability set by skill less difficulty."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Each model's skill, and its mean cost per task in USD.
MODELS = {
    "sim-nano": (-0.6, 0.01),
    "sim-mini": (0.5, 0.03),
    "sim-medium": (0.9, 0.15),
    "sim-overpriced": (0.7, 0.45),
    "sim-large": (1.9, 0.70),
}
DIFFICULTY_SPREAD = 1.6
COST_SPREAD = 0.5
REPOSITORIES = ["atlas", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron"]
_TOPICS = [
    "typo docstring rename wording spelling label",
    "default option flag argument warning message",
    "parser encoding format locale escape unicode",
    "cache index migration schema query rollback",
    "deadlock race scheduler thread leak corruption",
]
_FILLER = "the a in when after with fails breaks returns module function test call value expected"
# The chance that a task is a chore: in general, and where sim-large passes and sim-mini fails.
# The two then pass about as many chores, which a router can learn.
_CHORES = 0.45, 0.1
# An answer names the line at fault. A wrong one is among these, and the first is the most tempting.
_WRONG_LINES = [0.4, 0.25, 0.15, 0.1, 0.1]


def pass_probability(difficulty: NDArray[np.float64]) -> NDArray[np.float64]:
    skill = np.array([skill for skill, _ in MODELS.values()])
    return np.asarray(1 / (1 + np.exp(DIFFICULTY_SPREAD * difficulty[:, None] - skill)))


def draw(tasks: int, rng: np.random.Generator) -> tuple[NDArray[np.float64], ...]:
    """Each task's difficulty, then passes and costs by task and model. Harder costs more."""
    difficulty = rng.standard_normal(tasks)
    passed = rng.random((tasks, len(MODELS))) < pass_probability(difficulty)
    noise = 0.6 * difficulty[:, None] + 0.8 * rng.standard_normal(passed.shape)
    mean_cost = np.array([cost for _, cost in MODELS.values()])
    cost = mean_cost * np.exp(COST_SPREAD * noise - COST_SPREAD**2 / 2)
    return difficulty, passed.astype(float), cost


def simulate(seed: int, size: int = 600) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The outcomes, and the tasks."""
    rng = np.random.default_rng(seed)
    difficulty, passed, cost = draw(size, rng)
    groups = rng.choice(REPOSITORIES, size)
    names = [f"{group}-{number:04d}" for number, group in enumerate(groups)]
    outcomes = pl.DataFrame(
        {
            "task": np.repeat(names, len(MODELS)),
            "model": np.tile(list(MODELS), size),
            "passed": passed.ravel() == 1,
            "cost": cost.ravel().round(6),
            "simulated": True,
            "file": "the simulator",
        }
    )

    # The text and the judge each see the difficulty through noise of their own.
    topic, judged = np.digitize(difficulty + rng.normal(0, 0.6, (2, size)), [-1, -0.3, 0.3, 1])
    topics, filler = np.array([words.split() for words in _TOPICS]), np.array(_FILLER.split())
    words = [[*rng.choice(topics[level], 5), *rng.choice(filler, 12)] for level in topic]
    segments = _segments(passed, rng)
    texts = [" ".join([g, s, *w]) for g, s, w in zip(groups, segments, words, strict=True)]
    described = {"task": names, "text": texts, "group": groups, "segment": segments}
    described |= {"judge_cost": 0.002, "difficulty": (judged + 1).astype(str)}
    return outcomes.with_columns(answer=_answers(passed, rng)), pl.DataFrame(described)


def _segments(passed: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.str_]:
    by_model = dict(zip(MODELS, passed.T, strict=True))
    chance = np.take(_CHORES, by_model["sim-large"] > by_model["sim-mini"])
    others = rng.choice(["bug", "feature"], len(passed))
    return np.where(rng.random(len(passed)) < chance, "chore", others)


def _answers(passed: NDArray[np.float64], rng: np.random.Generator) -> pl.Series:
    """Right answers always agree, and two wrong ones about a quarter of the time."""
    miss = 1 + rng.choice(len(_WRONG_LINES), passed.shape, p=_WRONG_LINES)
    lines = rng.integers(1, 500, (len(passed), 1)) + miss * (passed == 0)
    return pl.Series(lines.ravel()).cast(pl.String)
