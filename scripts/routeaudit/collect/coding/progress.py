"""What the ledger has of an experiment, and what it lacks. Nothing here spends or writes."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from routeaudit.collect.coding import runs
from routeaudit.collect.coding.difficulty import label_identity
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.forecast import LABEL, History, cell_cost
from routeaudit.collect.coding.runs import AgentRun, Transcript
from routeaudit.collect.judging import Question
from routeaudit.collect.marks import Mark, mark, question_for, recorded
from routeaudit.collect.modes import Cell
from routeaudit.collect.progress import Progress, TaskState
from routeaudit.files import Json
from routeaudit.ledger.journal import Forecast
from routeaudit.ledger.kinds import CHECK, DIFFICULTY, GRADE, RUN
from routeaudit.ledger.store import Ledger, Record
from routeaudit.tables.challenges import Challenge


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
    def quality(self) -> float | None:
        return self.passed

    @property
    def cost(self) -> float:
        return self.run.cost

    @property
    def calls(self) -> int:
        return self.run.calls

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


class ChallengeState(TaskState[StoredRun]):
    experiment: CodingExperiment

    def __init__(self, experiment: CodingExperiment, challenge: Challenge) -> None:
        super().__init__(
            experiment, challenge.instance_id, challenge.problem_statement, challenge.repo
        )
        self.challenge, self._image = challenge, experiment.sandboxes.digest(challenge)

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

    def question(self, found: StoredRun) -> Question | None:
        """For the check's judge."""
        check, experiment = self.experiment.settings.check, self.experiment
        if not (check and check.judge and found.run.patch):
            return None
        return question_for(experiment, check, self.text, found.transcript(experiment.ledger).patch)

    def check_identity(self, found: StoredRun) -> Json:
        """Of a command's result."""
        settings = self.experiment.settings
        assert settings.check
        about = {"command": settings.check.command, "timeout": float(settings.limits.grading)}
        return {
            "spec": self.challenge.digest,
            "image": self._image,
            "patch": found.run.patch,
        } | about

    def check(self, found: StoredRun) -> Mark | None:
        """A run with no patch has nothing to accept."""
        check, ledger = self.experiment.settings.check, self.experiment.ledger
        if not (check and found.run.patch):
            return Mark(0) if check else None
        if check.command:
            return recorded(ledger.get(CHECK, self.check_identity(found)), "")
        return mark(self.experiment, check, self.text, found.transcript(ledger).patch)

    @cached_property
    def recorded_checks(self) -> dict[Cell, Mark]:
        """Those that a live run gets and the ledger keeps, as a function's are not."""
        if not (check := self.experiment.settings.check) or check.python:
            return {}
        return {cell: one for cell, found in self.bought.items() if (one := self.check(found))}

    @property
    def unchecked(self) -> list[Cell]:
        return [cell for cell, found in self.recorded_checks.items() if found.is_due]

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
        return bool(self.missing or self.ungraded or self.unchecked or self.lacks_label)


class CodingProgress(Progress[ChallengeState]):
    experiment: CodingExperiment

    def _states(self) -> list[ChallengeState]:
        return [ChallengeState(self.experiment, one) for one in self.experiment.challenges]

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
            records += [state.label, *(found.record for found in state.recorded_checks.values())]
        return [journal] * journal.exists() + [record.path for record in records if record]

    def stale(self) -> dict[tuple[str, Cell], list[str]]:
        return self._stale_among(RUN)

    def likely_cost(self, task: str, cell: Cell) -> Forecast:
        return cell_cost(self.experiment.offer(cell.model, cell.arm), self._history)

    def judging(self) -> tuple[int, float]:
        judge, checks = self.experiment.judge, self.experiment.scoring_judges
        asked = [judge for state in self.due if judge and state.lacks_label]
        asked += checks * sum(len(state.missing) + len(state.unchecked) for state in self.due)
        return len(asked), sum(offer.price.of(**LABEL) for offer in asked)

    @cached_property
    def _history(self) -> History:
        """A stale cell's cost is still a better guide than a guess."""
        history, tasks = defaultdict(list), {state.task for state in self.states}
        for run in map(AgentRun.of, self.experiment.ledger.records(RUN)):
            if run.task in tasks:
                history[run.model, run.arm].append(run.cost)
        return history
