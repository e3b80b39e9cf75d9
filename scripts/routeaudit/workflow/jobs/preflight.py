"""The job that opens a live run of coding challenges, and names it for the jobs that buy."""

from pathlib import Path

from routeaudit.collect.coding.checks import check_models, check_setup
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.marks import load_functions
from routeaudit.collect.overlap import refuse_overlap
from routeaudit.config.source import Source
from routeaudit.ledger.budget import new_id


def preflight(
    experiment: CodingExperiment, outcomes: list[Source], run_id: Path, permit: Path | None = None
) -> None:
    progress, run = CodingProgress(experiment), new_id()
    check_setup(progress)
    load_functions(experiment)
    refuse_overlap(progress, outcomes)
    check_models(progress, run, permit)
    run_id.write_text(run, encoding="ascii")
