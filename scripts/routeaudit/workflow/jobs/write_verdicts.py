"""The job that writes the verdicts that the ledger has."""

from pathlib import Path

import polars as pl

from routeaudit.collect.judges.questions import questions_on, verdicts_on
from routeaudit.config.judges import Judges
from routeaudit.config.registry import Registry
from routeaudit.files import write_json
from routeaudit.ledger.store import Ledger


def write_verdicts(
    undecided: Path, settings: Judges, registry: Registry, study: str, verdicts: Path, remarks: Path
) -> None:
    questions = questions_on(pl.read_parquet(undecided), settings, registry)
    table, said = verdicts_on(questions, Ledger(settings.ledger), study)
    table.write_parquet(verdicts)
    write_json(remarks, said)
