"""One worker's access to a study's budget. Workers agree through the journal, under its lock."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from routeaudit.errors import InputError
from routeaudit.ledger.journal import Call, CallDetails, Forecast, Hold, Journal, Reservation
from routeaudit.ledger.locks import held_content, open_lock
from routeaudit.ledger.recovery import discrepancies
from routeaudit.ledger.store import MAKE_ROOM, Ledger, writing_to
from routeaudit.llm.charge import Charge
from routeaudit.llm.faults import STOPPED, BudgetStop, Halt

POLL_SECONDS = 0.1
SPARE_BYTES, REPLY_BYTES = 4 * 2**20, 2**18


def new_id() -> str:
    return uuid4().hex[:16]


class Budget:
    """Threads may share one. `run` names the invocation, whose workers all stop together."""

    def __init__(self, ledger: Ledger, study: str, cap: float, run: str) -> None:
        self.ledger, self.study, self.cap, self.run = ledger, study, cap, run
        self.is_interrupted: Callable[[], bool] = lambda: False
        self._worker, self._halt = new_id(), list[Halt]()
        self._threads, self._is_locked = threading.RLock(), False
        self._lock, self._alive = (
            open_lock(ledger.lock(name)) for name in (f"study-{study}", f"worker-{self._worker}")
        )
        with writing_to(ledger.lock(f"worker-{self._worker}")):
            fcntl.flock(self._alive, fcntl.LOCK_EX)
        self.journal = Journal(ledger.journal(study))

    def open(self) -> list[Call]:
        """Before a run's first call: enter again what the journal has lost, and return that."""
        with self.locked() as journal:
            if self.run in journal.runs:
                return []
            found = discrepancies(self.ledger, self.study)
            for reservation, _ in found.lost:
                self.note("reserve", **vars(reservation) | {"recovered": True})
            for reservation, charge in found.lost + found.unsettled:
                self.charge(reservation.call, charge)
            self.note("open", cap=self.cap)
            return found.lost

    def close(self) -> None:
        os.close(self._lock)
        os.close(self._alive)
        self.ledger.lock(f"worker-{self._worker}").unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[Journal]:
        """The journal as it stands, which nobody else can add to meanwhile."""
        with self._threads:
            if self._is_locked:
                yield self.journal
                return
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            try:
                self._is_locked = True
                self.journal.catch_up()
                yield self.journal
            finally:
                self._is_locked = False
                fcntl.flock(self._lock, fcntl.LOCK_UN)

    def note(self, event: str, **fields: Any) -> None:
        """It needn't reach the disk at once, since each call's tape does."""
        with self.locked() as journal:
            place = {"run": self.run, "line": journal.lines.count + 1}
            journal.enter(journal.lines.append(event, place | fields, durable=False))

    def reserve(self, worst: float, details: CallDetails) -> Reservation:
        """Set a call's worst case aside, waiting for any calls in flight that may make room."""
        while True:
            with self.locked() as journal:
                self.check_halt()
                self._check_room()
                amount = worst * journal.markup(details.model)
                if self.affords(amount):
                    call, about = new_id(), vars(details) | {"study": self.study}
                    self.note("reserve", call=call, worker=self._worker, worst=amount, **about)
                    return journal.open[call]
                if not any(self._is_alive(other.worker) for other in journal.open.values()):
                    raise self.stop(amount)
            time.sleep(POLL_SECONDS)

    def charge(self, call: str, charge: Charge) -> None:
        """Replace a reservation with its cost. Charging a call again changes nothing."""
        with self.locked() as journal:
            if call in journal.open:
                self.note("charge", call=call, **charge.as_json())

    @contextmanager
    def hold(self, task: str, forecast: Callable[[Journal], Forecast]) -> Iterator[Hold]:
        """Begin a task once its likely cost fits beside that of the tasks under way."""
        while not (hold := self._admit(task, forecast)):
            time.sleep(POLL_SECONDS)
        ended = False
        try:
            yield hold
            ended = True
        finally:
            self.note("release", task=task, ended=ended)

    def _admit(self, task: str, forecast: Callable[[Journal], Forecast]) -> Hold | None:
        with self.locked() as journal:
            self.check_halt()
            likely = forecast(journal)
            others = [hold for hold in journal.holds.values() if self._is_alive(hold.worker)]
            if any(other.task == task for other in others):
                return None
            # Skipping ahead to a task that happens to be cheap would bias the sample.
            if likely.cost and self.run in journal.budget_stops:
                raise BudgetStop
            if others and not self.affords(likely.cost + sum(o.amount for o in others)):
                return None
            self.require(likely)
            self.note("hold", task=task, worker=self._worker, amount=likely.cost)
            return journal.holds[task]

    def require(self, likely: Forecast) -> None:
        """A mere guess refuses nothing: one task goes ahead alone, and measures the cost."""
        if not self.affords(likely.cost) and (likely.measured or self.journal.spent >= self.cap):
            raise self.stop(likely.cost)

    def affords(self, amount: float) -> bool:
        return not amount or self.journal.spent + amount <= self.cap

    def stop(self, refused: float) -> BudgetStop:
        self.note("budget_stop", cap=self.cap, needed=self.journal.spent + refused)
        return BudgetStop()

    def halt(self, halt: Halt) -> Halt:
        self._halt.append(halt)
        # The journal itself may be what is wrong.
        with suppress(InputError), self.locked() as journal:
            if self.run not in journal.halts:
                self.note("halt", message=[str(part) for part in halt.args])
        return halt

    def check_halt(self) -> None:
        if self._halt:
            raise Halt(*self._halt[0].args)
        if self.is_interrupted():
            raise self.halt(Halt(*STOPPED))
        with self.locked() as journal:
            if message := journal.halts.get(self.run):
                raise Halt(*message)

    def sleep(self, seconds: float) -> None:
        """Until then, or until the run halts."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.check_halt()
            time.sleep(min(left, POLL_SECONDS))

    def _check_room(self) -> None:
        """A reply that can't be written down would be paid for twice."""
        free = shutil.disk_usage(self.ledger.root).free
        if free < SPARE_BYTES + REPLY_BYTES * len(self.journal.open):
            problem = f"the disk is full, with {free / 2**20:.1f} MiB free"
            raise self.halt(Halt(self.ledger.root, problem, MAKE_ROOM))

    def _is_alive(self, worker: str) -> bool:
        if worker == self._worker:
            return True
        return held_content(self.ledger.lock(f"worker-{worker}")) is not None
