"""What a live run would buy, and its likely cost."""

from collections import defaultdict
from dataclasses import dataclass

from routeaudit.collect.coding.forecast import LABEL, cell_cost
from routeaudit.collect.coding.modes import Cell
from routeaudit.collect.coding.progress import Stock
from routeaudit.collect.coding.runs import RUN, Run


@dataclass(frozen=True)
class Due:
    task: str
    cell: Cell
    cost: float
    measured: bool
    certain: bool
    """False where the mode may not want it, once cheaper cells have run."""
    changed: list[str]
    """For a stale cell, the anchors that have changed since it was bought."""


def cells_due(stock: Stock) -> list[Due]:
    history = defaultdict(list)
    tasks = {shelf.task for shelf in stock.shelves}
    # A stale cell's cost is still a better guide than a guess.
    for run in map(Run.of, stock.order.ledger.records(RUN)):
        if run.task in tasks:
            history[run.model, run.arm].append(run.cost)
    stale, due = stock.stale(), []
    for shelf in stock.due:
        for cell, pick in shelf.missing.items():
            likely, changed = cell_cost(shelf.offer(cell), history), stale.get((shelf.task, cell))
            due.append(
                Due(shelf.task, cell, likely.cost, likely.measured, pick.certain, changed or [])
            )
    return due


def labels_due(stock: Stock) -> tuple[int, float]:
    judge, number = stock.order.judge, sum(shelf.lacks_label for shelf in stock.due)
    return number, number * judge.price.of(**LABEL) if judge else 0
