"""The job that writes the ledger's deliberations as traces."""

from pathlib import Path

import msgspec

from routeaudit.collect.deliberation.experiment import DeliberationExperiment
from routeaudit.collect.deliberation.traces import traces_of
from routeaudit.files import write_json


def write_traces(
    experiment: DeliberationExperiment, study: str, traces: Path, remarks: Path
) -> None:
    found, said = traces_of(experiment, study)
    traces.write_bytes(msgspec.json.Encoder().encode_lines(found))
    write_json(remarks, said)
