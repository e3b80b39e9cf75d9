"""The jobs that can spend: one to open a live run, then one per challenge."""

from contextlib import suppress
from pathlib import Path

from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.collect.coding.experiment import Order
from routeaudit.collect.coding.free_lanes import lanes_due, refusals
from routeaudit.collect.coding.metered_model import request_fields
from routeaudit.collect.coding.progress import Shelf, Stock
from routeaudit.collect.coding.scripted import respond
from routeaudit.collect.coding.task import Buyer
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.ledger.budget import new_id
from routeaudit.llm.faults import BudgetStop, LanePaused
from routeaudit.tables.challenges import load_challenge


def open_run(order: Order, outcomes: list[Source], ticket: Path) -> None:
    """Check all that can be checked before a sandbox starts, and name the run for its jobs."""
    stock = Stock(order)
    shelves, lanes = stock.due, lanes_due(stock)
    for refusal in refusals(stock):
        raise refusal
    for shelf in shelves:
        order.sandboxes.check(shelf.challenge)
    if outcomes:
        _refuse_overlap(shelves, outcomes)
    run = new_id()
    if lanes:
        with client_for(order, run) as client:
            for offer in map(order.registry.offer, lanes):
                preflight.probe_lane(client, offer, request_fields(offer))
    unpaid = (s for s in shelves if s.lacks_label or any(c.model not in lanes for c in s.missing))
    if first := next(unpaid, None):
        with client_for(order, run) as client, suppress(BudgetStop, LanePaused):
            budget = client.budget
            budget.require(Buyer(order, client, first.challenge).forecast(budget.journal))
            preflight.check(client, order.offers, order.settings.prompt_budget, request_fields)
    ticket.write_text(run, encoding="ascii")


def buy_challenge(
    order: Order, task: str, ticket: Path, done: Path, owner: int | None = None
) -> None:
    challenge = load_challenge(order.settings.challenges, task)
    with client_for(order, ticket.read_text(encoding="ascii"), owner) as client:
        Buyer(order, client, challenge).complete()
    done.touch()


def client_for(order: Order, run: str, owner: int | None = None) -> Client:
    client = Client(order.registry, order.settings, order.study, run, respond, order.overlay)
    return client.ending_with(owner)


def _refuse_overlap(shelves: list[Shelf], outcomes: list[Source]) -> None:
    from routeaudit.readers.outcomes import read_outcomes  # Slow, and only this job needs it.

    due = {(shelf.task, cell.model) for shelf in shelves for cell in shelf.missing}
    for source in outcomes:
        table, _ = read_outcomes(source, [])
        for task, model in sorted(due.intersection(table.select("task", "model").iter_rows())):
            problem = f"this already has task '{task}' on model '{model}', which would be bought"
            remedy = "Leave that model out of `collect.models`, or the task out of `collect.tasks`."
            raise InputError(source.location, problem, remedy)
