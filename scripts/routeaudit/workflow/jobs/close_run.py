"""The job that ends a live run of coding challenges, and says how far it got."""

import sys
from pathlib import Path

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import Progress
from routeaudit.collect.coding.remarks import remarks_on
from routeaudit.collect.shortfall import spending
from routeaudit.ledger.journal import Journal
from routeaudit.workflow.ledger_state import write_state


def close_run(experiment: CodingExperiment, state: Path) -> None:
    progress, journal = Progress(experiment), Journal(experiment.ledger.journal(experiment.study))
    spent = spending(journal, experiment.settings.cap)
    print(spent, *remarks_on(progress, journal), sep="\n", file=sys.stderr)
    write_state(state, progress.files(), complete=not progress.due)
