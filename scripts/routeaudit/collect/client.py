"""The metered client, through which every paid call goes."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

import psutil

from routeaudit.collect.lane_gate import LaneGate
from routeaudit.collect.purchase import Purchase
from routeaudit.collect.shortfall import spending
from routeaudit.config.lanes import Overlay
from routeaudit.config.registry import Offer, Registry
from routeaudit.config.spending import Spending
from routeaudit.files import Json, digest
from routeaudit.ledger.budget import Budget, file_lock, new_id
from routeaudit.ledger.store import Ledger
from routeaudit.llm.endpoint import Endpoint
from routeaudit.llm.faults import STOPPED
from routeaudit.llm.scripted import Responder, ScriptedServer, say_ok


class Client(ExitStack):
    """A context manager, which threads may share. Only a live run may make one.

    Workers that are given the same `run` halt together. `script` answers for scripted providers.
    """

    def __init__(
        self,
        registry: Registry,
        settings: Spending,
        study: str,
        run: str | None = None,
        script: Responder = say_ok,
        overlay: Overlay | None = None,
    ) -> None:
        super().__init__()
        self.registry, self.settings, self._script = registry, settings, script
        self.ledger = Ledger(settings.ledger)
        self.budget = Budget(self.ledger, study, settings.cap, run or new_id())
        self.callback(self.budget.close)
        self.gate = LaneGate(overlay or Overlay(), self.budget, settings.request_timeout)
        self._endpoints: dict[str, Endpoint] = {}
        self._opening = threading.Lock()

    @contextmanager
    def purchase(self, kind: str, identity: Json, task: str | None = None) -> Iterator[Purchase]:
        """The sole right to buy one thing. Whoever comes second waits, then gets it for free."""
        key = digest(identity)
        with file_lock(self.ledger, f"{key[:2]}/{key}"):
            yield Purchase(key, kind, task, self.budget, self.settings, self.endpoint, self.gate)

    def ending_with(self, owner: int | None) -> Self:
        """Jobs outlive a workflow that is killed, so the run halts when that process ends."""

        def watch(process: psutil.Process) -> None:
            process.wait()
            self.budget.halt(STOPPED)

        if owner:
            threading.Thread(target=watch, args=[psutil.Process(owner)], daemon=True).start()
        return self

    def print_spending(self) -> None:
        with self.budget.locked() as journal:
            print(spending(journal, self.budget.cap, self.budget.run), file=sys.stderr)

    def endpoint(self, offer: Offer) -> Endpoint:
        name = str(offer.model.provider)
        with self._opening:
            if name not in self._endpoints:
                url = offer.provider.base_url or self._serve_script()
                self._endpoints[name] = Endpoint(name, offer.provider, url)
                self.callback(self._endpoints[name].close)
            return self._endpoints[name]

    def _serve_script(self) -> str:
        models = self.registry.models.items()
        prices = {model.id or name: model.price for name, model in models if model.price}
        return self.enter_context(ScriptedServer(self._script, prices)).url
