"""The job that writes the table of steps, and its summary."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from routeaudit.config.source import Source
from routeaudit.files import write_json
from routeaudit.readers.trajectories import STEPS_AT_ONCE, read_steps
from routeaudit.results.storage import read_as


def import_steps(
    sources: list[Source],
    made: list[Path],
    remarks: list[Path],
    table: Path,
    summary: Path,
    detectors: Sequence[str] = (),
) -> None:
    """`made` holds the tables that other rules wrote, and `remarks` their lists of warnings."""
    warnings = [remark for path in remarks for remark in read_as(path, list[str])]
    with TemporaryDirectory(dir=table.parent) as scratch:
        steps, described = read_steps(sources, made, warnings, Path(scratch), detectors)
        steps.sink_parquet(table, row_group_size=STEPS_AT_ONCE)
    write_json(summary, described)
