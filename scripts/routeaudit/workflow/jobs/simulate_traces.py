"""The job that writes simulated traces."""

from pathlib import Path

import msgspec

from routeaudit.simulated.traces import simulate
from routeaudit.tables.traces import Trace


def simulate_traces(seed: int, traces: Path, size: int = 600) -> None:
    write_traces(traces, simulate(seed, size))


def write_traces(path: Path, traces: list[Trace]) -> None:
    path.write_bytes(msgspec.json.Encoder().encode_lines(traces))
