"""What each cell cost: on which basis, and between which limits where the record is in doubt."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.config.registry import Price, Registry
from routeaudit.results.routing import CostBasis
from routeaudit.stats.costs import PLAUSIBLE
from routeaudit.words import count, percent

# A bill is in doubt under this share of what its tokens would cost with every one of them cached,
# which leaves room for a batch discount, or over this multiple of their list price.
UNDERBILLED, OVERBILLED = 0.4, 3
USUAL_CACHE_PRICE = 0.1
_COST, _LISTED = pl.col("cost"), pl.col("estimated_cost")


def costed(
    cells: pl.DataFrame, registry: Registry, chosen: str | None
) -> tuple[pl.DataFrame, CostBasis]:
    """The cells with `cost` on one basis, which is never a mix of bills and estimates.

    Until the user has `chosen` a basis, a bill that is in doubt has an `other_cost`.
    """
    cells = cells.with_columns(other_cost=pl.lit(None, pl.Float64))
    if chosen != "estimated" and cells["cost"].is_not_null().any():
        free = pl.col("model").is_in([name for name in registry.models if is_free(name, registry)])
        cells = cells.with_columns(_COST.fill_null(pl.when(free).then(0.0)))
        return cells if chosen else _with_doubts(cells, registry, free), "billed"
    if cells["estimated_cost"].is_not_null().any():
        return cells.with_columns(cost=_LISTED), "estimated"
    prices = list_prices(cells["model"].unique().to_list(), registry)
    if prices and max(prices.values()) > 0:
        relative = pl.col("model").replace_strict(prices) / max(prices.values())
        return cells.with_columns(cost=relative), "list_price"
    return cells.with_columns(cost=0.0), "none"


def is_free(model: str, registry: Registry) -> bool:
    return bool((price := registry.price(model)) and not price.list_price)


def list_prices(models: list[str], registry: Registry) -> dict[str, float] | None:
    prices = {model: price.list_price for model in models if (price := registry.price(model))}
    return prices if len(prices) == len(models) else None


def _with_doubts(cells: pl.DataFrame, registry: Registry, free: pl.Expr) -> pl.DataFrame:
    least = pl.coalesce(
        *(
            pl.when(pl.col("model") == name).then(_all_cached(model.price))
            for name, model in registry.models.items()
            if model.price
        ),
        _LISTED * USUAL_CACHE_PRICE,
    )
    far = (UNDERBILLED * least > _COST) | (OVERBILLED * _LISTED < _COST)
    # A model whose every bill is $0 is taken to be free, unless it has a price.
    usual = _COST.filter(_COST > 0).quantile(PLAUSIBLE[1], "higher").over("model")
    priced = [name for name in registry.models if registry.price(name)]
    usual = usual.fill_null(pl.when(pl.col("model").is_in(priced)).then(np.inf))
    other = pl.when(far & (_LISTED > 0)).then(_LISTED).when((_COST == 0) & ~free).then(usual)
    return cells.with_columns(other_cost=other)


def _all_cached(price: Price) -> pl.Expr:
    cached = USUAL_CACHE_PRICE * price.input if price.cache_read is None else price.cache_read
    return (pl.col("input_tokens") * cached + pl.col("output_tokens") * price.output) / 1e6


def doubts(cells: pl.DataFrame) -> dict[str, str]:
    """By model: why some of its bills are in doubt."""
    found = {}
    for (model,), own in (
        cells.drop_nulls("other_cost").sort("model").group_by("model", maintain_order=True)
    ):
        bills = count(len(own), "bill")
        if billed := float(own["cost"].sum()):
            own = own.filter(pl.col("other_cost").is_finite())
            ratio = billed / float(own["other_cost"].sum())
            size = f"{ratio:.1f} times" if ratio > 1 else f"{percent(ratio)} of"
            found[model] = (
                f"For {model}, {bills} came to {size} tokens × price, which caching can't explain."
            )
        else:
            found[model] = f"For {model}, which isn't free, {bills} came to exactly $0."
    return found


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
        low, high = cost + np.fmin(doubt, 0), cost + np.fmax(doubt, 0)
        for column, known in enumerate(~np.isnan(cost.T)):
            for limits, tail, unknown in zip((low, high), PLAUSIBLE, (0, np.inf), strict=True):
                seen = limits[known, column]
                limits[~known, column] = (
                    np.quantile(seen, tail, method="nearest") if len(seen) else unknown
                )
        return cls(low, high)
