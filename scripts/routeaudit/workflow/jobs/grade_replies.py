"""The job that grades and checks the ledger's replies, and writes them as outcomes."""

from pathlib import Path

from routeaudit.collect.marks import load_functions
from routeaudit.collect.prompts.export import outcomes_of
from routeaudit.collect.prompts.progress import PromptExperiment, PromptProgress
from routeaudit.files import write_json


def grade_replies(experiment: PromptExperiment, outcomes: Path, remarks: Path) -> None:
    load_functions(experiment)
    table, said = outcomes_of(PromptProgress(experiment))
    table.write_parquet(outcomes)
    write_json(remarks, said)
