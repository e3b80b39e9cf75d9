"""The log that `Policy.run` writes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from routeaudit.errors import InputError
from routeaudit.policy.live_log import FORMAT, OPENING, Route
from routeaudit.readers.formats import opened
from routeaudit.readers.reading import Reading
from routeaudit.results.backtested import Backtested
from routeaudit.results.deployment import LivePolicy
from routeaudit.words import count

# After one of these a call may have been billed. After any other error it never ran.
_BROKEN_OFF = "(?i)timeout|timedout|interrupt"
_BATCH = 50_000


class _Line(msgspec.Struct):
    routeaudit: int
    task: str
    grade: float | None = None
    time: str | None = None
    group: str | None = None
    route: Route | None = None
    probability: float | None = None
    attempt: int | None = None
    model: str | None = None
    kept: bool = False
    cost: float | None = None
    output_tokens: float | None = None
    error: str | None = None
    simulated: bool | None = None
    policy: str | None = None
    strategy: str | None = None
    frontier: str | None = None
    backtest: msgspec.Raw = msgspec.Raw(b"null")


_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(["task", "time", "group", "route", "model", "error", "policy"], pl.String),
    **dict.fromkeys(["grade", "probability", "cost", "output_tokens"], pl.Float64),
    **dict.fromkeys(["kept", "simulated"], pl.Boolean),
    "attempt": pl.Int64,
}


@dataclass
class _Found:
    openings: dict[str, _Line] = field(default_factory=dict)
    """For each policy, the first line of its last task."""
    broken: int = 0


def read_policy_log(files: list[Path]) -> Reading:
    """Of the policy that ran last. A task that was run again counts as of its last run."""
    found = _Found()
    lines = pl.concat(batch for path in files for batch in _batches(path, found))
    grades = lines.drop_nulls("grade").unique("task", keep="last").select("task", passed="grade")
    rows = lines.drop_nulls(["model", "time"]).with_columns(
        pl.col("time").str.to_datetime(time_zone="UTC", time_unit="us").dt.replace_time_zone(None),
        pl.col("policy", "simulated").forward_fill().over("file"),
        run=(pl.col("attempt") == 0).cum_sum(),
    )
    if rows.drop_nulls("policy").is_empty():
        raise InputError(files[0], "this log has no attempt", "Add the log that `run` wrote.")
    start = pl.col("time").min().over("run")
    latest = rows.drop_nulls("policy").sort("time")["policy"][-1]
    own = rows.filter(policy=latest).with_columns(start=start)
    last = own.filter(pl.col("run") == pl.col("run").sort_by("start").last().over("task"))
    warnings = {
        "are broken, as by a full disk": (found.broken, "line"),
        "ran under another policy than the latest": (
            rows["run"].n_unique() - own["run"].n_unique(),
            "task",
        ),
        "have the id of a later one, so give each its own": (
            own["run"].n_unique() - last["run"].n_unique(),
            "task",
        ),
    }
    said = [f"Left out: {count(*some)} that {why}." for why, some in warnings.items() if some[0]]
    if strays := len(grades.join(rows, "task", "anti")):
        said.append(f"No `task` in the log matches {count(strays, 'grade')}.")
    failed = pl.col("error").is_not_null() & pl.col("cost").is_null()
    idle = failed & ~pl.col("error").str.contains(_BROKEN_OFF)
    attempts = last.join(grades, "task", "left", maintain_order="left").with_columns(
        passed=pl.when("kept").then("passed"),
        never_ran=idle,
        cost=pl.when(idle).then(0.0).otherwise("cost"),
    )
    opening = found.openings[latest]
    backtest = msgspec.json.decode(opening.backtest)
    policy = LivePolicy(opening.strategy, opening.frontier, backtest and Backtested(**backtest))
    return Reading(attempts, said, policy=policy)


def _batches(path: Path, found: _Found) -> Iterator[pl.DataFrame]:
    decode, opening = msgspec.json.Decoder(_Line).decode, OPENING.encode()
    rows: list[list[object]] = []

    def batch() -> pl.DataFrame:
        table = pl.DataFrame(rows, _SCHEMA | {"row": pl.Int64}, orient="row")
        rows.clear()
        return table.with_columns(file=pl.lit(str(path)))

    with opened(path) as file:
        for number, text in enumerate(file, 1):
            start = max(text.rfind(opening), 0)
            found.broken += bool(text[:start].strip())
            try:
                line = decode(text[start:])
            except msgspec.DecodeError:
                found.broken += bool(text.strip())
                continue
            if line.routeaudit > FORMAT:
                problem = f"this has log format {line.routeaudit}"
                raise InputError(f"{path}, line {number}", problem, "Upgrade routeaudit.")
            if line.policy:
                found.openings[line.policy] = line
            rows.append([*(getattr(line, name) for name in _SCHEMA), number])
            if len(rows) == _BATCH:
                yield batch()
    yield batch()
