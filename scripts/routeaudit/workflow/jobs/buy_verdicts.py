"""The job that buys the judges' verdicts."""

from pathlib import Path

import polars as pl

from routeaudit.collect.client import Client
from routeaudit.collect.judges.buying import ask_judges
from routeaudit.collect.judges.questions import questions_on, unanswered
from routeaudit.config.judges import Judges
from routeaudit.config.registry import Registry
from routeaudit.ledger.kinds import VERDICT
from routeaudit.workflow.ledger_state import write_state


def buy_verdicts(
    undecided: Path,
    settings: Judges,
    registry: Registry,
    study: str,
    state: Path,
    permit: Path | None = None,
) -> None:
    questions = questions_on(pl.read_parquet(undecided), settings, registry)
    with Client(registry, settings, study, permit=permit) as client:
        ask_judges(questions, settings, client)
        client.print_spending()
    complete = not unanswered(questions, client.ledger)
    write_state(state, client.ledger.paths(VERDICT), complete)
