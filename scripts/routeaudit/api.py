"""The routing study as one function, for scripts and notebooks. It starts no workflow."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from routeaudit.config.base import explain
from routeaudit.config.routing import Routing
from routeaudit.config.source import Source
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.policy import Policy
from routeaudit.readers.frames import FrameSource
from routeaudit.readers.outcomes import read_outcomes
from routeaudit.readers.tasks import read_tasks
from routeaudit.report.notebook import as_html
from routeaudit.results.recommendation import Verdict
from routeaudit.results.routing import RoutingResult
from routeaudit.routing.embeddings import embed_study
from routeaudit.routing.evidence import Evidence, still_to_come
from routeaudit.routing.spreadsheet import strategies_table
from routeaudit.routing.study import RoutingStudy, study_routing
from routeaudit.tables.export import rounded
from routeaudit.words import SIMULATED
from routeaudit.workflow.routing_files import save_routing

Table = pd.DataFrame | pl.DataFrame | str | PathLike[str] | dict[str, Any]
"""A frame, a path, or a source as a study file writes it, such as `{"path": …, "columns": …}`."""
_STUDY_SETTINGS = ("registry", "seed", "models")


@dataclass(frozen=True, repr=False)
class Audit:
    _study: RoutingStudy

    @property
    def metrics(self) -> RoutingResult:
        """All that `metrics.json` holds."""
        return self._study.result

    @property
    def verdict(self) -> Verdict:
        return self.metrics.verdict

    @property
    def if_verified(self) -> Verdict:
        return self.metrics.if_verified

    @property
    def policy(self) -> Policy:
        """The strategy that passed, or the frontier alone where none did."""
        return self._study.policy

    @property
    def policies(self) -> dict[str, Policy]:
        """Each strategy that can be deployed, with its status."""
        return self._study.policies

    @cached_property
    def strategies(self) -> pd.DataFrame:
        """The columns of `strategies.csv`."""
        table = rounded(strategies_table(self.metrics))
        table = table.with_columns(simulated=True) if self.metrics.simulated else table
        return pd.DataFrame({column.name: column.to_numpy() for column in table})

    def save(self, folder: str | PathLike[str]) -> None:
        """Write what the workflow puts in `results/<study>/routing/`, but for the diagnostics."""
        save_routing(self._study, Path(folder))

    def __repr__(self) -> str:
        lines = [f"{said.status}: {said.sentence}" for said in self.metrics.statements]
        return "\n".join([*[SIMULATED] * self.metrics.simulated, *lines, *self.metrics.warnings])

    def _repr_html_(self) -> str:
        return as_html(self.metrics)


def audit(
    outcomes: Table | list[Table], tasks: Table | list[Table] | None = None, **settings: Any
) -> Audit:
    """Which policy matches the best model for the least money?

    `settings` are those of `routing:` in a study file, and its `registry`, `seed` and `models`.
    A fault in them or in the tables raises `InputError`.
    """
    given = {name: settings.pop(name) for name in _STUDY_SETTINGS if name in settings}
    try:
        given |= {"outcomes": _sources(outcomes, "outcomes"), "tasks": _sources(tasks, "tasks")}
        study = Study(study="audit", routing=Routing(**settings), **given)
    except ValidationError as error:
        raise InputError("audit", *explain(error)) from None
    registry, routing = study.known_models, study.routing
    cells, summary = read_outcomes(study.outcomes, study.models, registry, signals=routing.signals)
    if awaited := still_to_come(cells, registry, routing):
        raise InputError("outcomes", awaited, "Add some, or name another control_model.")
    described = read_tasks(study.tasks)
    text = (
        embed_study(cells, described, routing.embedder, study.seed) if routing.reads_text else None
    )
    vectors, control = (text.vectors, text.control) if text else (None, None)
    evidence = Evidence.of(cells, summary, registry, routing, study.seed, described, vectors)
    # Its matrices are small, and threads only fight over them.
    with threadpool_limits(1):
        return Audit(study_routing(evidence, control))


def _sources(given: Table | list[Table] | None, name: str) -> list[Source | str | dict[str, Any]]:
    def source(table: Table) -> Source | str | dict[str, Any]:
        options = table if isinstance(table, dict) else {"path": table}
        if isinstance(frame := options.get("path"), pd.DataFrame | pl.DataFrame):
            return FrameSource(**options | {"path": Path(f"the frame of {name}"), "frame": frame})
        if isinstance(table, str | PathLike):
            return fspath(table)
        if isinstance(table, dict):
            return table
        problem = f"this is a {type(table).__name__}"
        raise InputError(name, problem, "Pass a pandas or polars DataFrame, or a path.")

    return [source(t) for t in (given if isinstance(given, list) else [given]) if t is not None]
