"""What each cell cost: on which basis, and between which limits where the record is in doubt."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.config.registry import Registry
from routeaudit.results.routing import CostBasis
from routeaudit.stats.cost_limits import cost_limits
from routeaudit.tables.bills import billed


def costed(
    cells: pl.DataFrame, registry: Registry, chosen: str | None
) -> tuple[pl.DataFrame, CostBasis]:
    """The cells with `cost` on one basis, which is never a mix of bills and estimates.

    Until the user has `chosen` a basis, a bill that is in doubt has an `other_cost`.
    """
    cells = cells.with_columns(other_cost=pl.lit(None, pl.Float64))
    if chosen != "estimated" and cells["cost"].is_not_null().any():
        return billed(cells, registry, trusted=bool(chosen)), "billed"
    if cells["estimated_cost"].is_not_null().any():
        return cells.with_columns(cost="estimated_cost"), "estimated"
    prices = list_prices(cells["model"].unique().to_list(), registry)
    if prices and max(prices.values()) > 0:
        relative = pl.col("model").replace_strict(prices) / max(prices.values())
        return cells.with_columns(cost=relative), "list_price"
    return cells.with_columns(cost=0.0), "none"


def list_prices(models: list[str], registry: Registry) -> dict[str, float] | None:
    prices = {model: price.list_price for model in models if (price := registry.price(model))}
    return prices if len(prices) == len(models) else None


@dataclass(frozen=True)
class CostLimits:
    """The least and the most that each cell may plausibly have cost."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, cost: Floats, doubt: Floats, basis: CostBasis) -> "CostLimits | None":
        """`doubt` is what a cell's other cost adds, or NaN. None where every cost is certain."""
        if basis == "list_price":  # How many tokens a model takes has no plausible limit.
            return cls(np.zeros(cost.shape), np.where(cost == 0, 0, np.inf))
        if not np.isnan(cost).any() and np.isnan(doubt).all():
            return None
        models = [cost_limits(*own) for own in zip(cost.T, doubt.T, strict=True)]
        return cls(*(np.column_stack(side) for side in zip(*models, strict=True)))
