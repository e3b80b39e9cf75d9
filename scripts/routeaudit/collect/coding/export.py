"""The ledger's runs as the tables that routing reads."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import ChallengeState, CodingProgress
from routeaudit.collect.coding.remarks import remarks_on
from routeaudit.collect.design import Design
from routeaudit.collect.marks import check_columns, on_checks, outcome_schema
from routeaudit.collect.modes import Cell
from routeaudit.files import Json, digest
from routeaudit.ledger.journal import Journal, calls
from routeaudit.ledger.kinds import RUN
from routeaudit.tables.columns import schema
from routeaudit.tables.tasks import TASKS

_COPIED = {
    "cost",
    "estimated_cost",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "calls",
    "seconds",
}


class Tables(NamedTuple):
    outcomes: pl.DataFrame
    tasks: pl.DataFrame
    remarks: list[str]


def tables_of(experiment: CodingExperiment) -> Tables:
    everything = CodingProgress(experiment)
    progress = CodingProgress(experiment.without_lanes()) if experiment.lanes else everything
    journal, design = progress.journal, Design.of(progress)
    paid: dict[str, float] = defaultdict(float)
    for call, charge in calls(journal.lines.path):
        if call.kind == RUN and charge.is_known:
            paid[call.purchase] += charge.cost
    rows = [
        design.applied(row, cell)
        for state in progress.states
        for cell in dict.fromkeys([*state.bought, *state.missing])
        if (row := _row(state, cell, paid, journal))
    ]
    if experiment.settings.exploratory:
        rows += _lane_rows(everything, paid, journal)
    tasks = pl.DataFrame([*map(_task, progress.states)], schema(TASKS))
    said = [*remarks_on(everything), *design.remarks()]
    said += on_checks(s.check(found) for s in progress.states for found in s.bought.values())
    return Tables(pl.DataFrame(rows, outcome_schema(experiment.settings.check)), tasks, said)


def _row(
    state: ChallengeState, cell: Cell, paid: dict[str, float], journal: Journal
) -> Json | None:
    """A finished run, or an attempt that has no outcome but may have a cost."""
    row = {"task": state.task, **cell._asdict(), "simulated": state.offer(cell).provider.scripted}
    if found := state.bought.get(cell):
        result = {
            "passed": found.passed,
            "stop_reason": found.stop_reason,
            "submitted": found.run.patch is not None,
            "no_regression": found.no_regression(state.challenge),
        } | check_columns(state.experiment.settings.check, state.check(found))
        return (
            row | result | found.run.model_dump(include=_COPIED) | {"file": str(found.record.path)}
        )
    purchase = digest(state.identity(cell))
    fault = journal.faults.get(purchase)
    if fault or purchase in paid:
        return row | {"stop_reason": fault and fault.reason, "cost": paid.get(purchase, 0.0)}
    return None


def _lane_rows(
    progress: CodingProgress, paid: dict[str, float], journal: Journal
) -> Iterator[Json]:
    """A lane's estimate is what its tokens would cost on the cheapest paid listing."""
    for state in progress.states:
        for cell, found in state.bought.items():
            lane, run = progress.experiment.overlay.lanes.get(cell.model), found.run
            if lane and (row := _row(state, cell, paid, journal)):
                tokens = run.input_tokens, run.output_tokens, run.cached_tokens
                yield row | {"estimated_cost": lane.list_price and lane.list_price.of(*tokens)}


def _task(state: ChallengeState) -> Json:
    """The spec's own difficulty stays out: whoever set it had seen the fix."""
    challenge, label = state.challenge, state.label.body if state.label else {}
    return {
        "task": state.task,
        "text": challenge.problem_statement,
        "group": challenge.repo,
        "difficulty": str(label["difficulty"]) if label.get("difficulty") else None,
        "judge_cost": label.get("cost"),
    }
