"""The buying loop: tasks side by side, in order, until they are bought or the money runs out."""

import logging
from collections import deque
from collections.abc import Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from queue import Empty, SimpleQueue
from statistics import fmean
from typing import Protocol

from routeaudit.ledger.budget import POLL_SECONDS, Budget
from routeaudit.ledger.journal import Forecast, Journal
from routeaudit.llm.faults import STOPPED, BudgetStop, Halt, LanePaused, ProviderFault

MAX_FAULTS_IN_A_ROW = 5
RECENT_TASKS = 100
log = logging.getLogger(__name__)


class Task(Protocol):
    """What is begun only if all of it is likely to fit. A subclass needs just `name` and `buy`."""

    @property
    def name(self) -> str:
        """In the journal. Its purchases give this as their `task`."""

    def buy(self) -> None:
        """Make the paid calls, and file their records."""

    def prepare(self) -> bool:
        """Do any free work that comes first, and say whether something is left to pay for."""
        return True

    def forecast(self, journal: Journal) -> Forecast | None:
        """None where it will cost about what the last tasks did."""
        return None

    def finish(self) -> None:
        """Do any free work that comes last, whether or not the budget allowed the rest."""
        return


class BuyingLoop:
    """For tasks whose records are of one `kind`.

    Only a Halt is raised. After a budget stop or a fault, the next run takes up what is left.
    """

    def __init__(self, budget: Budget, kind: str) -> None:
        self.budget, self._kind = budget, kind
        self._costs: deque[float] = deque(maxlen=RECENT_TASKS)
        self._faults = 0
        self.stopped = False
        """Whether the budget, or faults in a row, ended the buying."""

    def run(self, tasks: Iterable[Task], workers: int) -> None:
        """A task that failed in an earlier run goes last, so that it can't block the others."""
        waiting: SimpleQueue[Task] = SimpleQueue()
        for task in sorted(tasks, key=lambda task: task.name in self.budget.journal.faults):
            waiting.put(task)
        with ThreadPoolExecutor(workers) as threads:
            try:
                running = {threads.submit(self._work, waiting) for _ in range(workers)}
                while running:
                    # Polls, since polars' signal handler keeps Ctrl-C from ending an untimed wait.
                    done, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
                    for worker in done:
                        worker.result()
            except BaseException:
                # The other threads stop at their next call.
                self.stopped = True
                self.budget.halt(Halt(*STOPPED))
                raise

    def run_one(self, task: Task) -> None:
        """In the caller's thread."""
        if task.prepare() and not self.stopped:
            self._buy(task)
        task.finish()

    def _work(self, waiting: SimpleQueue[Task]) -> None:
        while True:
            try:
                task = waiting.get_nowait()
            except Empty:
                return
            self.run_one(task)

    def _buy(self, task: Task) -> None:
        try:
            with self.budget.hold(task.name, partial(self._forecast, task)) as hold:
                if not self.stopped:
                    task.buy()
                    self._costs.append(hold.charged)
                    self._faults = 0
        except LanePaused:
            pass
        except BudgetStop:
            self.stopped = True
        except ProviderFault as fault:
            log.warning("%s is left for the next run: %s", task.name, fault)
            self.budget.note("fault", purchase=task.name, kind=self._kind, reason=str(fault))
            self._faults += 1
            if self._faults >= MAX_FAULTS_IN_A_ROW:
                self.stopped = True

    def _forecast(self, task: Task, journal: Journal) -> Forecast:
        """With nothing to go by, the first task goes alone, and measures the others' cost."""
        if own := task.forecast(journal):
            return own
        if costs := self._costs.copy():
            return Forecast(fmean(costs), measured=True)
        return Forecast(self.budget.cap, measured=False)
