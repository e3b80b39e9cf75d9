"""A free account's recent calls, which every job and study of a ledger counts against its limits.

A provider counts a call at some moment between its sending and its answer, so here it stays in a
window until that long after its answer. Windows slide, and so hold wherever a provider's begin.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from routeaudit.config.lanes import DAY, MINUTE, Limit, RateLimits
from routeaudit.ledger.budget import new_id
from routeaudit.ledger.lines import JsonLines, typed
from routeaudit.ledger.locks import holding
from routeaudit.ledger.store import Ledger
from routeaudit.llm.faults import LanePaused

WINDOWS: dict[str, float] = {
    "requests_per_minute": MINUTE,
    "tokens_per_minute": MINUTE,
    "requests_per_day": DAY,
    "tokens_per_day": DAY,
}


@dataclass(frozen=True)
class Use:
    call: str
    lane: str
    tokens: int
    until: float
    """The Unix time of its answer, or the latest that it can have."""


class Meter:
    """For one lane. Its caller holds the lane, so that none of the lane's calls is in flight."""

    def __init__(
        self, ledger: Ledger, provider: str, lane: str, own: RateLimits, shared: RateLimits
    ):
        self._ledger, self._lane, self._own, self._shared = ledger, lane, own, shared
        self._lines = JsonLines(ledger.meter(provider))
        self._calls: dict[str, Use] = {}

    def begin(self, tokens: int, timeout: float) -> str | None:
        """Count a call at its most, or return None where it must wait. Raises LanePaused."""
        with self._locked() as now:
            for call, entry in [*self._calls.items()]:
                if entry.lane == self._lane and entry.until > now:  # Its job was killed.
                    self._note(call, entry.tokens, now)
            answered = [entry for entry in self._calls.values() if entry.until <= now]
            for name, limit in self._broken(answered, tokens, now):
                if name.endswith("day"):
                    raise LanePaused(limit.describe(name))
            if any(self._broken([*self._calls.values()], tokens, now)):
                return None
            self._note(call := new_id(), tokens, now + timeout)
            return call

    def end(self, call: str, tokens: int) -> None:
        with self._locked() as now:
            self._note(call, tokens, now)

    def _broken(self, calls: list[Use], tokens: int, now: float) -> Iterator[tuple[str, Limit]]:
        """The limits that one more call would break."""
        own = [entry for entry in calls if entry.lane == self._lane]
        for limits, counted in (self._own, own), (self._shared, calls):
            for name, window in WINDOWS.items():
                if limit := limits.known.get(name):
                    sizes = [tokens, *(c.tokens for c in counted if c.until > now - window)]
                    if (sum(sizes) if name.startswith("tokens") else len(sizes)) > limit.value:
                        yield name, limit

    @contextmanager
    def _locked(self) -> Iterator[float]:
        with holding(self._ledger.lock(f"account-{self._lines.path.stem}")):
            self._catch_up()
            yield time.time()

    def _note(self, call: str, tokens: int, until: float) -> None:
        self._calls[call] = Use(call, self._lane, tokens, until)
        self._lines.append("use", asdict(self._calls[call]))

    def _catch_up(self) -> None:
        calls = self._calls | {line["call"]: typed(line, Use) for line in self._lines.unread()}
        oldest = time.time() - DAY
        self._calls = {call: entry for call, entry in calls.items() if entry.until > oldest}
