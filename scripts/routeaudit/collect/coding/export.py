"""The ledger's runs as the tables that routing reads."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.modes import Cell
from routeaudit.collect.coding.progress import ChallengeState, Progress
from routeaudit.collect.coding.remarks import remarks_on
from routeaudit.files import Json, digest
from routeaudit.ledger.journal import Journal, calls
from routeaudit.ledger.kinds import RUN
from routeaudit.tables.columns import schema
from routeaudit.tables.outcomes import SCHEMA
from routeaudit.tables.tasks import TASKS
from routeaudit.words import count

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
    everything = Progress(experiment)
    progress = Progress(experiment.without_lanes()) if experiment.lanes else everything
    path = experiment.ledger.journal(experiment.study)
    journal = Journal(path)
    paid: dict[str, float] = defaultdict(float)
    for call, charge in calls(path):
        if call.kind == RUN and charge.is_known:
            paid[call.purchase] += charge.cost

    # The cells of a challenge that was cut short are the cheap ones, so they are no fair sample.
    short = [s for s in progress.states if s.missing and journal.ended.get(s.task) is False]
    whole = [state for state in progress.states if state not in short]
    chances, off_design = _design(experiment, whole)
    rows = []
    for state in progress.states:
        for cell in dict.fromkeys([*state.bought, *state.missing]):
            if row := _row(state, cell, paid, journal):
                if state in short or (state.task, cell) in off_design:
                    row |= {"passed": None, "stop_reason": None}
                rows.append(row | {"probability": chances.get((state.task, cell))})
    if experiment.settings.exploratory:
        rows += _lane_rows(everything, paid, journal)
    tasks = pl.DataFrame([*map(_task, progress.states)], schema(TASKS))

    said = remarks_on(everything, journal)
    if short:
        said.append(f"Left out until finished: {count(len(short), 'challenge')} cut short.")
    if off_design:
        said.append(
            f"Left out: {count(len(off_design), 'cell')} of {experiment.frontier} from outside the "
            "random audit, which would bias it."
        )
    return Tables(pl.DataFrame(rows, SCHEMA), tasks, said)


def _design(
    experiment: CodingExperiment, states: list[ChallengeState]
) -> tuple[dict[tuple[str, Cell], float | None], set[tuple[str, Cell]]]:
    """Each cell's chance of being bought, and the frontier's cells that its audit must ignore.

    A chance holds only for a sample that is exactly the one drawn: none missing and none added.
    """
    selections = {(s.task, cell): selection for s in states for cell, selection in s.wanted.items()}
    have = {
        (s.task, c) for s in states for c, found in s.bought.items() if found.passed is not None
    }
    begun = {task for task, _ in have}
    drawn = {name for name in selections if name[0] in begun}
    extra, added = have - drawn, set()
    settings = experiment.settings
    if (
        settings.mode == "cost_optimal"
        and not settings.cells
        and experiment.frontier in experiment.models
    ):
        frontier = Cell(
            experiment.frontier, experiment.registry.models[experiment.frontier].default_arm
        )
        everywhere = {(task, frontier) for task in begun}
        if not everywhere <= have and everywhere & drawn <= have:
            added = everywhere & extra
    spoilt = {cell for _, cell in (drawn - have) | (extra - added)}
    return {name: selections[name].probability for name in drawn if name[1] not in spoilt}, added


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
        }
        return (
            row | result | found.run.model_dump(include=_COPIED) | {"file": str(found.record.path)}
        )
    purchase = digest(state.identity(cell))
    fault = journal.faults.get(purchase)
    if fault or purchase in paid:
        return row | {"stop_reason": fault and fault.reason, "cost": paid.get(purchase, 0.0)}
    return None


def _lane_rows(progress: Progress, paid: dict[str, float], journal: Journal) -> Iterator[Json]:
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
