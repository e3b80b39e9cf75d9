"""Check every record of a ledger against its checksum, its invariants and the raw replies."""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from routeaudit.commands.ledger_argument import add_ledger_argument, open_ledger
from routeaudit.errors import InputError
from routeaudit.words import count


def add_arguments(parser: ArgumentParser) -> None:
    add_ledger_argument(parser)
    parser.add_argument(
        "--mend", action="store_true", help="enter what the study's journal has lost"
    )


def main(args: Namespace) -> int:
    from routeaudit.collect.experiment import Experiment
    from routeaudit.collect.kinds import progress_of
    from routeaudit.collect.shortfall import lost_calls
    from routeaudit.collect.validation import OPTIONAL, inspect
    from routeaudit.ledger.budget import Budget, new_id

    ledger, study = open_ledger(args.source)
    if args.mend:
        if not study:
            raise InputError("--mend", "a journal belongs to a study", "Name the study's file.")
        with closing(Budget(ledger, study.study, 0, new_id())) as budget:
            print(f"Entered again: {lost_calls(budget.open())}.")
    found = inspect(ledger)
    if study and study.collect and not found.errors:
        for (task, cell), changed in progress_of(Experiment.of(study)).stale().items():
            found.warnings.append(f"{task} on {cell.model} is stale: {', '.join(changed)} changed")
    for kind, messages in {"warning": found.warnings, "error": found.errors}.items():
        for message in messages:
            print(f"{kind}: {message}")
    if found.runs:
        known = ", ".join(f"{name} on {found.coverage[name]:,}" for name in OPTIONAL)
        print(f"Optional fields, of {count(found.runs, 'run')}: {known}.")
    print(
        f"{count(found.records, 'record')} in {ledger.root}: {count(len(found.errors), 'error')}."
    )
    return 1 if found.errors else 0
