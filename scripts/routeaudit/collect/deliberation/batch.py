"""Buying many things side by side, in order, until they are bought or the money runs out."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import fmean
from threading import Event

from routeaudit.collect.client import Client
from routeaudit.ledger.journal import Forecast, Journal
from routeaudit.llm.faults import BudgetStop, ProviderFault

MAX_FAULTS_IN_A_ROW = 5
log = logging.getLogger(__name__)

Buy = Callable[[], float]
"""Buys one thing, and returns what that newly cost."""


@dataclass
class Batch:
    client: Client
    kind: str
    workers: int
    _costs: list[float] = field(default_factory=list)
    _faults: int = 0
    _stopped: Event = field(default_factory=Event)

    def buy(self, items: Mapping[str, Buy]) -> bool:
        """Whether every item had its try. One that fails is left for the next run, to go last."""
        names = sorted(items, key=lambda name: name in self.client.budget.journal.faults)
        with ThreadPoolExecutor(self.workers) as threads:
            try:
                self.client.results([threads.submit(self._buy, n, items[n]) for n in names])
                return not self._stopped.is_set()
            finally:
                self._stopped.set()

    def _buy(self, name: str, buy: Buy) -> None:
        if self._stopped.is_set():
            return
        try:
            with self.client.budget.hold(name, self._forecast):
                if not self._stopped.is_set():
                    self._costs.append(buy())
                    self._faults = 0
        except BudgetStop:
            self._stopped.set()
        except ProviderFault as fault:
            log.warning("%s is left for the next run: %s", name, fault)
            self.client.budget.note("fault", purchase=name, kind=self.kind, reason=str(fault))
            self._faults += 1
            if self._faults >= MAX_FAULTS_IN_A_ROW:
                self._stopped.set()
        except BaseException:
            self._stopped.set()
            raise

    def _forecast(self, journal: Journal) -> Forecast:
        """The first item goes alone, and measures what the others will cost."""
        if self._costs:
            return Forecast(fmean(self._costs[-100:]), measured=True)
        return Forecast(self.client.budget.cap, measured=False)
