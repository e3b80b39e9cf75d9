"""A study's journal of money, and the state that follows from it. Reading it takes no lock.

A call is reserved at its worst case before it is sent, and charged once its cost is known.
One that is never charged stays at its worst case, since the provider may have billed it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from routeaudit.files import Json
from routeaudit.ledger.lines import JsonLines
from routeaudit.llm.reply import WORST_CASE


@dataclass(frozen=True)
class Forecast:
    cost: float
    measured: bool
    """Whether the cost comes from finished cells, and not from a guess."""


class Journal:
    def __init__(self, path: Path) -> None:
        self.lines = JsonLines(path)
        self.charged = 0.0
        self.open: dict[str, Json] = {}
        """The reservations that have no charge yet, by call."""
        self.holds: dict[str, Json] = {}
        """For each task that was begun and not left, what it is still expected to cost."""
        self.ended: dict[str, bool] = {}
        """For each task that was begun, whether any run has reached its end."""
        self.cell_costs: dict[tuple[str, str | None], list[float]] = defaultdict(list)
        """What finished cells have cost, by model and arm."""
        self.faults: dict[str, Json] = {}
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
        self._lost: list[float] = []
        self._billed: Counter[str] = Counter()
        self._estimated: Counter[str] = Counter()
        self.catch_up()

    @property
    def spent(self) -> float:
        """The most that the study can have been billed."""
        return self.charged + sum(float(call["worst"]) for call in self.open.values())

    @property
    def unknown(self) -> list[float]:
        """The worst case of each priced call whose cost never came back."""
        return [*filter(None, self._lost + [call["worst"] for call in self.open.values()])]

    def markup(self, model: str) -> float:
        """How far the provider's bills have run above the registry's prices."""
        return max(1.0, self._billed[model] / (self._estimated[model] or float("inf")))

    def catch_up(self) -> None:
        for entry in self.lines.unread():
            match entry["event"]:
                case "reserve":
                    self.open[entry["call"]] = entry
                case "charge":
                    self._charge(self.open.pop(entry["call"]), entry)
                case "hold":
                    self.holds[entry["task"]] = entry
                    self.ended.setdefault(entry["task"], False)
                case "release":
                    self.holds.pop(entry["task"], None)
                    self.ended[entry["task"]] |= entry["ended"]
                case "finish":
                    self.cell_costs[entry["model"], entry["arm"]].append(entry["cost"])
                    self.streaks[entry["run"]].clear()
                case "fault":
                    self.faults[entry["purchase"]] = entry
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

    def _charge(self, call: Json, charge: Json) -> None:
        self.charged += charge["cost"]
        if charge["basis"] == WORST_CASE:
            self._lost.append(charge["cost"])
        if hold := self.holds.get(call["task"]):
            hold["amount"] = max(0, hold["amount"] - charge["cost"])
        if charge.get("billed") and charge.get("estimated"):
            self._billed[call["model"]] += charge["billed"]
            self._estimated[call["model"]] += charge["estimated"]


def calls(path: Path) -> Iterator[Json]:
    """Every call in a journal: its reservation and its charge in one, timed when it was sent."""
    unsettled: dict[str, Json] = {}
    for entry in JsonLines(path).unread():
        if entry["event"] == "reserve":
            unsettled[entry["call"]] = entry
        elif entry["event"] == "charge":
            yield entry | unsettled.pop(entry["call"])
    for call in unsettled.values():
        yield call | {"cost": call["worst"], "basis": WORST_CASE}
