"""Prices for the models whose outcomes have tokens, but no bill and no price in the registry."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock

from routeaudit.config.registry import Model, Price, Registry
from routeaudit.files import Json, plain, read_json, write_json
from routeaudit.tables.bills import is_free
from routeaudit.words import listing


@dataclass(frozen=True)
class Priced:
    registry: Registry
    warnings: list[str]
    choices: list[str]


def with_listed_prices(cells: pl.DataFrame, registry: Registry, record: Path | None) -> Priced:
    """`record` keeps each price as it was first looked up, whatever a newer table says."""
    counted = cells.filter(pl.col("input_tokens") + pl.col("output_tokens") > 0)
    counted = counted.filter(pl.col("estimated_cost").is_null())
    unbilled = set(counted.filter(pl.col("cost").fill_null(0) == 0, ~is_free(registry))["model"])
    # The billed models are looked up too, since an estimate is compared only with estimates.
    if not unbilled:
        return Priced(registry, [], [])
    unpriced = [name for name in counted["model"].unique().sort() if not registry.price(name)]
    kept = _on_record(unpriced, record) if record else _looked_up(unpriced)
    prices = {name: Price(**kept[name]) for name in unpriced if kept[name]}
    warnings, choices = [], []
    if unknown := sorted(unbilled.intersection(unpriced) - prices.keys()):
        warnings.append(
            f"No price is known for {listing(unknown, 8)}. Give it in the study's `registry:`, "
            "with zeros if it is free."
        )
    if prices:
        each = (f"{name} (${price.input:g}, ${price.output:g})" for name, price in prices.items())
        choices.append(f"List prices, per million tokens in and out: {listing(each, 12)}.")
    models = {
        n: registry.models.get(n, Model()).model_copy(update={"price": p})
        for n, p in prices.items()
    }
    return Priced(
        registry.model_copy(update={"models": registry.models | models}), warnings, choices
    )


def _on_record(models: list[str], record: Path) -> Json:
    if not models:
        return {}
    record.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(record.with_name(".lock")):  # Outcomes and a log are read side by side.
        kept: Json = read_json(record) if record.exists() else {}
        if new := [name for name in models if name not in kept]:
            write_json(record, kept := kept | _looked_up(new))
    return kept


def _looked_up(models: list[str]) -> Json:
    from routeaudit.readers.price_table import price_by_name  # Slow to import.

    return {name: plain(price_by_name(name)) for name in models}
