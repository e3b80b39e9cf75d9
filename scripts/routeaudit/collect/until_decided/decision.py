"""The verdict of an `until_decided` study, from the ledger alone."""

from pathlib import Path

import numpy as np

from routeaudit.collect.coding.experiment import Order
from routeaudit.collect.coding.progress import Stock
from routeaudit.collect.until_decided.comparison import Contest, Pair
from routeaudit.collect.until_decided.stopping import UNDECIDED, Standing
from routeaudit.files import Json, write_json
from routeaudit.stats.noninferiority import clearly_positive
from routeaudit.words import count, dollars, percent


def write_decision(order: Order, decision: Path) -> None:
    write_json(decision, decision_of(Stock(order)))


def decision_of(stock: Stock) -> Json:
    contest, standing = stock.order.contest, stock.standing
    assert contest and standing
    rates = costs = dict.fromkeys(["strategy", "frontier"])
    status, sentence = "UNTESTED", f"No verdict: {contest.name} has finished no task yet."
    if standing.pairs:
        total, tasks = Pair(*np.sum(standing.pairs, axis=0)), len(standing.pairs)
        rates = {"strategy": total.passed / tasks, "frontier": total.frontier_passed / tasks}
        costs = {"strategy": total.cost, "frontier": total.frontier_cost}
        status, found = finding(contest, standing)
        sentence = (
            f"{found} On {count(tasks, 'task')} it passed {percent(total.passed / tasks)} for "
            f"{dollars(total.cost)}, against {percent(total.frontier_passed / tasks)} for "
            f"{dollars(total.frontier_cost)}."
        )
        if contest.cascades and (verifier := contest.settings.verifier):
            sentence += (
                f" This takes your check to accept {percent(verifier.false_accept)} of failures "
                f"and reject {percent(verifier.false_reject)} of passes."
            )
    if not standing.decided and None not in stock.pairs:
        sentence += " The challenges have run out: add more to go on."
    return {
        "status": status,
        "why": "sequential",
        "strategy": contest.name,
        "frontier": stock.order.frontier,
        "tasks": len(standing.pairs),
        "available": len(stock.shelves),
        "margin": contest.settings.margin,
        "pass_rate": rates,
        "cost": costs,
        "cascades": contest.cascades,
        "verifier": "set" if contest.settings.verifier else "unknown",
        "simulated": any(offer.provider.scripted for offer in stock.order.offers),
        "sentence": sentence,
    }


def finding(contest: Contest, standing: Standing) -> tuple[str, str]:
    """The status, and its words. A PASS needs a saving as well as the test's word."""
    total = Pair(*np.sum(standing.pairs, axis=0))
    name, frontier = contest.name, contest.frontier[0]
    margin = f"{100 * contest.settings.margin:g} points"
    test = "by an anytime-valid test"
    if not total.passed + total.frontier_passed:
        return "UNTESTED", f"No verdict: neither {name} nor {frontier} has solved a task."
    if standing.status == "FAIL":
        return "FAIL", f"{name} falls more than {margin} short of {frontier}, {test}."
    if not standing.decided:
        return UNDECIDED, f"It isn't known yet whether {name} is within {margin} of {frontier}."
    matches = f"{name} is at most {margin} short of {frontier}, {test}"
    savings = np.array([pair.frontier_cost - pair.cost for pair in standing.pairs])
    if clearly_positive(savings):
        return (
            "PASS",
            f"{matches}, and costs {percent(savings.sum() / total.frontier_cost, 0)} less.",
        )
    return UNDECIDED, f"{matches}, but shows no clear saving."
