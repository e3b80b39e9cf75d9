"""Ladders under other checks than the study's own."""

from dataclasses import dataclass

from routeaudit.results.estimate import Estimate
from routeaudit.results.verdict import Status


@dataclass(frozen=True, kw_only=True)
class LadderForCheck:
    """The cheapest that passes at one rate of false accepts, or else the learned one."""

    false_accept: float
    strategy: str
    in_words: str
    status: Status
    pass_rate: Estimate
    cost: Estimate
    relative_cost: Estimate


@dataclass(frozen=True, kw_only=True)
class WhatIf:
    simulated: bool
    ladders: list[LadderForCheck]
    """From the best check to the worst. Empty where the check's results are on record."""
