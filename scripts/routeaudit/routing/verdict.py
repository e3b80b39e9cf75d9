"""The verdict on a set of candidates: the first of these cases that holds, with its sentence."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from routeaudit.config.verifier import PERFECT, Verifier
from routeaudit.results.recommendation import Verdict, Why
from routeaudit.results.routing import CHEAPEST, FRONTIER, LEARNED, SAVED, SINGLE
from routeaudit.results.verdict import Status, margin_words
from routeaudit.routing.backtest import Backtest
from routeaudit.routing.candidates import Candidates
from routeaudit.routing.notes import zero_costs
from routeaudit.routing.player import accepts
from routeaudit.routing.pool import MIN_AUDIT
from routeaudit.routing.sample_size import tasks_to_decide
from routeaudit.stats.comparison import MIN_TASKS, TRUSTED_COVERAGE, compare_one, quality_status
from routeaudit.stats.noninferiority import ALPHA
from routeaudit.words import capitalised, count, listing, percent


def decide(candidates: Candidates) -> Verdict:
    return next(verdict for case in _CASES if (verdict := case(candidates)))


def as_action(name: str, candidates: Candidates) -> str:
    """A strategy, as something to do."""
    if name.startswith(SINGLE):
        return f"switching to {name.removeprefix(SINGLE)}"
    if name.startswith(SAVED):
        return f"the saved policy '{name.removeprefix(SAVED)}'"
    return {
        CHEAPEST: f"switching to {candidates.pool.lineup.models[0].model}",
        LEARNED: "a learned ladder of models",
        "random": "picking a model at random",
    }.get(name, name)


def _verdict(
    candidates: Candidates,
    status: Status,
    why: Why,
    sentence: str,
    strategy: str | None = None,
    proven_false_accept: float | None = None,
    more_tasks: int | None = None,
) -> Verdict:
    if status in ("PASS", "FAIL"):
        if left_out := listing(candidates.pool.left_out, 3):
            sentence += f" That leaves out {left_out}, for lack of measurements."
        if free := listing(zero_costs(candidates.pool), 3):
            sentence += f" The costs are doubtful: cells of {free} cost exactly $0."
    return Verdict(
        status=status,
        strategy=strategy,
        sentence=sentence,
        why=why,
        tests={} if why == "untestable" else candidates.tests,
        proven_false_accept=proven_false_accept,
        more_tasks=more_tasks,
    )


def _tasks(candidates: Candidates) -> str:
    return count(len(candidates.pool.matrix), "task")


def _untestable(candidates: Candidates) -> Verdict | None:
    pool = candidates.pool
    faults = {
        "no cascade can be scored.": not candidates.rows,
        "there is only one model, so there is nothing to route between.": (
            len(pool.matrix.models) < 2
        ),
        "there are no costs or prices, so this report compares quality alone.": (
            not pool.matrix.has_costs
        ),
        "every cost is zero, so there is no saving to find.": not np.nansum(pool.measured.cost),
        _thin_frontier(candidates): candidates.frontier.known.mean() < TRUSTED_COVERAGE - 1e-9,
        "only one model has a result and a cost on enough of the tasks.": len(pool.scored) < 2,
        "no model solved any task.": not np.nansum(pool.measured.passed),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        return _verdict(candidates, "UNTESTED", "untestable", f"No verdict: {fault}")
    return None


def _thin_frontier(candidates: Candidates) -> str:
    matrix, frontier = candidates.pool.measured, candidates.pool.frontier
    remedy = "Fill in the rest, or name another as routing.control_model."
    if 0 < (matrix.probability[:, frontier] < 1).sum() < MIN_AUDIT:
        remedy = f"An audit needs {MIN_AUDIT} cells: take more tasks, or collect in mode full."
    return (
        f"{candidates.frontier_model}, the model to beat, has a result and a cost on only "
        f"{matrix.measured[:, frontier].sum():,} of {_tasks(candidates)}. {remedy}"
    )


def _too_few_tasks(candidates: Candidates) -> Verdict | None:
    if len(candidates.pool.matrix) >= MIN_TASKS:
        return None
    sentence = (
        f"Too early to tell: {_tasks(candidates)} can't show whether a cheaper option matches "
        f"{candidates.frontier_model}."
    )
    return _verdict(candidates, "UNDECIDED", "few_tasks", sentence)


def _one_passes(candidates: Candidates) -> Verdict | None:
    name = next((name for name, test in candidates.tests.items() if test.status == "PASS"), None)
    if name is None:
        return None
    row, test = candidates.backtests.played[name], candidates.tests[name]
    action, frontier = as_action(name, candidates), candidates.frontier_model
    if candidates.conditional:
        action = f"With a check that never errs, {action}"
    elif action != name:
        action = capitalised(action)
    sentence = f"{test.finding(action, frontier)}."
    if amounts := candidates.amounts(row, candidates.frontier):
        quality = "better" if test.better else f"at most {margin_words(test.margin)} worse"
        sentence = (
            f"{action} costs {amounts.saved} less than {frontier} "
            f"({amounts.costs or 'at list prices'}) and solves {amounts.solved}, which is shown "
            f"to be {quality}."
        )
    proven = _proven_false_accept(row, candidates) if "verifier" in row.needs else None
    if proven is not None and candidates.backtests.evidence.verifier != "measured":
        sentence += f" {_check_needed(proven, candidates)}"
    return _verdict(candidates, "PASS", "non_inferior", sentence, name, proven)


def _proven_false_accept(row: Backtest, candidates: Candidates) -> float:
    """The highest false-accept rate, in whole percent, at which a cascade still passes the test."""
    backtests, matrix = candidates.backtests, candidates.pool.matrix
    false_reject = (backtests.evidence.settings.verifier or PERFECT).false_reject
    # Once the check is described, cascades and the rest are corrected for together.
    alpha = ALPHA / len(Candidates(backtests, backtests.deployable, []).rivals)

    def fails(percent: int) -> bool:
        verifier = Verifier(false_accept=percent / 100, false_reject=false_reject)
        paired = row.under(accepts(matrix.passed, verifier)).against(candidates.frontier)
        return quality_status(paired, candidates.margin, alpha) != "PASS"

    return max(bisect_left(range(101), True, key=fails) - 1, 0) / 100


def _check_needed(proven: float, candidates: Candidates) -> str:
    if proven == 1:
        return "That holds however many failing attempts your check accepts."
    if proven == 0:
        return "That is shown only for a check that accepts no failing attempt."
    rejects = (candidates.backtests.evidence.settings.verifier or PERFECT).false_reject
    return (
        f"It pays as long as your check accepts at most {percent(proven, 0)} of failing attempts "
        f"and rejects {percent(rejects, 0) + ' of' if rejects else 'no'} passing ones."
    )


def _models_alike(candidates: Candidates) -> Verdict | None:
    pool = candidates.pool
    results = pool.on_shared.passed[:, pool.scored]
    if candidates.cheaper or pool.frontier != pool.scored[0] or (results != results[:, :1]).any():
        return None
    sentence = (
        f"These {_tasks(candidates)} don't tell the models apart. {candidates.frontier_model} is "
        "the cheapest."
    )
    return _verdict(candidates, "UNDECIDED", "alike", sentence)


def _cheapest_is_best(candidates: Candidates) -> Verdict | None:
    """It may top the rank by luck, so it has to be shown to match each of the others."""
    frontier, model, shared = candidates.frontier, candidates.frontier_model, candidates.pool.shared
    others = {
        name: row
        for row in candidates.backtests.rows
        if row.name.startswith(SINGLE) and (name := row.name.removeprefix(SINGLE)) != model
    }
    tests = {
        name: compare_one(frontier.against(r), candidates.margin) for name, r in others.items()
    }
    if candidates.conditional or not tests or not all(test.cheaper for test in tests.values()):
        return None
    priciest = max(others, key=lambda name: others[name].cost[shared].sum())
    if not (amounts := candidates.amounts(frontier, others[priciest])):
        return None
    saving = (
        f"It costs {amounts.saved} less than {priciest}, the priciest "
        f"({amounts.costs or 'at list prices'}), and solves {amounts.solved}."
    )
    best = all(frontier.passed[shared].sum() >= r.passed[shared].sum() for r in others.values())
    unproven = [
        name
        for name, test in tests.items()
        if (test.status if name == priciest else test.quality) != "PASS"
    ]
    if not unproven:
        close = f"at most {margin_words(candidates.margin)} worse than any other"
        sentence = (
            f"Use {model}: it is the cheapest model, and {'the best' if best else close}. {saving}"
        )
        return _verdict(candidates, "PASS", "cheapest_is_best", sentence, FRONTIER)
    if not best:
        return None
    sentence = (
        f"Use {model} for now: it is the cheapest model and solves the most, though "
        f"{_tasks(candidates)} don't yet show that it matches {listing(unproven, 3)} for less. "
        f"{saving}"
    )
    return _verdict(candidates, "UNDECIDED", "cheapest_may_be_best", sentence)


def _saving_open(candidates: Candidates) -> Verdict | None:
    for name, test in candidates.tests.items():
        if test.quality == "PASS":
            finding = test.finding(as_action(name, candidates), candidates.frontier_model)
            sentence = f"Too early to tell: {finding}."
            return _verdict(candidates, "UNDECIDED", "no_clear_saving", sentence)
    return None


def _quality_open(candidates: Candidates) -> Verdict | None:
    tests = candidates.tests
    still_open = {n: candidates.paired[n] for n, test in tests.items() if test.status != "FAIL"}
    if not still_open:
        return None
    closest, more = tasks_to_decide(still_open, candidates.margin, len(tests))
    paired = still_open[closest]
    gaps = paired.coverage < 1 or paired.worst_pairs.n < len(candidates.pool.matrix)
    outlook = (
        f"About {count(int(float(f'{more:.2g}')), 'more task')} would likely settle it."
        if more
        else "It sits on the margin, so more tasks are unlikely to settle it."
    )
    sentence = (
        f"Too early to tell: {_tasks(candidates)} neither show nor rule out that "
        f"{as_action(closest, candidates)} comes within {margin_words(candidates.margin)} of "
        f"{candidates.frontier_model}. {'Fill the gaps in these tasks first. ' * gaps}{outlook}"
    )
    return _verdict(candidates, "UNDECIDED", "open", sentence, more_tasks=more)


def _rivals_unmeasured(candidates: Candidates) -> Verdict | None:
    thin = [name for name, test in candidates.cheaper.items() if test.status != "FAIL"]
    if not (rivals := [name.removeprefix(SINGLE) for name in [*thin, *candidates.unscored]]):
        return None
    sentence = (
        f"No verdict: nothing cheaper is shown to match {candidates.frontier_model}, but too many "
        f"results are missing to test {listing(rivals, 3)}."
    )
    return _verdict(candidates, "UNTESTED", "rivals_unmeasured", sentence)


def _all_fall_short(candidates: Candidates) -> Verdict | None:
    if not candidates.cheaper:
        return None
    frontier, short = candidates.frontier_model, f"over {margin_words(candidates.margin)} short"
    sentence = f"Stay with {frontier}: every cheaper {_option(candidates)} falls {short} of it."
    if candidates.conditional:
        sentence = f"Every cheaper cascade falls {short} of {frontier}, even with a perfect check."
    return _verdict(candidates, "FAIL", "inferior", sentence)


def _none_cheaper(candidates: Candidates) -> Verdict:
    frontier = candidates.frontier_model
    sentence = f"Stay with {frontier}: no {_option(candidates)} costs less."
    if candidates.conditional:
        sentence = f"No cascade costs less than {frontier}."
    return _verdict(candidates, "FAIL", "none_cheaper", sentence)


def _option(candidates: Candidates) -> str:
    unknown = candidates.backtests.evidence.verifier == "unknown"
    return "option that needs no check" if unknown else "option"


_CASES: list[Callable[[Candidates], Verdict | None]] = [
    _untestable,
    _too_few_tasks,
    _one_passes,
    _models_alike,
    _cheapest_is_best,
    _saving_open,
    _quality_open,
    _rivals_unmeasured,
    _all_fall_short,
    _none_cheaper,
]
