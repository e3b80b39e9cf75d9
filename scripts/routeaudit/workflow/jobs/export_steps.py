"""The job that writes the ledger's coding runs, and their stamps if any, as a table of steps."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.stamp.captures import Stamps
from routeaudit.collect.stamp.table import challenge_steps, gate_remarks, gate_table
from routeaudit.files import read_text, write_json
from routeaudit.tables.export import write_csv
from routeaudit.tables.steps import SCHEMA


def export_steps(
    experiment: CodingExperiment, stamps: Path | None, steps: Path, remarks: Path, gate: Path
) -> None:
    states = sorted(
        (s for s in CodingProgress(experiment).states if s.bought), key=lambda s: s.task
    )
    gated = {
        state.task: Stamps.model_validate_json(read_text(stamps / f"{state.task}.json"))
        for state in states
        if stamps
    }
    # A challenge at a time, so that memory doesn't grow with the ledger.
    with TemporaryDirectory(dir=steps.parent) as folder:
        parts = [Path(folder, f"{number}.parquet") for number in range(len(states) + 1)]
        pl.DataFrame(schema=SCHEMA).write_parquet(parts[0])
        for state, part in zip(states, parts[1:], strict=True):
            challenge_steps(state, gated.get(state.task, Stamps())).write_parquet(part)
        pl.scan_parquet(parts, glob=False).sink_parquet(steps)
    write_csv(gate, gate_table(gated), simulated=False)
    write_json(remarks, gate_remarks(gated, gate))
