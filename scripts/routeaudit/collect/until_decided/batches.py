"""The one job of `until_decided`: buy a batch on threads, test, and go on or stop."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from routeaudit.collect.coding.experiment import Order
from routeaudit.collect.coding.jobs import client_for
from routeaudit.collect.coding.progress import Shelf, pairs_of
from routeaudit.collect.coding.task import Buyer
from routeaudit.collect.until_decided.comparison import Pair
from routeaudit.collect.until_decided.stopping import until_decided
from routeaudit.tables.challenges import Challenge


def buy_until_decided(
    order: Order, workers: int, ticket: Path, done: Path, owner: int | None = None
) -> None:
    assert order.contest
    run, size = ticket.read_text(encoding="ascii"), order.settings.batch
    with client_for(order, run, owner) as client, ThreadPoolExecutor(workers) as threads:

        def buy(challenge: Challenge) -> Shelf:
            buyer = Buyer(order, client, challenge)
            buyer.complete()
            return buyer.shelf

        def batches() -> Iterator[list[Pair | None]]:
            for start in range(0, len(order.challenges), size):
                jobs = [threads.submit(buy, one) for one in order.challenges[start : start + size]]
                yield pairs_of(client.results(jobs), client.budget.journal)

        until_decided(batches(), order.contest.settings.margin)
    done.touch()
