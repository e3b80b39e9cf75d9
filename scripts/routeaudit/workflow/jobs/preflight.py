"""The job that opens a live run of coding challenges, and names it for the jobs that buy."""

from pathlib import Path

from routeaudit.collect.coding.checks import check_models, check_setup
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import Progress
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.ledger.budget import new_id


def preflight(
    experiment: CodingExperiment, outcomes: list[Source], run_id: Path, permit: Path | None = None
) -> None:
    progress, run = Progress(experiment), new_id()
    check_setup(progress)
    if outcomes:
        _refuse_overlap(progress, outcomes)
    check_models(progress, run, permit)
    run_id.write_text(run, encoding="ascii")


def _refuse_overlap(progress: Progress, outcomes: list[Source]) -> None:
    from routeaudit.readers.outcomes import read_source  # Slow, and most studies have none.

    due = {(state.task, cell.model) for state in progress.due for cell in state.missing}
    for source in outcomes:
        table, _ = read_source(source, [])
        for task, model in sorted(due.intersection(table.select("task", "model").iter_rows())):
            problem = f"this already has task '{task}' on model '{model}', which would be bought"
            remedy = "Leave that model out of `collect.models`, or the task out of `collect.tasks`."
            raise InputError(source.location, problem, remedy)
