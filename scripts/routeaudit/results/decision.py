"""The one status that a script acts on."""

from dataclasses import dataclass, field

from routeaudit.results.backtested import Backtested
from routeaudit.results.verdict import Status


@dataclass(frozen=True, kw_only=True)
class GatedPolicy:
    strategy: str
    status: Status
    sentence: str
    saved: Backtested | None
    """The figures that it was saved with."""
    now: Backtested | None


@dataclass(frozen=True, kw_only=True)
class Decision:
    status: Status
    strategy: str | None
    sentence: str
    simulated: bool
    policies: list[GatedPolicy] = field(default_factory=list)
    """Those that the study names. Where there are any, the worst of them decides."""


@dataclass(frozen=True)
class Decided:
    """The part of a study's result that holds its decision."""

    decision: Decision
