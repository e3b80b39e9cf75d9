"""What the ledger has of an experiment, and what it lacks. Nothing here spends or writes."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from routeaudit.collect.coding import runs
from routeaudit.collect.coding.difficulty import label_identity
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.modes import Cell, Selection, wanted
from routeaudit.collect.coding.runs import AgentRun, Transcript
from routeaudit.config.registry import Offer
from routeaudit.files import Json
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.kinds import DIFFICULTY, GRADE, RUN
from routeaudit.ledger.store import Ledger, Record
from routeaudit.tables.challenges import Challenge

if TYPE_CHECKING:
    from routeaudit.collect.until_decided.pairing import Pair, Results
    from routeaudit.collect.until_decided.stopping import SequentialResult


@dataclass(frozen=True)
class StoredRun:
    record: Record
    run: AgentRun
    grade: Record | None

    @property
    def passed(self) -> bool | None:
        """None while its patch awaits a grade."""
        if self.run.patch is None:
            return False
        return self.grade.body["passed"] if self.grade else None

    @property
    def stop_reason(self) -> str:
        if self.run.stop in runs.LIMITS:
            return self.run.stop
        return {True: "solved", False: "unsolved", None: "grading_error"}[self.passed]

    def no_regression(self, challenge: Challenge) -> bool | None:
        """Whether it gave a patch under which the tests that passed before all still do."""
        if not self.grade:
            return self.passed
        failing, untested = self.grade.body["failing"], self.grade.body.get("reason")
        return not untested and set(failing).isdisjoint(challenge.PASS_TO_PASS)

    def transcript(self, ledger: Ledger) -> Transcript:
        return runs.read_transcript(ledger, self.record)


class ChallengeState:
    """One challenge's current records, as they stood when first asked for."""

    def __init__(self, experiment: CodingExperiment, challenge: Challenge) -> None:
        self.experiment, self.challenge, self.task = experiment, challenge, challenge.instance_id
        self._image = experiment.sandboxes.digest(challenge)

    def offer(self, cell: Cell) -> Offer:
        return self.experiment.registry.offer(cell.model, cell.arm)

    def identity(self, cell: Cell) -> Json:
        limits = self.experiment.settings.limits
        return runs.cell_identity(
            self.challenge, self._image, self.offer(cell), cell.replicate, limits
        )

    def find(self, cell: Cell) -> StoredRun | None:
        ledger, limits = self.experiment.ledger, self.experiment.settings.limits
        identity = self.identity(cell)
        record = ledger.get(RUN, identity)
        if not (record and AgentRun.of(record).within(limits)):
            record = ledger.get(RUN, runs.cut_identity(identity, self.offer(cell), limits))
        if record is None:
            return None
        run = AgentRun.of(record)
        if run.patch is None:
            return StoredRun(record, run, None)
        named = partial(runs.grade_identity, self.challenge, identity, run.patch)
        grade = ledger.get(GRADE, named()) or ledger.get(GRADE, named(limits.grading))
        return StoredRun(record, run, grade)

    @cached_property
    def bought(self) -> dict[Cell, StoredRun]:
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

    def default(self, model: str) -> Cell:
        return Cell(model, self.experiment.registry.models[model].default_arm)

    @property
    def results(self) -> "Results":
        from routeaudit.collect.until_decided.pairing import Graded

        return {
            (cell.model, cell.arm): Graded(found.passed, found.run.cost, found.run.calls)
            for cell, found in self.bought.items()
            if found.passed is not None and not cell.replicate
        }

    @cached_property
    def wanted(self) -> dict[Cell, Selection]:
        if pairing := self.experiment.pairing:
            needs = pairing.needs(self.task, self.results, self.challenge.problem_statement).items()
            return {Cell(*arm): Selection(arm[0], None, certain) for arm, certain in needs}
        passed = {
            cell.model: found.passed
            for cell, found in self.bought.items()
            if cell == self.default(cell.model) and found.passed is not None
        }
        return wanted(self.experiment, self.task, passed)

    @property
    def missing(self) -> dict[Cell, Selection]:
        allowed = (item for item in self.wanted.items() if self.experiment.may_buy(item[0].model))
        return {cell: selection for cell, selection in allowed if cell not in self.bought}

    @property
    def ungraded(self) -> list[Cell]:
        return [cell for cell, found in self.bought.items() if found.passed is None]

    @cached_property
    def label(self) -> Record | None:
        if not (judge := self.experiment.judge):
            return None
        return self.experiment.ledger.get(DIFFICULTY, label_identity(self.challenge, judge))

    @property
    def lacks_label(self) -> bool:
        return bool(self.experiment.judge and not self.label)

    @property
    def has_work(self) -> bool:
        return bool(self.missing or self.ungraded or self.lacks_label)


def pairs_of(states: list[ChallengeState], journal: Journal) -> "list[Pair | None]":
    """A challenge with unsound tests is dropped whatever any model did, which biases nothing."""
    return [
        pairing.pair(state.task, state.results, state.challenge.problem_statement)
        for state in states
        if (pairing := state.experiment.pairing)
        and (state.task not in journal.unsound or (state.bought and not state.ungraded))
    ]


class Progress:
    """Every challenge's state. The ledger is first read when something is asked."""

    def __init__(self, experiment: CodingExperiment) -> None:
        self.experiment = experiment

    @cached_property
    def states(self) -> list[ChallengeState]:
        experiment = self.experiment
        return [ChallengeState(experiment, challenge) for challenge in experiment.challenges]

    @cached_property
    def pairs(self) -> "list[Pair | None]":
        return pairs_of(self.states, Journal(self.experiment.ledger.journal(self.experiment.study)))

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
    def due(self) -> list[ChallengeState]:
        """The challenges that a live run would work on."""
        decided = self.test_result and self.test_result.decided
        return [] if decided else [state for state in self.states if state.has_work]

    def runs(self) -> list[StoredRun]:
        """The study's current runs that have a result."""
        found = (bought for state in self.states for bought in state.bought.values())
        return [bought for bought in found if bought.passed is not None]

    def may_see_pictures(self) -> set[str]:
        """The models that have finished enough of the text challenges, as their mode wants them."""
        if self.experiment.pairing:  # Its order can't wait for anything.
            return {*self.experiment.models}
        text = [state for state in self.states if not state.challenge.multimodal]

        def coverage(model: str) -> float:
            done = [s.default(model) not in [*s.missing, *s.ungraded] for s in text]
            return sum(done) / len(done) if done else 0

        threshold = self.experiment.settings.multimodal_coverage
        return {model for model in self.experiment.names if coverage(model) >= threshold}

    def files(self) -> list[Path]:
        """The files of the ledger that this study's tables are made from."""
        journal = self.experiment.ledger.journal(self.experiment.study)
        records = []
        for state in self.states:
            for stored in state.bought.values():
                records += [stored.record, stored.grade]
            records.append(state.label)
        return [journal] * journal.exists() + [record.path for record in records if record]

    def stale(self) -> dict[tuple[str, Cell], list[str]]:
        """The missing cells that an older record was once good for, and what has changed."""
        wants = {(s.task, cell): s.identity(cell) for s in self.due for cell in s.missing}
        stale = {}
        records = self.experiment.ledger.records(RUN) if wants else []
        for record in sorted(records, key=lambda record: record.created):
            body = record.body
            name = body["task"], Cell(body["model"], body["arm"], body["replicate"])
            if name in wants:
                changed = [k for k, value in wants[name].items() if record.identity.get(k) != value]
                stale[name] = changed or ["limits"]
        return stale
