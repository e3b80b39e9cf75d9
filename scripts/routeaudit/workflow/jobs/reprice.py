"""The job that bills the strategies at a price sheet's prices."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from routeaudit.config.base import explain
from routeaudit.errors import InputError
from routeaudit.files import file_digest, write_json
from routeaudit.results.storage import Pending, read_as
from routeaudit.routing.repricing import reprice
from routeaudit.tables.listings import PriceSheet
from routeaudit.workflow.jobs.routing_tables import RoutingTables


def write_repricing(sheet: Path, names: dict[str, str], repricing: Path, **inputs: Any) -> None:
    try:
        prices = read_as(sheet, PriceSheet)
    except ValidationError as error:
        problem = f"this is not a price sheet ({explain(error)[0]})"
        raise InputError(sheet, problem, "Write one with `routeaudit lanes prices`.") from None
    evidence = RoutingTables(**inputs).evidence("Nothing to reprice")
    if isinstance(evidence, Pending):
        write_json(repricing, evidence)
    else:
        write_json(repricing, reprice(evidence, prices, file_digest(sheet), names))
