"""Loading the tables that the routing study's jobs share."""

from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel
from scipy.sparse import csr_array, load_npz

from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.results.diagnostics import Control
from routeaudit.results.outcomes import OutcomeSummary
from routeaudit.results.storage import Pending, read_as
from routeaudit.routing.evidence import Evidence, still_to_come


class RoutingTables(BaseModel):
    registry: Registry
    settings: Routing
    seed: int
    outcomes: Path
    summary: Path
    tasks: Path
    vectors: Path | None = None
    control: Path | None = None

    def evidence(self, nothing_yet: str) -> Evidence | Pending:
        """`nothing_yet` starts the headline of a study that can't be scored so far."""
        cells, summary = pl.read_parquet(self.outcomes), read_as(self.summary, OutcomeSummary)
        if awaited := still_to_come(cells, self.registry, self.settings):
            headline = " ".join([f"{nothing_yet}: {awaited}.", *summary.warnings])
            return Pending(headline=headline, simulated=summary.simulated)
        vectors: Any = load_npz(self.vectors) if self.vectors else csr_array((0, 0))
        tasks, known = pl.read_parquet(self.tasks), vectors if vectors.shape[0] else None
        return Evidence.of(cells, summary, self.registry, self.settings, self.seed, tasks, known)

    def instrument(self) -> Control | None:
        return read_as(self.control, Control | None) if self.control else None  # type: ignore[arg-type]
