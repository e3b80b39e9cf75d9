"""`strategies.csv`: the strategy table, flat."""

from collections.abc import Mapping

import polars as pl

from routeaudit.files import Json

_FIRST = (
    "strategy tasks pass_rate pass_rate_low pass_rate_high cost cost_low cost_high attempts "
    "break_even_false_accept"
)


def strategies_table(metrics: Json) -> pl.DataFrame:
    rows = [dict.fromkeys(_FIRST.split()) | _flat(row, metrics) for row in metrics["strategies"]]
    return pl.DataFrame(rows, None if rows else _FIRST.split(), infer_schema_length=None)


def _flat(row: Json, metrics: Json) -> Json:
    if row["reason"]:
        return row
    flat: Json = {"tasks": metrics["tasks"]}
    for name, value in row.items():
        if isinstance(value, Mapping):
            # A cost column is in dollars or blank. List prices give only `relative_cost`.
            shown = not (
                name in ("cost", "cache_aware_cost") and metrics["cost_basis"] == "list_price"
            )
            ends = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
            flat |= {column: value[end] if shown else None for column, end in ends.items()}
        elif name != "by_false_accept":
            flat[name] = value
    control = metrics["control"] if "embedder" in row["needs"] else None
    return flat | {
        "needs": " and ".join(row["needs"]) or "nothing",
        "assumes_perfect_verifier": "verifier" in row["needs"] and metrics["verifier"] == "unknown",
        "instrument": control and control["status"],
        "subset_note": metrics["subset_note"],
    }
