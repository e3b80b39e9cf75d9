"""Which bills are in doubt, in any table that has a row per attempt."""

import numpy as np
import polars as pl

from routeaudit.config.registry import Price, Registry
from routeaudit.stats.costs import PLAUSIBLE
from routeaudit.words import count, listing, percent

# A bill is in doubt under this share of what its tokens would cost with every one of them cached,
# which leaves room for a batch discount, or over this multiple of their list price.
UNDERBILLED, OVERBILLED = 0.4, 3
USUAL_CACHE_PRICE = 0.1
ESTIMATED = "Costs are estimates from token counts and list prices, not bills."
_COST, _LISTED = pl.col("cost"), pl.col("estimated_cost")


def with_estimates(cells: pl.DataFrame, registry: Registry) -> pl.DataFrame:
    """Estimate cost from tokens and list prices, where the source gives no estimate."""
    cache = (pl.col(name).fill_null(0) for name in ("cached_tokens", "written_tokens"))
    tokens = pl.col("input_tokens"), pl.col("output_tokens"), *cache
    counted = tokens[0] + tokens[1] > 0  # Some tables write 0 for what they didn't count.
    estimates = [
        pl.when(pl.col("model") == name, counted).then(model.price.of(*tokens))
        for name, model in registry.models.items()
        if model.price
    ]
    return cells.with_columns(estimated_cost=pl.coalesce("estimated_cost", *estimates))


def billed(cells: pl.DataFrame, registry: Registry, trusted: bool = False) -> pl.DataFrame:
    """Unless bills are `trusted`, one that is in doubt gets the `other_cost` that it may have had.

    That is infinite where nothing limits it. A free model's blank is $0.
    """
    cells = cells.with_columns(_COST.fill_null(pl.when(is_free(registry)).then(0.0)))
    other = pl.lit(None, pl.Float64) if trusted else _other_cost(registry)
    return cells.with_columns(other_cost=other)


def is_free(registry: Registry) -> pl.Expr:
    free = [name for name, m in registry.models.items() if m.price and not m.price.list_price]
    return pl.col("model").is_in(free)


def _other_cost(registry: Registry) -> pl.Expr:
    least = pl.coalesce(
        *(
            pl.when(pl.col("model") == name).then(_all_cached(model.price))
            for name, model in registry.models.items()
            if model.price
        ),
        _LISTED * USUAL_CACHE_PRICE,
    )
    far = (UNDERBILLED * least > _COST) | (OVERBILLED * _LISTED < _COST)
    # A model whose every bill is $0 is taken to be free, unless it has a price or used tokens.
    usual = _COST.filter(_COST > 0).quantile(PLAUSIBLE[1], "higher").over("model")
    priced = [name for name in registry.models if registry.price(name)]
    used = pl.sum_horizontal("input_tokens", "output_tokens") > 0
    usual = usual.fill_null(pl.when(pl.col("model").is_in(priced) | used).then(np.inf))
    unbilled = (_COST == 0) & ~is_free(registry)
    return pl.when(far & (_LISTED > 0)).then(_LISTED).when(unbilled).then(usual)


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
        if total := float(own["cost"].sum()):
            own = own.filter(pl.col("other_cost").is_finite())
            ratio = total / float(own["other_cost"].sum())
            size = f"{ratio:.1f} times" if ratio > 1 else f"{percent(ratio)} of"
            found[model] = (
                f"For {model}, {bills} came to {size} tokens × price, which caching can't explain."
            )
        else:
            found[model] = f"For {model}, which isn't free, {bills} came to exactly $0."
    return found


def never_billed(cells: pl.DataFrame, registry: Registry) -> list[str]:
    """The models that aren't priced as free, but whose every known bill is $0."""
    most = cells.filter(~is_free(registry)).group_by("model").agg(_COST.max())
    return most.filter(_COST == 0)["model"].sort().to_list()


def free_sentence(models: list[str]) -> str:
    return f"It takes {listing(models, 3)} to be free, as no attempt has a cost above $0."
