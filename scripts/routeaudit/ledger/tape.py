"""The raw replies behind one purchase, and the values that its prompts were built from."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

from routeaudit.config.registry import Api, Price
from routeaudit.documents import parsed
from routeaudit.files import Json
from routeaudit.ledger.journal import Call, Reservation
from routeaudit.ledger.lines import JsonLines, typed
from routeaudit.llm.charge import REFUSED, WORST_CASE, Charge, charge_for
from routeaudit.llm.dialects import DIALECTS
from routeaudit.usage import counts_reasoning_apart, usage_in

# Some providers count a few tokens of their own on top of a full reply.
LIMIT_SLACK = 16


@dataclass(frozen=True)
class TapedReply:
    request: str
    """The digest of what was asked."""
    call: str
    worst: float
    model: str
    provider: str
    price: Json
    local: bool
    context: int | None
    seconds: float
    status: int
    body: str
    api: Api = "chat"
    header_cost: float | None = None
    max_tokens: int | None = None

    @cached_property
    def charge(self) -> Charge:
        price = Price(**self.price)
        charge = charge_for(self.status, self.body, price, self.worst, self.header_cost)
        is_over = self.max_tokens and charge.output_tokens > self.max_tokens + LIMIT_SLACK
        if is_over or counts_reasoning_apart(usage_in(self.body)):
            return replace(charge, unbounded=True)
        return charge

    @cached_property
    def choice(self) -> Json | None:
        """None where it can't be used. Without token counts it has no known cost, so it can't."""
        metered = self.status < 300 and self.charge.has_tokens
        if not (metered and (choice := DIALECTS[self.api].choice(parsed(self.body)))):
            return None
        # No tokens, for no stated reason, is the provider's glitch and not the model's word.
        said = any(choice["message"].get(part) for part in ("content", "tool_calls"))
        stated = choice.get("finish_reason") in ("length", "content_filter")
        return choice if said or stated or self.charge.output_tokens else None


class Tape:
    """Each line is played once. Only the holder of the purchase's lock may add to it."""

    def __init__(self, path: Path) -> None:
        self._lines = JsonLines(path)
        self._unplayed: dict[str, deque[Json]] = defaultdict(deque)
        for entry in self._lines.unread():
            self._unplayed[entry["request"]].append(entry)

    def next_reply(self, request: str) -> TapedReply | None:
        waiting = self._unplayed[request]
        return typed(waiting.popleft(), TapedReply) if waiting else None

    def add_call(self, reservation: Reservation) -> None:
        """Before it is sent, so that it can be counted without the journal."""
        self._add("sent", {"request": ""} | vars(reservation))

    def withdraw(self, call: str) -> None:
        self._add("unsent", {"request": "", "call": call})

    def add_reply(self, reply: TapedReply) -> None:
        self._add("reply", {field.name: getattr(reply, field.name) for field in fields(reply)})

    def keep(self, name: str, value: Json) -> Json:
        if self._unplayed[name]:
            return dict(self._unplayed[name].popleft()["value"])
        self._add("value", {"request": name, "value": value})
        return value

    def _add(self, event: str, entry: Json) -> None:
        self._lines.append(event, entry)


def calls_on(path: Path) -> Iterator[Call]:
    """One that got no reply comes at its worst case."""
    reservations, charges = {}, {}
    for entry in JsonLines(path).unread():
        if entry["event"] in ("sent", "reply") and entry["call"] not in reservations:
            reservations[entry["call"]] = typed({"purchase": path.stem} | entry, Reservation)
        if entry["event"] == "reply":
            charges[entry["call"]] = typed(entry, TapedReply).charge
        elif entry["event"] == "unsent":
            charges[entry["call"]] = Charge(0.0, REFUSED)
    for call, reservation in reservations.items():
        yield Call(reservation, charges.get(call) or Charge(reservation.worst, WORST_CASE))


def replies_on(path: Path) -> dict[str, TapedReply]:
    """By call."""
    entries = (entry for entry in JsonLines(path).unread() if entry["event"] == "reply")
    return {entry["call"]: typed(entry, TapedReply) for entry in entries}
