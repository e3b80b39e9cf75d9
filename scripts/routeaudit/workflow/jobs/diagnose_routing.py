"""The job for the checks on the task text."""

from pathlib import Path
from typing import Any

from routeaudit.files import write_json
from routeaudit.results.storage import Pending
from routeaudit.routing.diagnostics import diagnose
from routeaudit.workflow.jobs.routing_tables import RoutingTables


def write_diagnostics(diagnostics: Path, **inputs: Any) -> None:
    tables = RoutingTables(**inputs)
    evidence = tables.evidence("Nothing to check")
    result = evidence if isinstance(evidence, Pending) else diagnose(evidence, tables.instrument())
    write_json(diagnostics, result)
