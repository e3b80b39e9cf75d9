"""What a live run would buy, and its likely cost."""

from collections import defaultdict
from dataclasses import dataclass

from routeaudit.collect.coding.forecast import LABEL, cell_cost
from routeaudit.collect.coding.modes import Cell
from routeaudit.collect.coding.progress import Progress
from routeaudit.collect.coding.runs import AgentRun
from routeaudit.ledger.kinds import RUN


@dataclass(frozen=True)
class DueCell:
    task: str
    cell: Cell
    cost: float
    measured: bool
    certain: bool
    """False where the mode may not want it, once cheaper cells have run."""
    changed: list[str]
    """For a stale cell, the anchors that have changed since it was bought."""


def cells_due(progress: Progress) -> list[DueCell]:
    history = defaultdict(list)
    tasks = {state.task for state in progress.states}
    # A stale cell's cost is still a better guide than a guess.
    for run in map(AgentRun.of, progress.experiment.ledger.records(RUN)):
        if run.task in tasks:
            history[run.model, run.arm].append(run.cost)
    stale, due = progress.stale(), []
    for state in progress.due:
        for cell, selection in state.missing.items():
            likely, changed = cell_cost(state.offer(cell), history), stale.get((state.task, cell))
            due.append(
                DueCell(
                    state.task, cell, likely.cost, likely.measured, selection.certain, changed or []
                )
            )
    return due


def labels_due(progress: Progress) -> tuple[int, float]:
    judge, number = progress.experiment.judge, sum(state.lacks_label for state in progress.due)
    return number, number * judge.price.of(**LABEL) if judge else 0
