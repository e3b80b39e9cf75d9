"""The metered client, through which every paid call goes."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from routeaudit.collect.interrupts import Permit, noting_signals
from routeaudit.collect.lane_gate import LaneGate
from routeaudit.collect.purchase import Purchase
from routeaudit.collect.shortfall import opened, recovered, spending
from routeaudit.config.lanes import Overlay
from routeaudit.config.registry import Offer, Registry
from routeaudit.config.spending import Spending
from routeaudit.files import Json, digest
from routeaudit.ledger.budget import Budget, new_id
from routeaudit.ledger.locks import holding
from routeaudit.ledger.store import Ledger
from routeaudit.llm.endpoint import Endpoint
from routeaudit.llm.providers import Providers
from routeaudit.llm.scripted import Responder, say_ok


class Client(ExitStack):
    """A context manager, which threads may share. Only a live run may make one.

    Workers that are given the same `run` halt together. `script` answers for scripted providers.
    A signal halts the run, and so does the end of the workflow's `permit`.
    """

    def __init__(
        self,
        registry: Registry,
        settings: Spending,
        study: str,
        run: str | None = None,
        script: Responder = say_ok,
        overlay: Overlay | None = None,
        permit: Path | None = None,
    ) -> None:
        super().__init__()
        self.registry, self.settings = registry, settings
        self.ledger = Ledger(settings.ledger)
        self.budget = Budget(self.ledger, study, settings.cap, run or new_id())
        self.callback(self.budget.close)
        self.gate = LaneGate(overlay or Overlay(), self.budget, settings.request_timeout)
        self.providers = self.enter_context(Providers(registry, script))
        self._permit = Permit(permit) if permit else None

    def __enter__(self) -> Self:
        signalled, permit = self.enter_context(noting_signals()), self._permit
        self.budget.is_interrupted = lambda: signalled() or bool(permit and permit.is_revoked)
        try:
            self._open_budget()
        except BaseException:
            self.close()
            raise
        return self

    @contextmanager
    def purchase(self, kind: str, identity: Json, task: str | None = None) -> Iterator[Purchase]:
        """The sole right to buy one thing. Whoever comes second waits, then gets it for free."""
        key = digest(identity)
        with holding(self.ledger.lock(f"{key[:2]}/{key}")):
            yield Purchase(key, kind, task, self.budget, self.settings, self.providers, self.gate)

    def endpoint(self, offer: Offer) -> Endpoint:
        return self.providers.endpoint(offer)

    def print_spending(self) -> None:
        with self.budget.locked() as journal:
            is_stopped = self.budget.run in journal.budget_stops
            print(spending(journal.spent, self.budget.cap, is_stopped), file=sys.stderr)

    def _open_budget(self) -> None:
        budget = self.budget
        with budget.locked() as journal:
            is_new, others = not journal.lines.count, self.ledger.journals()
            if lost := budget.open():
                print(recovered(journal, lost), file=sys.stderr)
            elif is_new:
                print(opened(self.ledger, budget.study, budget.cap, others), file=sys.stderr)
