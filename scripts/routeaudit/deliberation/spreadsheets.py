"""The audit's results as flat tables."""

from collections.abc import Mapping

import polars as pl

from routeaudit.files import Json
from routeaudit.tables.candidates import SETTING

_ESTIMATE = {"value": float, "low": float, "high": float, "n": int, "reason": str}


def _table(rows: list[Json], keys: list[str], rest: dict[str, type]) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys([*SETTING, *keys], str) | rest)


def _named(setting: Json) -> Json:
    return {key: setting[key] for key in SETTING}


def audit_table(settings: list[Json]) -> pl.DataFrame:
    ends = ["undecided_low", "undecided_high"]
    rows = [
        _named(s)
        | {"metric": name}
        | {**found}
        | dict(zip(ends, s["bounds"].get(name, []), strict=False))
        for s in settings
        for name, found in s["metrics"].items()
    ]
    return _table(rows, ["metric"], _ESTIMATE | dict.fromkeys(ends, float))


def tier_table(settings: list[Json]) -> pl.DataFrame:
    rows = [
        _named(setting) | {"tier": tier["tier"], "metric": name} | found
        for setting in settings
        for tier in setting["tiers"]
        for name, found in tier["metrics"].items()
    ]
    return _table(rows, ["tier", "metric"], _ESTIMATE)


def map_table(settings: list[Json]) -> pl.DataFrame:
    rows = [
        _named(setting) | {"model": model, "confidence": stated, "calibrated": calibrated}
        for setting in settings
        for model, knots in setting["maps"].items()
        for stated, calibrated in zip(knots["confidence"], knots["accuracy"], strict=True)
    ]
    return _table(rows, ["model"], {"confidence": float, "calibrated": float})


def arm_table(experiments: list[Json]) -> pl.DataFrame:
    rows = [
        _named(experiment) | {"arm": row["arm"], "metric": name} | {**found}
        for experiment in experiments
        for row in experiment["rows"]
        for name, found in row.items()
        if isinstance(found, Mapping)
    ]
    return _table(rows, ["arm", "metric"], _ESTIMATE)
