"""Refusing to buy a cell that the study's own files already have."""

from routeaudit.collect.progress import AnyProgress
from routeaudit.config.source import Source
from routeaudit.errors import InputError


def refuse_overlap(progress: AnyProgress, outcomes: list[Source]) -> None:
    if not outcomes:
        return
    from routeaudit.readers.outcomes import read_source  # Slow, and most studies have none.
    from routeaudit.readers.reading import Wanted

    due = {(state.task, cell.model) for state in progress.due for cell in state.missing}
    for source in outcomes:
        table = read_source(source, Wanted()).table
        for task, model in sorted(due.intersection(table.select("task", "model").iter_rows())):
            problem = f"this already has task '{task}' on model '{model}', which would be bought"
            remedy = "Leave that model out of `collect.models`, or the task out of `collect.tasks`."
            raise InputError(source.location, problem, remedy)
