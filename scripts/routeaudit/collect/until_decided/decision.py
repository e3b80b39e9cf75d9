"""The verdict of an `until_decided` study, from the ledger alone."""

import numpy as np

from routeaudit.collect.coding.progress import Progress
from routeaudit.collect.until_decided.comparison import Pair, PairedComparison
from routeaudit.collect.until_decided.stopping import UNDECIDED, SequentialResult
from routeaudit.files import Json
from routeaudit.stats.noninferiority import clearly_positive
from routeaudit.words import count, dollars, percent


def decision_of(progress: Progress) -> Json:
    comparison, result = progress.experiment.comparison, progress.test_result
    assert comparison and result
    rates = costs = dict.fromkeys(["strategy", "frontier"])
    status, sentence = "UNTESTED", f"No verdict: {comparison.name} has finished no task yet."
    if result.pairs:
        total, tasks = Pair(*np.sum(result.pairs, axis=0)), len(result.pairs)
        rates = {"strategy": total.passed / tasks, "frontier": total.frontier_passed / tasks}
        costs = {"strategy": total.cost, "frontier": total.frontier_cost}
        status, found = finding(comparison, result)
        sentence = (
            f"{found} On {count(tasks, 'task')} it passed {percent(total.passed / tasks)} for "
            f"{dollars(total.cost)}, against {percent(total.frontier_passed / tasks)} for "
            f"{dollars(total.frontier_cost)}."
        )
        if comparison.cascades and (verifier := comparison.settings.verifier):
            sentence += (
                f" This takes your check to accept {percent(verifier.false_accept)} of failures "
                f"and reject {percent(verifier.false_reject)} of passes."
            )
    if not result.decided and None not in progress.pairs:
        sentence += " The challenges have run out: add more to go on."
    return {
        "status": status,
        "why": "sequential",
        "strategy": comparison.name,
        "frontier": progress.experiment.frontier,
        "tasks": len(result.pairs),
        "available": len(progress.states),
        "margin": comparison.settings.margin,
        "pass_rate": rates,
        "cost": costs,
        "cascades": comparison.cascades,
        "verifier": "set" if comparison.settings.verifier else "unknown",
        "simulated": any(offer.provider.scripted for offer in progress.experiment.offers),
        "sentence": sentence,
    }


def finding(comparison: PairedComparison, result: SequentialResult) -> tuple[str, str]:
    """The status, and its words. A PASS needs a saving as well as the test's word."""
    total = Pair(*np.sum(result.pairs, axis=0))
    name, frontier = comparison.name, comparison.frontier[0]
    margin = f"{100 * comparison.settings.margin:g} points"
    test = "by an anytime-valid test"
    if not total.passed + total.frontier_passed:
        return "UNTESTED", f"No verdict: neither {name} nor {frontier} has solved a task."
    if result.status == "FAIL":
        return "FAIL", f"{name} falls more than {margin} short of {frontier}, {test}."
    if not result.decided:
        return UNDECIDED, f"It isn't known yet whether {name} is within {margin} of {frontier}."
    matches = f"{name} is at most {margin} short of {frontier}, {test}"
    savings = np.array([pair.frontier_cost - pair.cost for pair in result.pairs])
    if clearly_positive(savings):
        return (
            "PASS",
            f"{matches}, and costs {percent(savings.sum() / total.frontier_cost, 0)} less.",
        )
    return UNDECIDED, f"{matches}, but shows no clear saving."
