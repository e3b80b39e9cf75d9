"""Bills and token counts that a table spreads over several columns, made whole."""

import re
from collections.abc import Mapping

import polars as pl

from routeaudit.readers.table import Table
from routeaudit.tables.columns import as_numbers, header_key, padded, schema
from routeaudit.tables.outcomes import AMOUNTS
from routeaudit.words import listing

_MONEY = re.compile(r"(?i)cost|spend|billed|charge|usd|\bfees?\b|_fees?\b")
_NO_BILL = re.compile(r"(?i)details|sav(ed|ing)|limit|budget|_per_")
_ANTHROPICS = re.compile(r"cache(read|creation|write)inputtoken")


def with_whole_amounts(rows: pl.DataFrame, headers: Mapping[str, str]) -> pl.DataFrame:
    """`headers` has the table's own for each column, which say how it counts the cache."""
    rows = rows.with_columns(padded(rows, schema(AMOUNTS)))
    cost, upstream, total = pl.col("cost"), pl.col("upstream_cost"), pl.col("total_tokens")
    given, output = pl.col("input_tokens"), pl.col("output_tokens")
    cache = pl.sum_horizontal("cached_tokens", "written_tokens")
    reasoning = pl.col("reasoning_tokens").fill_null(0)
    keys = {name: header_key(header) for name, header in headers.items()}

    def ever(evidence: pl.Expr) -> pl.Expr:
        return evidence.any().over("model")

    # Anthropic counts the cache beside the input, and Gemini the reasoning beside the output.
    is_anthropics = "inputtoken" in keys.get("input_tokens", "") and any(
        _ANTHROPICS.search(keys.get(name, "")) for name in ("cached_tokens", "written_tokens")
    )
    # Our own name promises that they are within it.
    may_be_apart = keys.get("cached_tokens") != "cachedtokens" or "time" in rows
    cache_is_apart = (
        (ever(cache > given) & may_be_apart)
        | ever((cache > 0) & (total == given + cache + output) & (cache != reasoning))
        | (is_anthropics & ~ever((cache > 0) & (total == given + output)))
        | ("uncached" in keys.get("input_tokens", ""))
    )
    whole = given + cache * cache_is_apart
    reasoning_is_apart = ever((reasoning > output) | (total == whole + output + reasoning))
    # A router that passed the provider's bill on gives it again as the upstream cost.
    is_split = (upstream > 0) & pl.col("is_byok").fill_null(upstream.ne_missing(cost))
    # Without input and output counts, nothing later can tell that this $0 is in doubt.
    is_unbilled = (cost == 0) & (total > 0) & given.is_null() & output.is_null()
    bill = pl.when(is_split).then(pl.sum_horizontal(cost, upstream))
    return rows.with_columns(
        input_tokens=whole,
        output_tokens=output + reasoning * reasoning_is_apart,
        cost=bill.when(is_unbilled).then(None).otherwise(cost),
    )


def unread_amounts(table: Table, rows: pl.DataFrame) -> list[str]:
    """Warnings, where the table shows more money or tokens than the `rows` count."""
    counted = pl.col("input_tokens") + pl.col("output_tokens")
    short = rows.filter(pl.col("cost").is_null(), pl.col("total_tokens") > counted)
    told = (
        f"`{table.found.get('total_tokens')}` is more than the input and the output, so a cost "
        "from those is too low. Add the rest to one of them."
    )
    return [told] * (len(short) > 0) + _unread_bills(table, rows["cost"])


def _unread_bills(table: Table, costs: pl.Series) -> list[str]:
    others = [name for name in table.fields if name not in table.found.values()]
    named = (name for name in others if _MONEY.search(name) and not _NO_BILL.search(name))
    sums = {name: as_numbers(table.values(name, "text")).clip(0).sum() for name in named}
    total = float(costs.sum())

    def is_again(amount: float) -> bool:
        return abs(amount - total) <= total / 1000

    unread = {name: float(own) for name, own in sums.items() if own and not is_again(float(own))}
    if not unread or is_again(sum(unread.values())):
        return []
    return [
        f"No cost is counted from {listing(f'`{name}`' for name in unread)}. If that was spent on "
        "the attempts, give the whole bill in one column, and name it as `cost`."
    ]
