"""A study's journal of money, and the state that follows from it. Reading it takes no lock.

A call is reserved at its worst case before it is sent, and charged once its cost is known.
One that is never charged stays at its worst case, since the provider may have billed it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from routeaudit.files import Json
from routeaudit.ledger.lines import JsonLines, typed
from routeaudit.llm.charge import WORST_CASE, Charge


@dataclass(frozen=True)
class Forecast:
    cost: float
    measured: bool
    """Whether the cost comes from finished cells, and not from a guess."""


@dataclass(frozen=True, kw_only=True)
class CallDetails:
    """What a call is for, and whom it goes to."""

    purchase: str
    kind: str = ""
    task: str | None = None
    model: str
    provider: str
    price: Json = field(default_factory=dict)
    simulated: bool = False


@dataclass(frozen=True, kw_only=True)
class Reservation(CallDetails):
    call: str
    worst: float
    time: str
    worker: str = ""
    study: str | None = None
    recovered: bool = False
    """Whether it was entered again, after the journal had lost it."""


class Call(NamedTuple):
    reservation: Reservation
    charge: Charge


@dataclass
class Hold:
    """A task that is under way."""

    task: str
    worker: str
    amount: float
    """What it is still expected to cost."""
    charged: float = 0
    """What its calls are known to have cost so far."""


@dataclass(frozen=True)
class Fault:
    reason: str
    kind: str | None = None


class Journal:
    def __init__(self, path: Path) -> None:
        self.lines = JsonLines(path, is_copy=True)
        self.charged = 0.0
        self.open: dict[str, Reservation] = {}
        """The reservations that have no charge yet, by call."""
        self.holds: dict[str, Hold] = {}
        """The tasks that were begun and not left."""
        self.ended: dict[str, bool] = {}
        """For each task that was begun, whether any run has reached its end."""
        self.cell_costs: dict[tuple[str, str | None], list[float]] = defaultdict(list)
        """What finished cells have cost, by model and arm."""
        self.faults: dict[str, Fault] = {}
        """Each purchase's latest fault."""
        self.unsound: set[str] = set()
        """The tasks whose tests failed the known fix, or passed without it."""
        self.streaks: dict[str, Counter[str]] = defaultdict(Counter)
        """For each run, its faults since a cell last finished, by reason."""
        self.halts: dict[str, list[str]] = {}
        self.budget_stops: dict[str, float] = {}
        """The runs that met their cap, and that cap."""
        self.cap_needed = 0.0
        """The cap that the step refused last would have fitted."""
        self.pauses: dict[tuple[str, str], str] = {}
        """Why a lane paused, by run and lane."""
        self.unbounded: set[str] = set()
        """The models whose reasoning was seen to escape `max_tokens`."""
        self.runs: set[str] = set()
        """Those that have checked the journal against the tapes."""
        self.gap: int | None = None
        """Since the last such check, the first line before which others are missing."""
        self._unreserved: dict[str, Charge] = {}
        self._lost: list[float] = []
        self._billed: dict[str, float] = defaultdict(float)
        self._estimated: dict[str, float] = defaultdict(float)
        self.catch_up()

    @property
    def spent(self) -> float:
        """The most that the study can have been billed."""
        unreserved = sum(charge.cost for charge in self._unreserved.values())
        return self.charged + unreserved + sum(call.worst for call in self.open.values())

    @property
    def unknown(self) -> list[float]:
        """The worst case of each priced call whose cost never came back."""
        return [*filter(None, self._lost + [call.worst for call in self.open.values()])]

    def markup(self, model: str) -> float:
        """How far the provider's bills have run above the registry's prices."""
        return max(1.0, self._billed[model] / (self._estimated[model] or float("inf")))

    def catch_up(self) -> None:
        for entry in self.lines.unread():
            self.enter(entry)

    def enter(self, entry: Json) -> None:
        """The line that was last read or written."""
        if entry.get("line", self.lines.count) != self.lines.count:
            self.gap = self.gap or self.lines.count
        match entry["event"]:
            case "open":
                self.runs.add(entry["run"])
                self.gap = None
            case "reserve" if entry["call"] in self._unreserved:
                self._charge(typed(entry, Reservation), self._unreserved.pop(entry["call"]))
            case "reserve":
                self.open[entry["call"]] = typed(entry, Reservation)
            case "charge" if entry["call"] in self.open:
                self._charge(self.open.pop(entry["call"]), typed(entry, Charge))
            case "charge":
                self._unreserved[entry["call"]] = typed(entry, Charge)
                self.gap = self.gap or self.lines.count
            case "damaged":
                self.gap = self.gap or self.lines.count
            case "hold":
                self.holds[entry["task"]] = typed(entry, Hold)
                self.ended.setdefault(entry["task"], False)
            case "release":
                self.holds.pop(entry["task"], None)
                self.ended[entry["task"]] = self.ended.get(entry["task"]) or entry["ended"]
            case "finish":
                self.cell_costs[entry["model"], entry["arm"]].append(entry["cost"])
                self.streaks[entry["run"]].clear()
            case "fault":
                self.faults[entry["purchase"]] = typed(entry, Fault)
                self.streaks[entry["run"]][entry["reason"]] += 1
            case "unsound":
                self.unsound.add(entry["task"])
            case "halt":
                self.halts.setdefault(entry["run"], entry["message"])
            case "budget_stop":
                self.budget_stops[entry["run"]] = entry["cap"]
                self.cap_needed = entry.get("needed", 0)
            case "pause":
                self.pauses[entry["run"], entry["model"]] = entry["reason"]

    def _charge(self, call: Reservation, charge: Charge) -> None:
        self.charged += charge.cost
        if charge.unbounded:
            self.unbounded.add(call.model)
        if not charge.is_known:
            self._lost.append(charge.cost)
        if call.task and (hold := self.holds.get(call.task)):
            hold.amount = max(0, hold.amount - charge.cost)
            hold.charged += charge.cost if charge.is_known else 0
        if charge.billed and charge.estimated:
            self._billed[call.model] += charge.billed
            self._estimated[call.model] += charge.estimated


def calls(path: Path) -> Iterator[Call]:
    """Every call in a journal. One that was never charged comes at its worst case."""
    reservations, charges = [], {}
    for entry in JsonLines(path, is_copy=True).unread():
        if entry["event"] == "reserve":
            reservations.append(typed(entry, Reservation))
        elif entry["event"] == "charge":
            charges[entry["call"]] = typed(entry, Charge)
    for one in reservations:
        yield Call(one, charges.get(one.call) or Charge(one.worst, WORST_CASE))
