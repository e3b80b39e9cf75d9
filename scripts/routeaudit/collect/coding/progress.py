"""What the ledger has of an order, and what it lacks. Nothing here spends, writes or connects."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from routeaudit.collect.coding import runs
from routeaudit.collect.coding.difficulty import DIFFICULTY, label_identity
from routeaudit.collect.coding.experiment import Order
from routeaudit.collect.coding.modes import Cell, Pick, wanted
from routeaudit.collect.coding.runs import GRADE, RUN, Run, Transcript
from routeaudit.config.registry import Offer
from routeaudit.files import Json, digest, files_under, write_if_changed
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.store import Ledger, Record
from routeaudit.tables.challenges import Challenge

if TYPE_CHECKING:
    from routeaudit.collect.until_decided.comparison import Pair, Results
    from routeaudit.collect.until_decided.stopping import Standing


@dataclass(frozen=True)
class Bought:
    record: Record
    run: Run
    passed: bool | None
    """None while its patch awaits a grade."""

    @property
    def stop_reason(self) -> str:
        if self.run.stop in runs.LIMITS:
            return self.run.stop
        return {True: "solved", False: "unsolved", None: "grading_error"}[self.passed]

    def transcript(self, ledger: Ledger) -> Transcript:
        return runs.read_transcript(ledger, self.record)


class Shelf:
    """One challenge's current records, as they stood when first asked for."""

    def __init__(self, order: Order, challenge: Challenge) -> None:
        self.order, self.challenge, self.task = order, challenge, challenge.instance_id
        self._image = order.sandboxes.digest(challenge)

    def offer(self, cell: Cell) -> Offer:
        return self.order.registry.offer(cell.model, cell.arm)

    def identity(self, cell: Cell) -> Json:
        limits = self.order.settings.limits
        return runs.cell_identity(
            self.challenge, self._image, self.offer(cell), cell.replicate, limits
        )

    def find(self, cell: Cell) -> Bought | None:
        ledger, limits, identity = (
            self.order.ledger,
            self.order.settings.limits,
            self.identity(cell),
        )
        record = ledger.get(RUN, identity)
        if not (record and Run.of(record).within(limits)):
            record = ledger.get(RUN, runs.cut_identity(identity, self.offer(cell), limits))
        if record is None:
            return None
        run = Run.of(record)
        if run.patch is None:
            return Bought(record, run, False)
        grade = ledger.get(GRADE, runs.grade_identity(identity, run.patch))
        grade = grade or ledger.get(GRADE, runs.grade_identity(identity, run.patch, limits.grading))
        return Bought(record, run, grade.body["passed"] if grade else None)

    @cached_property
    def bought(self) -> dict[Cell, Bought]:
        """Whatever mode or study bought them."""
        settings = self.order.settings
        replicates = {*range(settings.replicates + 1), *(c.replicate for c in settings.cells)}
        models = {name: self.order.registry.models[name] for name in self.order.names}
        cells = [
            Cell(name, arm, replicate)
            for name, model in models.items()
            for arm in dict.fromkeys([model.default_arm, *model.arms])
            for replicate in sorted(replicates)
        ]
        return {cell: found for cell in cells if (found := self.find(cell))}

    def default(self, model: str) -> Cell:
        return Cell(model, self.order.registry.models[model].default_arm)

    @property
    def results(self) -> "Results":
        return {
            (cell.model, cell.arm): (found.passed, found.run.cost)
            for cell, found in self.bought.items()
            if found.passed is not None and not cell.replicate
        }

    @cached_property
    def wanted(self) -> dict[Cell, Pick]:
        if contest := self.order.contest:
            needs = contest.needs(self.task, self.results).items()
            return {Cell(*arm): Pick(arm[0], None, certain) for arm, certain in needs}
        passed = {
            cell.model: found.passed
            for cell, found in self.bought.items()
            if cell == self.default(cell.model) and found.passed is not None
        }
        return wanted(self.order, self.task, passed)

    @property
    def missing(self) -> dict[Cell, Pick]:
        allowed = (item for item in self.wanted.items() if self.order.may_buy(item[0].model))
        return {cell: pick for cell, pick in allowed if cell not in self.bought}

    @property
    def ungraded(self) -> list[Cell]:
        return [cell for cell, found in self.bought.items() if found.passed is None]

    @cached_property
    def label(self) -> Record | None:
        if not (judge := self.order.judge):
            return None
        return self.order.ledger.get(DIFFICULTY, label_identity(self.challenge, judge))

    @property
    def lacks_label(self) -> bool:
        return bool(self.order.judge and not self.label)

    @property
    def has_work(self) -> bool:
        return bool(self.missing or self.ungraded or self.lacks_label)


