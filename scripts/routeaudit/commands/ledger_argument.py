"""The argument by which a command is told which ledger to read."""

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from routeaudit.errors import InputError
from routeaudit.ledger.store import Ledger

if TYPE_CHECKING:
    from routeaudit.config.study import Study


def add_ledger_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        nargs="?",
        default=Path("ledger"),
        metavar="STUDY",
        help="a study file, or a ledger's folder (default: ledger)",
    )


def open_ledger(source: Path) -> tuple[Ledger, "Study | None"]:
    from routeaudit.config.spending import Spending
    from routeaudit.config.study import Study
    from routeaudit.workflow.wiring import study_file_of

    ledger, study = Ledger(source), None
    if not source.is_dir() and source != Spending().ledger:
        study = Study.load(study_file_of(source))
        ledger = Ledger([*study.paying_stages, Spending()][0].ledger)
    if not (ledger.journals() or ledger.paths() or ledger.tapes()):
        remedy = "Name the study or its ledger, in the folder where it ran with --live."
        raise InputError(ledger.root, "there is no ledger here", remedy)
    return ledger, study
