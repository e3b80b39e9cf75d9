"""The audit's results as flat tables."""

from collections.abc import Sequence
from dataclasses import astuple

import polars as pl

from routeaudit.results.deliberation import Experiment, SettingAudit
from routeaudit.tables.candidates import SETTING

_ESTIMATE = {"value": float, "low": float, "high": float, "n": int, "reason": str}


def _table(
    rows: Sequence[Sequence[object]], keys: list[str], rest: dict[str, type]
) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys([*SETTING, *keys], str) | rest, orient="row")


def audit_table(settings: list[SettingAudit]) -> pl.DataFrame:
    rows = [
        (s.actor, s.benchmark, name, *astuple(found), *s.bounds.get(name, (None, None)))
        for s in settings
        for name, found in s.metrics.items()
    ]
    return _table(rows, ["metric"], _ESTIMATE | {"undecided_low": float, "undecided_high": float})


def tier_table(settings: list[SettingAudit]) -> pl.DataFrame:
    rows = [
        (setting.actor, setting.benchmark, tier.tier, name, *astuple(found))
        for setting in settings
        for tier in setting.tiers
        for name, found in tier.metrics.items()
    ]
    return _table(rows, ["tier", "metric"], _ESTIMATE)


def map_table(settings: list[SettingAudit]) -> pl.DataFrame:
    rows = [
        (setting.actor, setting.benchmark, model, *knot)
        for setting in settings
        for model, knots in setting.maps.items()
        for knot in zip(knots.confidence, knots.accuracy, strict=True)
    ]
    return _table(rows, ["model"], {"confidence": float, "calibrated": float})


def arm_table(experiments: list[Experiment]) -> pl.DataFrame:
    rows = [
        (experiment.actor, experiment.benchmark, row.arm, name, *astuple(found))
        for experiment in experiments
        for row in experiment.rows
        for name, found in row.metrics.items()
    ]
    return _table(rows, ["arm", "metric"], _ESTIMATE)
