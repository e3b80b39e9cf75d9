"""The verdict of an `until_decided` study, from the ledger alone."""

from collections.abc import Sequence

import numpy as np

from routeaudit.collect.progress import AnyProgress
from routeaudit.collect.until_decided.pairing import Pair, Pairing
from routeaudit.collect.until_decided.stopping import compare_pairs
from routeaudit.results.recommendation import SequentialDecision
from routeaudit.results.verdict import Comparison
from routeaudit.words import count, dollars, percent


def decision_of(progress: AnyProgress) -> SequentialDecision:
    pairing, result = progress.experiment.pairing, progress.test_result
    assert pairing and result
    settings = progress.experiment.settings
    comparison, sentence = None, f"No verdict: {pairing.name} has finished no task yet."
    if result.pairs:
        comparison = compare_pairs(result.pairs, pairing.margin)
        sentence = _sentence(comparison, result.pairs, pairing)
        groups = {state.group for state in progress.states} - {None}
        if groups and comparison.status in ("PASS", "FAIL"):
            one, many = ("group", "groups") if settings.prompts else ("repository", "repositories")
            these = f"these {len(groups)} {many}" if len(groups) > 1 else f"this {one}"
            sentence += f" That holds for {these} only."
    if not result.decided and None not in progress.pairs:
        sentence += f" The {settings.noun}s have run out: add more to go on."
    return SequentialDecision(
        status=comparison.status if comparison else "UNTESTED",
        sentence=sentence,
        strategy=pairing.name,
        frontier=progress.experiment.frontier,
        tasks=len(result.pairs),
        available=len(progress.states),
        comparison=comparison,
        simulated=any(offer.provider.scripted for offer in progress.experiment.offers),
    )


def _sentence(comparison: Comparison, pairs: Sequence[Pair], pairing: Pairing) -> str:
    total, tasks, frontier = Pair(*np.sum(pairs, axis=0)), len(pairs), pairing.frontier[0]
    finding = f"By an anytime-valid test, {comparison.finding(pairing.name, frontier)}."
    if comparison.quality == "UNTESTED":
        finding = f"No verdict: neither {pairing.name} nor {frontier} has solved a task."
    sentence = (
        f"{finding} On {count(tasks, 'task')} it passed {percent(total.passed / tasks)} for "
        f"{dollars(total.cost)}, against {percent(total.frontier_passed / tasks)} for "
        f"{dollars(total.frontier_cost)}."
    )
    if pairing.cascades and (verifier := pairing.rates):
        sentence += (
            f" This assumes that your check accepts {percent(verifier.false_accept)} of failures "
            f"and rejects {percent(verifier.false_reject)} of passes."
        )
    return sentence
