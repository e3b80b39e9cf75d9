"""What a live run would buy, and its likely cost, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tabulate import tabulate

from routeaudit.collect.coding.free_lanes import lane_remarks, refusals
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.modes import Cell
from routeaudit.collect.progress import AnyProgress
from routeaudit.collect.remarks import headroom
from routeaudit.ledger.journal import Forecast
from routeaudit.ledger.recovery import spent_by
from routeaudit.words import count, dollars, listing

FEWEST_AUDITED = 25


@dataclass(frozen=True)
class DueCell:
    task: str
    cell: Cell
    likely: Forecast
    certain: bool
    """False where the mode may not want it, once cheaper cells have run."""
    changed: list[str]
    """For a stale cell, the anchors that have changed since it was bought."""


def cells_due(progress: AnyProgress) -> list[DueCell]:
    stale = progress.stale()
    return [
        DueCell(
            s.task,
            cell,
            progress.likely_cost(s.task, cell),
            chosen.certain,
            stale.get((s.task, cell), []),
        )
        for s in progress.due
        for cell, chosen in s.missing.items()
    ]


def plan(progress: AnyProgress, each_cell: bool) -> Iterator[str]:
    experiment, settings = progress.experiment, progress.experiment.settings
    due, (questions, judging) = cells_due(progress), progress.judging()
    yield f"{count(len(progress.states), settings.noun)}, in mode {settings.mode}.\n"
    yield _table(_by_model(progress, due))
    if each_cell and due:
        yield _table(_by_cell(due))
    if changed := sorted({anchor for cell in due for anchor in cell.changed}):
        yield f"Changed since the stale cells were bought: {listing(changed)}."
    if questions:
        yield f"Judges have {count(questions, 'question')} to answer, for about {dollars(judging)}."
    least = judging + sum(cell.likely.cost for cell in due if cell.certain)
    most = judging + sum(cell.likely.cost for cell in due)
    likely = " to ".join(dict.fromkeys(map(dollars, [least, most])))
    whole = f"Going through every {settings.noun}" if experiment.pairing else "Completing it"
    yield f"{whole} would likely cost {likely}." if due or questions else "Nothing to buy."
    audit = settings.audit_fraction
    if (
        settings.mode == "cost_optimal"
        and audit < 1
        and audit * len(progress.states) < FEWEST_AUDITED
    ):
        yield "So few tasks may leave the audit too small for a verdict. Mode full needs none."
    if experiment.pairing:
        from routeaudit.collect.until_decided.outlook import from_ledger  # Slow.

        yield from from_ledger(progress)
    if isinstance(progress, CodingProgress):
        yield from _about_challenges(progress)
    yield from headroom(experiment) if due else []
    cap = 0 if settings.require_zero_cost else settings.max_cost
    budget = ", and has no `max_cost`" if cap is None else f" of {dollars(cap)}"
    yield f"The study has spent {dollars(spent_by(experiment.ledger, progress.journal))}{budget}."


def _table(rows: Iterator[list[str]]) -> str:
    return tabulate([*rows], "firstrow", disable_numparse=True) + "\n"


def _by_model(progress: AnyProgress, due: list[DueCell]) -> Iterator[list[str]]:
    yield ["model", "have", "missing", "stale", "maybe", "likely cost", "from"]
    have = Counter(cell.model for state in progress.states for cell in state.bought)
    for model in progress.experiment.names:
        own = [cell for cell in due if cell.cell.model == model]
        stale = sum(cell.certain and bool(cell.changed) for cell in own)
        maybe = sum(not cell.certain for cell in own)
        basis = "past cells" if all(cell.likely.measured for cell in own) else "a guess"
        counts = map(str, [have[model], len(own) - stale - maybe, stale, maybe])
        yield [model, *counts, dollars(sum(cell.likely.cost for cell in own)), basis if own else ""]


def _by_cell(due: list[DueCell]) -> Iterator[list[str]]:
    yield ["task", "model", "arm", "replicate", "likely cost", "state"]
    for one in due:
        why = f"stale: {listing(one.changed)}" if one.changed else "missing"
        about = [str(one.cell.replicate), dollars(one.likely.cost), why if one.certain else "maybe"]
        yield [one.task, one.cell.model, one.cell.arm or "", *about]


def _about_challenges(progress: CodingProgress) -> Iterator[str]:
    if ungraded := sum(len(state.ungraded) for state in progress.states):
        yield f"To grade again, for free: {count(ungraded, 'patch', 'patches')}."
    yield from lane_remarks(progress, progress.journal)
    yield from (f"A live run would refuse {refusal}" for refusal in refusals(progress))