def pairs_of(shelves: list[Shelf], journal: Journal) -> "list[Pair | None]":
    """A challenge with unsound tests is dropped before any model sees it, which biases nothing."""
    return [
        contest.pair(shelf.task, shelf.results)
        for shelf in shelves
        if (contest := shelf.order.contest) and (shelf.bought or shelf.task not in journal.unsound)
    ]


class Stock:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.shelves = [Shelf(order, challenge) for challenge in order.challenges]

    @cached_property
    def pairs(self) -> "list[Pair | None]":
        return pairs_of(self.shelves, Journal(self.order.ledger.journal(self.order.study)))

    @cached_property
    def standing(self) -> "Standing | None":
        """Where the test of `until_decided` stands."""
        if not (contest := self.order.contest):
            return None
        from routeaudit.collect.until_decided.stopping import (
            until_decided,  # Slow, like the contest.
        )

        return until_decided([self.pairs], contest.settings.margin)

    @property
    def due(self) -> list[Shelf]:
        """The challenges that a live run would work on."""
        decided = self.standing and self.standing.decided
        return [] if decided else [shelf for shelf in self.shelves if shelf.has_work]

    def runs(self) -> list[Bought]:
        """The study's current runs that have a result."""
        found = (bought for shelf in self.shelves for bought in shelf.bought.values())
        return [bought for bought in found if bought.passed is not None]

    def may_see_pictures(self) -> set[str]:
        """The models that have finished enough of the text challenges, as their mode wants them."""
        if self.order.contest:  # Its order can't wait for anything.
            return {*self.order.models}
        text = [shelf for shelf in self.shelves if not shelf.challenge.multimodal]

        def coverage(model: str) -> float:
            done = [s.default(model) not in [*s.missing, *s.ungraded] for s in text]
            return sum(done) / len(done) if done else 0

        threshold = self.order.settings.multimodal_coverage
        return {model for model in self.order.names if coverage(model) >= threshold}

    def fingerprint(self) -> str:
        """Changes with anything in the ledger or the specs that this study's tables say."""
        journal = self.order.ledger.journal(self.order.study)
        return digest(
            [
                journal.stat().st_size if journal.exists() else 0,
                [(bought.record.key, bought.record.created) for bought in self.runs()],
                [(shelf.challenge.digest, shelf.challenge.repo) for shelf in self.shelves],
                [(len(shelf.bought), shelf.label and shelf.label.key) for shelf in self.shelves],
            ]
        )

    def write_state(self, path: Path) -> None:
        write_if_changed(path, self.fingerprint())

    def files(self) -> list[Path]:
        """The whole ledger but its locks, so that an archive can be validated and resumed."""
        root = self.order.ledger.root
        folders = [path for path in root.glob("*") if path.name != "locks"]
        return [file for folder in folders for file in files_under(folder) if file.name[0] != "."]

    def stale(self) -> dict[tuple[str, Cell], list[str]]:
        """The missing cells that an older record was once good for, and what has changed."""
        wants = {(s.task, cell): s.identity(cell) for s in self.due for cell in s.missing}
        stale = {}
        records = self.order.ledger.records(RUN) if wants else []
        for record in sorted(records, key=lambda record: record.created):
            body = record.body
            name = body["task"], Cell(body["model"], body["arm"], body["replicate"])
            if name in wants:
                changed = [k for k, value in wants[name].items() if record.identity.get(k) != value]
                stale[name] = changed or ["limits"]
        return stale
