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
    texts = [
        " ".join([group, *rng.choice(_TOPICS[level].split(), 5), *rng.choice(_FILLER.split(), 12)])
        for group, level in zip(groups, topic, strict=True)
    ]
    described = {"task": names, "text": texts, "group": groups, "judge_cost": 0.002}
    return outcomes, pl.DataFrame(described | {"difficulty": (judged + 1).astype(str)})
