"""The raw replies behind one purchase, and the values that its prompts were built from."""

from collections import defaultdict, deque
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from routeaudit.config.registry import Price
from routeaudit.files import Json
from routeaudit.ledger.lines import JsonLines, typed
from routeaudit.llm.charge import Charge, charge_for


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

    @cached_property
    def charge(self) -> Charge:
        return charge_for(self.status, self.body, Price(**self.price), self.worst)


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

    def add_reply(self, reply: TapedReply) -> None:
        self._add("reply", asdict(reply))

    def keep(self, name: str, value: Json) -> Json:
        if self._unplayed[name]:
            return dict(self._unplayed[name].popleft()["value"])
        self._add("value", {"request": name, "value": value})
        return value

    def _add(self, event: str, entry: Json) -> None:
        self._lines.append(event, entry)
        deque(self._lines.unread(), maxlen=0)


def replies_on(path: Path) -> dict[str, TapedReply]:
    """By call."""
    entries = (entry for entry in JsonLines(path).unread() if entry["event"] == "reply")
    return {entry["call"]: typed(entry, TapedReply) for entry in entries}
