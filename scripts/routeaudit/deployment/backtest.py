"""The job that sets live figures beside those of the routing study."""

from math import hypot
from pathlib import Path

from routeaudit.errors import InputError, suggest
from routeaudit.files import Json, read_json, write_json
from routeaudit.results.estimate import Estimate


def compare_with_backtest(routing: Path, live: Path, strategy: str | None, backtest: Path) -> None:
    study, audit = read_json(routing), read_json(live)
    rows = {row["strategy"]: row for row in study["strategies"]}
    if strategy and rows and strategy not in rows:
        problem = f"the routing study has no strategy '{strategy}'"
        raise InputError("deployment_audit.strategy", problem, suggest(strategy, rows))
    name = strategy or study["verdict"]["strategy"] or study["if_verified"]["strategy"]
    reason = None
    if study["simulated"] != audit["simulated"]:
        reason = "only one of the two is simulated"
    elif not rows:
        reason = "the routing study has no outcomes yet"
    elif not name:
        reason = "it recommends no strategy, so name yours in deployment_audit.strategy"
    elif rows[name]["reason"]:
        reason = f"{name} has no score ({rows[name]['reason']})"
    about = {"strategy": name, "named": bool(strategy), "reason": reason}
    gaps = {} if reason else _gaps(rows[name], study, audit["live"])
    write_json(backtest, about | {"gaps": gaps, "simulated": audit["simulated"]})


def _gaps(row: Json, study: Json, live: Json) -> Json:
    in_dollars = study["cost_basis"] in ("billed", "estimated")
    cost = (
        Estimate(**row["cost"]).scaled(1 / study["tasks"])
        if in_dollars
        else Estimate.undefined("it has no costs")
    )
    expected = {"pass_rate": row["pass_rate"], "cost_per_task": cost, "attempts": row["attempts"]}
    return {
        name: {"live": live[name], "backtest": then, "gap": gap(live[name], then)}
        for name, then in expected.items()
    }


def gap(live: Json, backtest: Json) -> Estimate:
    """The difference of independent estimates, with their intervals combined (Newcombe, 1998)."""
    if live["value"] is None or backtest["value"] is None:
        return Estimate.undefined("one side is unknown")
    value, n = live["value"] - backtest["value"], min(live["n"], backtest["n"])
    if live["low"] is None or backtest["low"] is None:
        return Estimate.without_interval(value, n, "one side has no interval")
    down = hypot(live["value"] - live["low"], backtest["high"] - backtest["value"])
    up = hypot(live["high"] - live["value"], backtest["value"] - backtest["low"])
    return Estimate.of(value, value - down, value + up, n)
