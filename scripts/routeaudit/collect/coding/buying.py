"""Buying one challenge's cells: run the agent, file the run, grade its patch."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import fmean

from routeaudit.collect.client import Client
from routeaudit.collect.coding import runs
from routeaudit.collect.coding.agent import Agent
from routeaudit.collect.coding.difficulty import label_identity, messages_for, read_rating
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.forecast import challenge_cost
from routeaudit.collect.coding.progress import ChallengeState, CodingProgress
from routeaudit.collect.coding.runs import AgentRun
from routeaudit.collect.coding.scripted import respond
from routeaudit.collect.loop import Task
from routeaudit.collect.modes import Cell
from routeaudit.collect.purchase import Purchase
from routeaudit.config.registry import Offer
from routeaudit.files import Json, digest
from routeaudit.ledger.journal import Forecast, Journal
from routeaudit.ledger.kinds import CHECK, DIFFICULTY, GRADE, RUN
from routeaudit.llm.charge import totals
from routeaudit.llm.faults import Halt, LanePaused, ProviderFault
from routeaudit.sandbox.backends import SandboxError
from routeaudit.sandbox.checking import passes
from routeaudit.sandbox.grader import Grader
from routeaudit.sandbox.grading import TIMED_OUT
from routeaudit.sandbox.workspace import open_workspace
from routeaudit.tables.challenges import Challenge
from routeaudit.words import count, dollars


class GradingError(Exception):
    """The patch stays in the ledger, and the next run grades it for free."""


JUDGE_TRIES = 3
REASONS = {
    ProviderFault: "provider_error",
    SandboxError: "sandbox_error",
    GradingError: "grading_error",
}


def client_for(experiment: CodingExperiment, run: str, permit: Path | None = None) -> Client:
    registry, settings = experiment.registry, experiment.settings
    return Client(registry, settings, experiment.study, run, respond, experiment.overlay, permit)


class ChallengeTask(Task):
    """A cell that breaks is noted and passed over, so that the challenge's other cells go on."""

    def __init__(self, experiment: CodingExperiment, client: Client, challenge: Challenge) -> None:
        self._experiment, self._client, self._challenge = experiment, client, challenge
        self._budget, self._limits = client.budget, experiment.settings.limits
        self._sandboxes, cache = experiment.sandboxes, experiment.grade_cache
        self._grader = Grader(self._sandboxes, challenge, cache, self._limits.grading)
        self._image = ExitStack()  # Held from `prepare` to `finish`, so that it is pulled once.
        self._allowed = {*experiment.names}
        if challenge.multimodal:
            self._allowed = CodingProgress(experiment).may_see_pictures()

    @property
    def name(self) -> str:
        return self._challenge.instance_id

    @property
    def state(self) -> ChallengeState:
        """Read afresh, since each result can change what the mode wants."""
        return ChallengeState(self._experiment, self._challenge)

    def forecast(self, journal: Journal) -> Forecast:
        state = self.state
        cells = [state.offer(cell) for cell in state.missing if cell.model in self._allowed]
        judge = self._experiment.judge if state.lacks_label else None
        return challenge_cost(cells, judge, journal.cell_costs)

    def prepare(self) -> bool:
        """Grade what an earlier run left ungraded."""
        self._budget.check_halt()
        self._image.enter_context(self._sandboxes.holding(self._challenge))
        ungraded = self.state.ungraded
        # These grades are measured against the known fix's run.
        if ungraded and self._challenge.eval_type == "fail_only" and not self._is_sound():
            return False
        for paid in ungraded:
            with self._noting_faults(self.state.identity(paid)):
                self._grade(paid)
        state = self.state
        return bool(self._next_cell(set()) or state.lacks_label or state.unchecked)

    def buy(self) -> None:
        if self._next_cell(set()) and not self._is_sound():
            return
        tried: set[Cell] = set()
        while cell := self._next_cell(tried):
            tried.add(cell)
            with self._noting_faults(self.state.identity(cell)):
                self._buy_cell(cell)
                self._grade(cell)
        if (judge := self._experiment.judge) and self.state.lacks_label:
            with self._noting_faults(label_identity(self._challenge, judge)):
                self._rate(judge)
        for cell in self.state.unchecked:
            with self._noting_faults(self.state.identity(cell)):
                self._check(cell)

    def finish(self) -> None:
        with self._image:
            self._run_lanes()

    def _run_lanes(self) -> None:
        """They are free, and so take no hold on the budget."""
        allowed = self._allowed & self._experiment.overlay.lanes.keys()
        cells = [cell for cell in self.state.missing if cell.model in allowed]
        # A lane takes one call at a time, so jobs that all began with the same one would queue.
        for cell in sorted(cells, key=lambda cell: digest([self.name, cell])):
            with suppress(LanePaused), self._noting_faults(self.state.identity(cell)):
                self._client.gate.check(self.state.offer(cell))
                if not self._is_sound():
                    return
                self._buy_cell(cell)
                self._grade(cell)

    def _next_cell(self, tried: set[Cell]) -> Cell | None:
        due = (cell for cell, selection in self.state.missing.items() if selection.certain)
        allowed = self._allowed & {*self._experiment.models}
        return next((cell for cell in due if cell.model in allowed and cell not in tried), None)

    def _is_sound(self) -> bool:
        """Nothing is spent on a challenge whose tests can't tell a fix from none."""
        with self._noting_faults({"task": self.name}):
            self._sandboxes.prepare(self._challenge, self._experiment.settings.check_images)
            if not (rejection := self._grader.rejection()):
                return True
            self._budget.note("unsound", task=self.name, message=rejection)
            self._say(f"skipped: {rejection}")
        return False

    def _buy_cell(self, cell: Cell) -> None:
        self._budget.check_halt()
        with self._client.purchase(RUN, self.state.identity(cell), self.name) as purchase:
            if not self.state.find(cell):  # Another study may have bought it meanwhile.
                self._run_agent(cell, purchase)

    def _run_agent(self, cell: Cell, purchase: Purchase) -> None:
        state, settings = self.state, self._experiment.settings
        offer, identity = state.offer(cell), state.identity(cell)
        with open_workspace(self._sandboxes, self._challenge) as workspace:
            agent = Agent(self._challenge, offer, workspace, purchase, self._limits)
            stop, transcript = agent.attempt()
        replies = agent.model.replies
        charges = [charge for reply in replies for charge in reply.charges.values()]
        run = AgentRun(
            task=self.name,
            **cell._asdict(),
            **totals(charges)._asdict(),
            stop=stop,
            patch=digest(transcript.patch) if stop == "submitted" and transcript.patch else None,
            steps=len(replies),
            retries=len(charges) - len(replies),
            price=replies[-1].price if replies else offer.price,
            seconds=agent.seconds,
            latency=fmean(reply.seconds for reply in replies) if replies else None,
            provider=str(offer.model.provider),
            serving="local" if self._client.endpoint(offer).local else "hosted",
            simulated=offer.provider.scripted,
            study=self._experiment.study,
            mode="cells" if settings.cells else settings.mode,
            probability=state.wanted[cell].probability,
        )
        if not run.within(self._limits):
            identity = runs.cut_identity(identity, offer, self._limits)
        runs.file_run(self._experiment.ledger, identity, run, transcript)

    def _grade(self, cell: Cell) -> None:
        found = self.state.bought[cell]
        if found.passed is None:
            patch = found.transcript(self._experiment.ledger).patch
            result = self._grader.grade(patch)
            if result.transient:
                raise GradingError(result.reason)
            # The known fix passed, so tests that hang or can't start are the patch's doing.
            body = {"passed": result.status == "success", "failing": result.failing}
            limit = self._limits.grading if result.reason == TIMED_OUT else None
            identity = runs.grade_identity(
                self._challenge, found.record.identity, digest(patch), limit
            )
            self._experiment.ledger.put(GRADE, identity, body | {"reason": result.reason})
            found = self.state.bought[cell]
        self._budget.note("finish", model=cell.model, arm=cell.arm, cost=found.run.cost)
        name = " ".join(filter(None, [cell.model, cell.arm]))
        self._say(f"{name} {found.stop_reason} for {dollars(found.run.cost)}")

    def _check(self, cell: Cell) -> None:
        state, check = self.state, self._experiment.settings.check
        self._budget.check_halt()
        if question := state.question(found := state.bought[cell]):
            question.buy(self._client, self.name)
        elif check and check.command and cell in state.unchecked:  # Two runs may share a patch.
            patch, limit = found.transcript(self._experiment.ledger).patch, self._limits.grading
            self._sandboxes.prepare(self._challenge, self._experiment.settings.check_images)
            accepted = passes(self._sandboxes, self._challenge, patch, check.command, limit)
            self._experiment.ledger.put(
                CHECK, state.check_identity(found), {"score": float(accepted)}
            )

    def _rate(self, judge: Offer) -> None:
        """File the label and its bill. A judge that names no rating gets a blank, not a guess."""
        identity, cost, rating = label_identity(self._challenge, judge), 0.0, None
        with self._client.purchase(DIFFICULTY, identity, self.name) as purchase:
            for _ in range(JUDGE_TRIES):
                reply = purchase.ask(judge, messages_for(self._challenge))
                cost += reply.cost
                if rating := read_rating(reply.text):
                    break
            self._client.ledger.put(DIFFICULTY, identity, {"difficulty": rating, "cost": cost})

    @contextmanager
    def _noting_faults(self, identity: Json) -> Iterator[None]:
        try:
            yield
        except tuple(REASONS) as error:
            reason = next(name for kind, name in REASONS.items() if isinstance(error, kind))
            about = {"purchase": digest(identity), "task": self.name}
            self._budget.note("fault", **about, reason=reason, message=str(error))
            self._say(f"{reason}: {error}")
            streak = self._budget.journal.streaks[self._budget.run]
            if (
                streak.total() >= self._limits.failures
                or streak["sandbox_error"] >= self._limits.sandbox_failures
            ):
                problem = f"{streak.total()} failures in a row, the last being: {error}"
                remedy = "Mend the cause, then run again. Nothing that was bought is lost."
                raise self._budget.halt(Halt("collect", problem, remedy)) from None

    def _say(self, news: str) -> None:
        journal = self._budget.journal
        spend = f"{dollars(journal.charged)} of {dollars(self._budget.cap)}"
        if done := sum(journal.ended.values()):  # Lanes take no hold, and so aren't counted.
            spend += f", {count(done, 'challenge')} done"
        sys.stderr.write(f"[{spend}] {self.name}: {news}\n")
