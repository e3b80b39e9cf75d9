"""What the ledger has of an experiment, and what it lacks. Nothing here spends or writes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from routeaudit.collect.experiment import Experiment
from routeaudit.collect.modes import Cell, Selection, wanted
from routeaudit.config.registry import Offer
from routeaudit.files import Json
from routeaudit.ledger.journal import Forecast, Journal
from routeaudit.ledger.store import Record

if TYPE_CHECKING:
    from routeaudit.collect.until_decided.pairing import Pair, Results
    from routeaudit.collect.until_decided.stopping import SequentialResult


class Stored(Protocol):
    """A cell that has been bought."""

    @property
    def cost(self) -> float: ...

    @property
    def calls(self) -> int: ...

    @property
    def quality(self) -> float | None:
        """What a mode goes by. None while that awaits a grade."""


S = TypeVar("S", bound=Stored, covariant=True)


class TaskState(ABC, Generic[S]):
    """One task's current records, as they stood when first asked for."""

    def __init__(self, experiment: Experiment, task: str, text: str, group: str | None) -> None:
        self.experiment, self.task, self.text, self.group = experiment, task, text, group

    @abstractmethod
    def identity(self, cell: Cell) -> Json: ...

    @abstractmethod
    def find(self, cell: Cell) -> S | None: ...

    @property
    @abstractmethod
    def has_work(self) -> bool: ...

    def offer(self, cell: Cell) -> Offer:
        return self.experiment.offer(cell.model, cell.arm)

    def default(self, model: str) -> Cell:
        return Cell(model, self.experiment.registry.models[model].default_arm)

    @cached_property
    def bought(self) -> dict[Cell, S]:
        """Whatever mode or study bought them."""
        settings = self.experiment.settings
        replicates = {*range(settings.replicates + 1), *(c.replicate for c in settings.cells)}
        models = {name: self.experiment.registry.models[name] for name in self.experiment.names}
        cells = [
            Cell(name, arm, replicate)
            for name, model in models.items()
            for arm in dict.fromkeys([model.default_arm, *model.arms])
            for replicate in sorted(replicates)
        ]
        return {cell: found for cell in cells if (found := self.find(cell))}

    @property
    def results(self) -> "Results":
        from routeaudit.collect.until_decided.pairing import Graded

        return {
            (cell.model, cell.arm): Graded(found.quality, found.cost, found.calls)
            for cell, found in self.bought.items()
            if not cell.replicate and found.quality is not None
        }

    @cached_property
    def wanted(self) -> dict[Cell, Selection]:
        if pairing := self.experiment.pairing:
            needs = pairing.needs(self.task, self.results, self.text).items()
            return {Cell(*arm): Selection(arm[0], None, certain) for arm, certain in needs}
        graded = self.bought if self.experiment.settings.mode != "full" else {}
        passed = {
            cell.model: found.quality >= 0.5
            for cell, found in graded.items()
            if cell == self.default(cell.model) and found.quality is not None
        }
        return wanted(self.experiment, self.task, passed)

    @property
    def missing(self) -> dict[Cell, Selection]:
        allowed = (item for item in self.wanted.items() if self.experiment.may_buy(item[0].model))
        return {cell: selection for cell, selection in allowed if cell not in self.bought}


AnyState = TaskState[Stored]
T = TypeVar("T", bound=AnyState, covariant=True)


def pairs_of(states: Sequence[AnyState], journal: Journal) -> "list[Pair | None]":
    """A challenge with unsound tests is dropped before any model sees it, which biases nothing."""
    return [
        pairing.pair(state.task, state.results, state.text)
        for state in states
        if (pairing := state.experiment.pairing)
        and (state.bought or state.task not in journal.unsound)
    ]


class Progress(ABC, Generic[T]):
    """Every task's state. The ledger is first read when something is asked."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    @cached_property
    def states(self) -> Sequence[T]:
        return self._states()

    @abstractmethod
    def _states(self) -> Sequence[T]: ...

    @abstractmethod
    def stale(self) -> dict[tuple[str, Cell], list[str]]:
        """The missing cells that an older record was once good for, and what has changed."""

    @abstractmethod
    def likely_cost(self, task: str, cell: Cell) -> Forecast: ...

    @abstractmethod
    def judging(self) -> tuple[int, float]:
        """How many questions the judges are likely to get, and what those would cost."""

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.experiment.ledger.journal(self.experiment.study))

    @cached_property
    def pairs(self) -> "list[Pair | None]":
        return pairs_of(self.states, self.journal)

    @cached_property
    def test_result(self) -> "SequentialResult | None":
        """Where the test of `until_decided` stands."""
        if not (pairing := self.experiment.pairing):
            return None
        from routeaudit.collect.until_decided.stopping import (
            until_decided,  # Slow, like the pairing.
        )

        return until_decided([self.pairs], pairing.margin)

    @cached_property
    def due(self) -> list[T]:
        """The tasks that a live run would work on."""
        decided = self.test_result and self.test_result.decided
        return [] if decided else [state for state in self.states if state.has_work]

    def _stale_among(self, kind: str) -> dict[tuple[str, Cell], list[str]]:
        wants = {(s.task, cell): s for s in self.due for cell in s.missing}
        latest: dict[tuple[str, Cell], Record] = {}
        for record in self.experiment.ledger.records(kind) if wants else []:
            body = record.body
            name = body["task"], Cell(body["model"], body["arm"], body["replicate"])
            if name in wants and (name not in latest or latest[name].created < record.created):
                latest[name] = record
        return {
            name: [
                k for k, v in wants[name].identity(name[1]).items() if record.identity.get(k) != v
            ]
            or ["limits"]
            for name, record in latest.items()
        }


AnyProgress = Progress[AnyState]
