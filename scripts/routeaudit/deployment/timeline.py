"""The log period by period, and where it shifted."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from routeaudit.deployment.tasks import MEASURES, average, numbers
from routeaudit.results.deployment import Measure, ModelTimeline, Shift, Timeline
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.change_point import strongest_shift
from routeaudit.stats.noninferiority import holm

PERIODS = {
    "1s": "second",
    "10s": "10 seconds",
    "1m": "minute",
    "10m": "10 minutes",
    "1h": "hour",
    "6h": "6 hours",
    "1d": "day",
    "1w": "week",
    "1mo": "month",
    "1q": "quarter",
    "1y": "year",
}
FEWEST_PERIODS, MOST_PERIODS, ATTEMPTS_PER_PERIOD = 12, 100, 20
WATCHED: list[Measure] = ["pass_rate", "cost_per_task", "escalation_rate"]
WATCHED_MODELS = 5


def choose_period(times: pl.Series) -> str:
    """Enough periods to test for drift, then full ones, and no finer than the log's times."""
    seconds = times.dt.truncate("1s").unique()
    counts = {every: seconds.dt.truncate(every).n_unique() for every in PERIODS}
    usable = sorted(number for number in counts.values() if number <= MOST_PERIODS)
    enough = [number for number in usable if number >= FEWEST_PERIODS] or usable[-1:]
    best = max((n for n in enough if n * ATTEMPTS_PER_PERIOD <= len(times)), default=enough[0])
    fitting = [every for every, number in counts.items() if number == best]
    return "1d" if "1d" in fitting else fitting[-1]


def timeline(
    attempts: pl.DataFrame, tasks: pl.DataFrame, models: list[str], every: str
) -> Timeline:
    """Spend falls in the period of its attempt, and a task in that of its first attempt."""
    period = pl.col("time").dt.truncate(every)
    starts = attempts.select(period.unique().sort())
    used = attempts.group_by(period, "model").agg(spend=pl.col("cost").sum(), attempts=pl.len())
    means = tasks.group_by(period).agg(pl.mean(MEASURES[m]).alias(m) for m in WATCHED)

    def filled(table: pl.DataFrame) -> pl.DataFrame:
        return starts.join(table, on="time", how="left", maintain_order="left").drop("time")

    def of_model(model: str) -> ModelTimeline:
        own = filled(used.filter(model=model).drop("model")).fill_null(0)
        return ModelTimeline(spend=own["spend"].to_list(), attempts=own["attempts"].to_list())

    return Timeline(
        period=PERIODS[every],
        starts=[stamp(start) for start in starts["time"]],
        ends=[stamp(end) for end in starts["time"].dt.offset_by(every)],
        models={model: of_model(model) for model in models},
        means={measure: filled(means)[measure].to_list() for measure in WATCHED},
    )


def stamp(time: datetime) -> str:
    return time.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")


def drift(tasks: pl.DataFrame, every: str, bootstrap: Bootstrap, seed: int) -> list[Shift]:
    """Each measure's strongest step, with one 5% chance of a false alarm among them all."""
    tasks = tasks.with_columns(pl.col("time").dt.truncate(every))
    shifts = []
    for measure, model, values, column in _watched(tasks):
        periods = values.drop_nulls(column).group_by("time").agg(pl.mean(column), pl.len())
        starts, means, sizes = periods.sort("time")
        if len(starts) < FEWEST_PERIODS:
            continue
        variances = np.nanvar(numbers(values, column)) / sizes.to_numpy()
        cut, p_value = strongest_shift(means.to_numpy(), variances, seed)
        after = (tasks["time"] >= starts[cut]).to_numpy()
        shifts.append(
            Shift(
                measure=measure,
                model=model,
                since=stamp(starts[cut]),
                p=p_value,
                before=average(values, column, bootstrap, 1.0 - after),
                after=average(values, column, bootstrap, 1.0 * after),
                drifted=False,
            )
        )
    flags = holm(np.array([shift.p for shift in shifts]))
    return [replace(shift, drifted=bool(flag)) for shift, flag in zip(shifts, flags, strict=True)]


def _watched(tasks: pl.DataFrame) -> Iterator[tuple[Measure, str | None, pl.DataFrame, str]]:
    for measure in WATCHED:
        yield measure, None, tasks, MEASURES[measure]
    openings = tasks["first_model"].value_counts().sort("count", "first_model", descending=True)
    # The last model's share is what the others leave.
    for model in openings["first_model"][:-1][:WATCHED_MODELS]:
        opened = tasks.select("time", opened=pl.col("first_model") == model)
        yield "opening_share", model, opened, "opened"
