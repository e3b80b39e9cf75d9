"""`strategies.csv`: the strategy table, flat."""

import polars as pl

from routeaudit.results.estimate import Estimate
from routeaudit.results.routing import RoutingResult, StrategyRow, UnscoredRow

_FIRST = (
    "strategy tasks pass_rate pass_rate_low pass_rate_high cost cost_low cost_high attempts "
    "break_even_false_accept status"
)


def strategies_table(result: RoutingResult | None) -> pl.DataFrame:
    if not result:
        return pl.DataFrame(schema=_FIRST.split())
    rows = [dict.fromkeys(_FIRST.split()) | _flat(row, result) for row in result.strategies]
    return pl.DataFrame(rows, infer_schema_length=None)


def _flat(row: StrategyRow | UnscoredRow, result: RoutingResult) -> dict[str, object]:
    assessment = result.assessments.get(row.strategy)
    flat: dict[str, object] = {"status": assessment and assessment.status, "reason": row.reason}
    if isinstance(row, UnscoredRow):
        return flat | {"strategy": row.strategy}
    for name, value in vars(row).items():
        if isinstance(value, Estimate):
            # A cost column is in dollars or blank. List prices give only `relative_cost`.
            hidden = name in ("cost", "cache_aware_cost") and result.cost_basis == "list_price"
            flat |= dict.fromkeys(value.columns(name)) if hidden else value.columns(name)
        elif value is not None and name != "by_false_accept":
            flat[name] = value
    control = result.control if "embedder" in row.needs else None
    return flat | {
        "tasks": result.tasks,
        "needs": " and ".join(row.needs) or "nothing",
        "assumes_perfect_verifier": "verifier" in row.needs and result.verifier == "unknown",
        "instrument": control and control.status,
        "subset_note": result.subset_note,
    }
