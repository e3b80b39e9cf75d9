"""The job that tries ladders under other checks, for the page to explore."""

from pathlib import Path
from typing import Any

from routeaudit.files import write_json
from routeaudit.results.routing import RoutingResult
from routeaudit.results.storage import Pending, read_result
from routeaudit.results.what_if import WhatIf
from routeaudit.routing.what_if import what_if
from routeaudit.workflow.jobs.routing_tables import RoutingTables


def write_what_if(metrics: Path, ladders: Path, **inputs: Any) -> None:
    result, evidence = read_result(metrics, RoutingResult), RoutingTables(**inputs).evidence("")
    if isinstance(result, Pending) or isinstance(evidence, Pending):
        write_json(ladders, WhatIf(simulated=result.simulated, ladders=[]))
    else:
        write_json(ladders, what_if(evidence, result))
