"""The job that ends a live run of coding challenges, and says how far it got."""

import sys
from pathlib import Path

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.shortfall import spending
from routeaudit.ledger.recovery import spent_by
from routeaudit.workflow.ledger_state import write_state


def close_run(experiment: CodingExperiment, state: Path) -> None:
    progress = CodingProgress(experiment)
    spent, cap = spent_by(experiment.ledger, progress.journal), experiment.settings.cap
    print(spending(spent, cap), file=sys.stderr)
    write_state(state, progress.files(), complete=not progress.due)
