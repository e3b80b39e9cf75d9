"""The job that writes the tables of candidates and of runs."""

from pathlib import Path

from routeaudit.config.source import Source
from routeaudit.readers.traces import read_traces


def import_traces(sources: list[Source], made: list[Path], candidates: Path, runs: Path) -> None:
    """`made` holds the traces that other rules wrote."""
    polls, traces = read_traces(sources, made)
    polls.write_parquet(candidates)
    traces.write_parquet(runs)
