"""What every call to a free lane passes: one at a time, within its limits, until one is billed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from routeaudit.config.lanes import Overlay, RateLimits
from routeaudit.config.registry import Offer
from routeaudit.files import digest
from routeaudit.ledger.budget import POLL_SECONDS, Budget
from routeaudit.ledger.lane_bills import BILLED_REMEDY, bill_of, record_bill
from routeaudit.ledger.locks import holding
from routeaudit.ledger.meter import Meter
from routeaudit.ledger.tape import TapedReply
from routeaudit.llm.endpoint import CONNECT_SECONDS, Unsent
from routeaudit.llm.faults import ContextFull, Halt, LanePaused


class LaneGate:
    """Threads may share one. A model that is no lane passes freely."""

    def __init__(self, overlay: Overlay, budget: Budget, timeout: float) -> None:
        self._overlay, self._budget, self._ledger = overlay, budget, budget.ledger
        self._timeout = timeout + CONNECT_SECONDS
        self._meters = {}
        for name, lane in overlay.lanes.items():
            provider = str(overlay.models[name].provider)
            shared = overlay.accounts.get(provider, RateLimits())
            self._meters[name] = Meter(self._ledger, provider, name, lane.limits, shared)

    @contextmanager
    def turn(self, offer: Offer, most: int) -> Iterator[Callable[[TapedReply], None]]:
        """Around one call of at most this many tokens. Its reply goes to the function given."""
        if not (meter := self._meters.get(offer.name)):
            yield lambda reply: None
            return
        if ceiling := self._overlay.too_small(offer.name, most):
            raise ContextFull(f"a request may take {most:,} tokens, and {ceiling}")
        used = most

        def observe(reply: TapedReply) -> None:
            nonlocal used
            if reply.charge.is_known:
                used = reply.charge.tokens
            if billed := reply.charge.billed:
                lane = self._overlay.lanes[offer.name]
                record_bill(self._ledger, offer, lane, reply.call, billed)
                self.check(offer)

        # With two calls in flight, a lane that starts to bill would bill both.
        with holding(self._ledger.lock(f"lane-{digest(offer.name)[:16]}")):
            call = self._wait(offer, meter, most)
            try:
                yield observe
            except Unsent:
                used = 0
                raise
            finally:
                meter.end(call, used)

    def check(self, offer: Offer) -> None:
        """Raises Halt or LanePaused, where this run may send the lane nothing more."""
        self._budget.check_halt()
        if bill := bill_of(self._ledger, offer):
            raise self._budget.halt(Halt(f"lane '{offer.name}'", bill, BILLED_REMEDY))
        if reason := self._budget.journal.pauses.get((self._budget.run, offer.name)):
            raise LanePaused(reason)

    def pause(self, offer: Offer, reason: str) -> None:
        """Where it is a lane, raises LanePaused, as every job of this run will from now on."""
        if offer.name in self._meters:
            self._budget.note("pause", model=offer.name, reason=reason)
            self.check(offer)

    def _wait(self, offer: Offer, meter: Meter, most: int) -> str:
        while True:
            self.check(offer)
            try:
                if call := meter.begin(most, self._timeout):
                    return call
            except LanePaused as spent:
                self.pause(offer, str(spent))
            time.sleep(POLL_SECONDS)
