"""The kill gate: match the baseline's quality, be no worse on anything, and better on one."""

from collections.abc import Mapping
from math import isnan

from routeaudit.results.gate import Burden, Criterion, Gate
from routeaudit.results.verdict import Status

TAIL = 0.05
"""The share of tasks that lie beyond the percentile of attempts that the gate compares."""
Burdens = Mapping[Burden, float]


def judge(quality: Status, burdens: Burdens, baseline: Burdens, tolerance: float) -> Gate:
    """A lower burden is better, and NaN is unknown."""
    criteria = {name: _compare(value, baseline[name], tolerance) for name, value in burdens.items()}
    results = {criterion.result for criterion in criteria.values()}
    if "worse" in results or results == {"level"}:
        return Gate(status="FAIL", criteria=criteria)
    incomplete = quality == "PASS" and "unknown" in results
    return Gate(status="UNTESTED" if incomplete else quality, criteria=criteria)


def _compare(value: float, baseline: float, tolerance: float) -> Criterion:
    if isnan(value + baseline):
        return Criterion(None, None, "unknown")
    gap, slack = value - baseline, tolerance * baseline + 1e-9
    return Criterion(
        value, baseline, "worse" if gap > slack else "better" if gap < -slack else "level"
    )
