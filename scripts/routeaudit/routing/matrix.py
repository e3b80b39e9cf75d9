"""The outcome table as arrays: a row per task, a column per arm of a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.config.registry import Price, Registry
from routeaudit.policy import Step
from routeaudit.results.routing import CostBasis
from routeaudit.routing.costs import list_prices
from routeaudit.tables.outcomes import CENSORED, DEFAULT_ARM, QUALITY

_EFFORTS = "none off nothink minimal low medium on think high xhigh max".split()


@dataclass(frozen=True)
class Matrix:
    """The first columns are the models' default arms, cheapest first. NaN is not measured."""

    models: list[str]
    arms: list[tuple[int, str]]
    """Each column's model and arm."""
    climbs: list[list[int]]
    """For each model, the columns of its arms above the default, least effort first."""
    prices: list[Price | None]
    cost_basis: CostBasis
    has_scores: bool
    """Whether quality runs from 0 to 1, and isn't just a pass or a fail."""
    result: Floats
    """Every quality, including those that `passed` leaves out for lack of a cost."""
    passed: Floats
    cost: Floats
    doubt: Floats
    """Where a bill is in doubt: how much more, or less, the cell may have cost."""
    censored: Bools
    verified: Floats
    probability: Floats
    input_tokens: Floats
    output_tokens: Floats
    calls: Floats
    seconds: Floats

    def __len__(self) -> int:
        return len(self.passed)

    @property
    def has_costs(self) -> bool:
        return self.cost_basis != "none"

    @property
    def in_dollars(self) -> bool:
        return self.cost_basis in ("billed", "estimated")

    @property
    def measured(self) -> Bools:
        return ~np.isnan(self.passed)

    @property
    def model_of(self) -> Ints:
        return np.array([model for model, _ in self.arms])

    @cached_property
    def has_checks(self) -> bool:
        """Whether the user's own check is on record for any cell."""
        return not np.isnan(self.verified).all()

    def step(self, column: int) -> Step:
        model, arm = self.arms[column]
        return Step(model=self.models[model], arm=None if arm == DEFAULT_ARM else arm)

    def column(self, step: Step) -> int | None:
        if step.model not in self.models:
            return None
        model = self.models.index(step.model)
        cell = model, step.arm or self.arms[model][1]
        return self.arms.index(cell) if cell in self.arms else None

    def rows(self, tasks: Bools | Ints) -> "Matrix":
        values = vars(self).items()
        taken: dict[str, Any] = {k: v[tasks] for k, v in values if isinstance(v, np.ndarray)}
        return replace(self, **taken)


def build_matrix(
    cells: pl.DataFrame, basis: CostBasis, default_arms: dict[str, str], registry: Registry
) -> tuple[Matrix, list[str]]:
    """The matrix of the canonical replicate, and its tasks. A cell needs a result and a cost."""
    cells = cells.filter(pl.col("replicate") == 0)
    names = sorted(cells["model"].unique())
    columns = [(model, default_arms[model]) for model in names]
    columns += sorted(set(cells.select("model", "arm").unique().iter_rows()) - set(columns))
    tasks = cells["task"].unique().sort()
    index = pl.DataFrame(columns, ["model", "arm"], orient="row").with_row_index("column")
    cells = cells.join(index, on=["model", "arm"])
    cells = cells.join(tasks.to_frame().with_row_index("row"), on="task")
    at = cells["row"].to_numpy(), cells["column"].to_numpy()

    def grid(values: pl.Expr) -> Floats:
        array = np.full((len(tasks), len(columns)), np.nan)
        array[at] = cells.select(values.cast(pl.Float64)).to_series().to_numpy()
        return array

    cost = grid(pl.col("cost"))
    listed = list_prices(names, registry)
    typical = _typical_cost(cost[:, : len(names)])
    by_price = np.lexsort([typical, np.array([*listed.values()]) if listed else typical])
    order = [*by_price, *range(len(names), len(columns))]
    models = [names[column] for column in by_price]
    arms = [(models.index(columns[c][0]), columns[c][1]) for c in order]
    cost = cost[:, order]
    result = grid(QUALITY)[:, order]
    numbers = "verified probability input_tokens output_tokens calls seconds".split()
    has_cost = pl.col("cost").is_not_null()
    failed = (QUALITY == 0) & has_cost
    matrix = Matrix(
        models=models,
        arms=arms,
        climbs=[_climb(model, name, arms, cost, registry) for model, name in enumerate(models)],
        prices=[registry.price(model) for model in models],
        cost_basis=basis,
        has_scores=bool(cells["score"].count()),
        result=result,
        passed=np.where(np.isnan(cost), np.nan, result),
        cost=cost,
        doubt=grid(pl.col("other_cost") - pl.col("cost"))[:, order],
        censored=grid(pl.col("stop_reason").is_in(CENSORED) & failed)[:, order] == 1,
        **{name: grid(pl.when(has_cost).then(name))[:, order] for name in numbers},
    )
    return matrix, tasks.to_list()


def _typical_cost(cost: Floats) -> Floats:
    """Mean cost on the tasks that all share, so that meeting only hard tasks isn't being dear."""
    known = ~np.isnan(cost)
    broad = known.mean(axis=0) >= 0.1
    shared = np.asarray(known[:, broad].all(axis=1))
    used = known & (shared[:, None] | ~broad) if shared.sum() >= min(10, len(cost)) else known
    total, counts = np.where(used, cost, 0).sum(axis=0), used.sum(axis=0)
    return np.where(counts > 0, total / counts.clip(1), np.inf)


def _climb(
    model: int, name: str, arms: list[tuple[int, str]], cost: Floats, registry: Registry
) -> list[int]:
    own = {arm: column for column, (owner, arm) in enumerate(arms) if owner == model}
    declared = [*registry.models[name].arms] if name in registry.models else []
    ranks = next((known for known in (declared, _EFFORTS) if set(own) <= set(known)), None)
    if ranks:
        ordered = [own[arm] for arm in ranks if arm in own]
    else:
        columns = [*own.values()]
        ordered = [columns[index] for index in _typical_cost(cost[:, columns]).argsort()]
    return ordered[ordered.index(model) + 1 :]
