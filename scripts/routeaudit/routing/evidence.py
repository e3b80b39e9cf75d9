"""Loading the routing study's tables into a planner."""

from pathlib import Path

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.config.policy import Policy
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.errors import InputError
from routeaudit.routing.features import Features
from routeaudit.routing.matrix import build_matrix, costed
from routeaudit.routing.pool import form_pool
from routeaudit.routing.strategies import POLICY, Planner


def load_vectors(path: Path | None) -> Floats | None:
    """The embedding job leaves the array empty where a task has no text."""
    vectors = np.load(path) if path else np.empty(0)
    return vectors if vectors.size else None


def still_to_come(cells: pl.DataFrame, registry: Registry, settings: Routing) -> str | None:
    """What a study that is still being collected lacks, before anything can be scored."""
    if cells.is_empty():
        return "there are no outcomes yet"
    control = settings.control_model
    if control in registry.models and control not in cells["model"]:
        return f"{control}, the model to beat, has no outcomes yet"
    return None


def prepare(
    cells: pl.DataFrame,
    default_arms: dict[str, str],
    tasks: pl.DataFrame,
    vectors: Floats | None,
    registry: Registry,
    settings: Routing,
    seed: int,
) -> tuple[Planner, pl.DataFrame]:
    """The planner, and the cells on the cost basis that it uses."""
    if settings.cost == "estimated" and not cells["estimated_cost"].is_not_null().any():
        remedy = "Add token counts and registry prices, or an estimated_cost column."
        raise InputError("routing.cost", "there are no estimated costs", remedy)
    cells, basis = costed(cells, registry, settings.cost)
    default = (pl.col("arm") == pl.col("model").replace(default_arms)) & (pl.col("replicate") == 0)
    if cells.filter(default).drop_nulls("cost").is_empty():
        remedy = "Number replicates from 0, and check each default_arm in the registry."
        raise InputError("outcomes", "no cell is on a default arm and replicate 0", remedy)
    matrix, names = build_matrix(cells, basis, default_arms, registry)
    pool = form_pool(matrix, settings.control_model, seed)
    policies = {POLICY + path.stem: Policy.load(path) for path in settings.policies}
    return Planner(pool, Features.of(names, tasks, vectors, seed), settings, policies), cells
