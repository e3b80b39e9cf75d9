"""Settings of the escalation study."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from routeaudit.config.base import Settings

Alarming = Literal["high", "low"]


def _high_by_default(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(str, names), "high") if isinstance(names, list) else given


_Spelling = str | list[str] | dict[str, Alarming]
_Detectors = Annotated[
    dict[str, Alarming], BeforeValidator(_high_by_default, json_schema_input_type=_Spelling)
]


class Escalation(Settings):
    detectors: _Detectors = {}
    """Numeric columns of your table of steps, to test as detectors. High values raise the alarm,
    unless you say otherwise, as in `{risk: high, confidence: low}`."""
    false_alarm_rate: float = Field(0.05, gt=0, lt=1)
    """The share of passing runs that a detector may stop. Thresholds are set to meet it."""
    window: int = Field(10, ge=2, le=100)
    """Within how many steps a failure has to recur to count as repeated."""
    strong_model: str | None = None
    """The model that takes over on an alarm. Default: the one that passes most of those tasks."""
    permutations: int = Field(500, ge=100, le=10_000)
    """Shuffles of the grades behind the null. The learned detector is fitted again on each."""
    resamples: int = Field(2000, ge=100, le=100_000)
    """Bootstrap resamples."""
