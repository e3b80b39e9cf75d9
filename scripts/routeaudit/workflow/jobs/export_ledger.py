"""The job that writes the ledger's coding runs as the tables that routing reads."""

from pathlib import Path

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.export import tables_of
from routeaudit.files import write_json


def export_ledger(experiment: CodingExperiment, outcomes: Path, tasks: Path, remarks: Path) -> None:
    tables = tables_of(experiment)
    tables.outcomes.write_parquet(outcomes)
    tables.tasks.write_parquet(tasks)
    write_json(remarks, tables.remarks)
