"""Settings of the deployment audit."""

from typing import Literal

from pydantic import Field

from routeaudit.config.base import Settings, Share
from routeaudit.config.source import Sources

DateOrder = Literal["dmy", "mdy", "ymd"]


class Judging(Settings):
    """The settings that the audit's statistics depend on."""

    control_model: str | None = None
    """The model that the router must match. Default: the one with the best estimated pass rate."""
    verified_at_random: bool = False
    """Whether chance alone decides what gets verified. If not, the rest may have gone any way."""
    cost: Literal["billed"] | None = None
    """`billed` takes the log's bills as they are. Default: no verdict rests on a doubtful one."""
    margin: float | None = Field(None, gt=0, lt=1)
    """How far under the control still matches it. Default: 0.05, or less near 0% and 100%."""
    alpha: float = Field(0.05, ge=1e-6, le=0.05)
    """The chance of a wrong PASS. Lower it when you add tasks to a study that was undecided."""
    gate_tolerance: Share = 0.05
    """How much worse than the control the kill gate lets a criterion be."""
    resamples: int = Field(2000, ge=100, le=20_000)
    """Bootstrap resamples."""


class DeploymentAudit(Judging):
    outcomes: Sources = []
    """Verified outcomes that the log lacks: a table of task, passed and, optionally, model."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/2026. Needed only where the log leaves it open."""
    strategy: str | None = None
    """The backtested strategy that is deployed. Default: the one that the backtest recommends."""

    @property
    def judging(self) -> Judging:
        return Judging(**self.model_dump(include=set(Judging.model_fields)))
