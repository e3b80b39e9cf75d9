"""The log that `Policy.run` writes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from routeaudit.errors import InputError
from routeaudit.policy.live_log import FORMAT, OPENING, Route
from routeaudit.policy.tasks import fingerprint
from routeaudit.readers.formats import opened
from routeaudit.readers.reading import Reading
from routeaudit.results.backtested import Backtested
from routeaudit.results.deployment import LivePolicy
from routeaudit.words import count, dollars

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
    moment = pl.col("time").str.to_datetime("%+", time_zone="UTC", time_unit="us", strict=False)
    lines = lines.with_columns(moment.dt.replace_time_zone(None))
    rows = lines.drop_nulls(["model", "time"]).with_columns(
        pl.col("policy", "simulated").forward_fill().over("file"),
        run=(pl.col("attempt") == 0).cum_sum(),
    )
    if rows.drop_nulls("policy").is_empty():
        remedy = "Give the log as `run` wrote it, with a JSON object on each line."
        raise InputError(files[0], "this log has no attempt that can be read", remedy)
    start = pl.col("time").min().over("run")
    latest = rows.drop_nulls("policy").sort("time")["policy"][-1]
    own = rows.filter(policy=latest).with_columns(start=start)
    last = own.filter(pl.col("run") == pl.col("run").sort_by("start").last().over("task"))
    said = [f"Left out: {count(found.broken, 'broken line')}, as of a full disk."] * bool(
        found.broken
    )
    said += _left_out(rows, own, "under another policy than the latest")
    said += _left_out(own, last, "whose id was used again later", "Give each task its own id.")
    grades = as_logged(lines.drop_nulls("grade"), rows["task"])
    if strays := grades.join(rows, "task", "anti")["task"].n_unique():
        said.append(f"No `task` in the log matches {count(strays, 'grade')}.")
    grades = _of_the_last_run(grades, rows, last)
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


def as_logged(grades: pl.DataFrame, tasks: pl.Series) -> pl.DataFrame:
    """An id that may be a prompt is logged as its hash, so either side of a join may be one."""
    strays = grades["task"].filter(~grades["task"].is_in(tasks.implode()))
    if strays.is_empty():
        return grades
    known = {fingerprint(task): task for task in tasks.unique()} | {task: task for task in tasks}
    names = {name: known.get(name) or known.get(fingerprint(name), name) for name in strays}
    return grades.with_columns(pl.col("task").replace(names))


def _of_the_last_run(grades: pl.DataFrame, rows: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """A grade from before a task was run again is of another answer."""
    again = last.join(rows.join(last, "run", "anti"), "task", "semi")
    starts = again.select("task", "start").unique()
    fresh = grades.join(starts, "task", "left", maintain_order="left").filter(
        (pl.col("time") >= pl.col("start")).fill_null(True)
    )
    latest = fresh.sort("time", maintain_order=True).unique("task", keep="last")
    return latest.select("task", passed="grade")


def _left_out(rows: pl.DataFrame, kept: pl.DataFrame, which: str, *remedy: str) -> list[str]:
    if (others := rows.join(kept, "run", "anti")).is_empty():
        return []
    cost = f", which cost {dollars(float(others['cost'].sum()))}" * bool(others["cost"].count())
    tasks = count(others["run"].n_unique(), "task")
    return [" ".join([f"Left out: {tasks} {which}{cost}.", *remedy])]


def _batches(path: Path, found: _Found) -> Iterator[pl.DataFrame]:
    decode, opening = msgspec.json.Decoder(_Line, strict=False).decode, OPENING.encode()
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
