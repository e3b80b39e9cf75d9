"""The verdict on a set of candidates: the first of these cases that holds, with its sentence."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from routeaudit.policy.step import NO_RUNG
from routeaudit.results.check import PUBLIC_CHECKS
from routeaudit.results.estimate import EXACT
from routeaudit.results.labels import strategy_label
from routeaudit.results.recommendation import Verdict, Why
from routeaudit.results.routing import (
    BY_SEGMENT,
    CHEAPEST,
    CONDITIONAL,
    FRONTIER,
    LEARNED,
    RANDOM,
    SAVED,
    SESSION,
    SINGLE,
)
from routeaudit.results.verdict import Status, margin_words
from routeaudit.routing.backtest import Backtest
from routeaudit.routing.candidates import Candidates, level_for_all
from routeaudit.routing.check import accepts
from routeaudit.routing.latency import too_slow
from routeaudit.routing.notes import missed_aim, taken_as_free, why_costs_are_in_doubt
from routeaudit.routing.pool import MIN_AUDIT
from routeaudit.routing.strategies import TUNED
from routeaudit.routing.trade_offs import trade_offs
from routeaudit.stats.comparison import QualityTest, compare_one
from routeaudit.stats.margin import NEXT_LOOK
from routeaudit.stats.paired import MIN_TASKS, TRUSTED_COVERAGE
from routeaudit.stats.sample_size import outlook
from routeaudit.tables.bills import free_sentence
from routeaudit.words import capitalised, count, exact_percent, listing, percent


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
        BY_SEGMENT: "choosing a model by segment",
        "text_router": "choosing a model by the task's text",
        "agreement_cascade": "trying models until they agree",
        "adaptive": "the adaptive policy",
        RANDOM: "picking a model at random",
        "price_cascade": "a cascade in order of price",
        SESSION: "a cascade with retries",
    }.get(name, f"the strategy '{strategy_label(name)}'")


def _verdict(
    candidates: Candidates, status: Status, why: Why, finding: str, *limits: str | None
) -> Verdict:
    caveats = [*filter(None, limits)]
    if status in ("PASS", "FAIL"):
        if scope := candidates.backtests.evidence.features.groups.scope():
            caveats.append(scope)
        if left_out := listing(candidates.pool.left_out, 3):
            caveats.append(f"That leaves out {left_out}, for lack of measurements.")
        if free := taken_as_free(candidates.pool):
            caveats.append(free_sentence(free))
    return Verdict(
        status=status,
        strategy=None,
        sentence=" ".join([finding, *caveats]),
        caveats=caveats,
        why=why,
        tests={} if why == "untestable" else candidates.tests,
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
    if (name := candidates.winner) is None:
        return None
    row, test = candidates.backtests.played[name], candidates.tests[name]
    action, frontier = as_action(name, candidates), candidates.frontier_model
    if candidates.conditional:
        action = f"With {candidates.supposed_check}, {action}"
    else:
        action = capitalised(action)
    sentence = f"{test.finding(action, frontier)}."
    if amounts := candidates.amounts(row, candidates.frontier):
        quality = "better" if test.better else f"at most {margin_words(test.margin)} worse"
        sentence = (
            f"{action} costs {amounts.saved} less than {frontier} "
            f"({amounts.costs or 'at list prices'}) and {amounts.solved}, which is shown "
            f"to be {quality}."
        )
    proven = (
        _proven_false_accept(row, candidates)
        if row.ladders.cascades and not candidates.pool.matrix.has_scores
        else None
    )
    miss = (how := missed_aim(row)) and f"It {how}."
    verdict = _verdict(
        candidates,
        "PASS",
        "non_inferior",
        sentence,
        None if proven is None else _about_the_check(row, proven, candidates),
        "The lower figure is for the policy as it is saved." * (row.saved_cost is not None),
        miss,
    )
    return replace(verdict, strategy=name, proven_false_accept=proven, missed_aim=miss)


def _proven_false_accept(row: Backtest, candidates: Candidates) -> float:
    """The highest false-accept rate at which the winning cascade, unchanged, still passes."""
    backtests, matrix, margin = candidates.backtests, candidates.pool.matrix, candidates.margin
    false_reject = backtests.evidence.check.rates.false_reject
    level = level_for_all(backtests)

    def fails(percent: int) -> bool:
        replayed = replace(row, accepted=accepts(matrix.graded, percent / 100, false_reject))
        return QualityTest.of(replayed.against(candidates.frontier), margin).status(level) != "PASS"

    # It has passed at the stated rate, if at a less strict level than this.
    stated = backtests.evidence.check.rates.false_accept * (backtests.evidence.verifier == "set")
    return max((bisect_left(range(101), True, key=fails) - 1) / 100, stated)


def _about_the_check(row: Backtest, proven: float, candidates: Candidates) -> str:
    evidence = candidates.backtests.evidence
    played = (row.ladders.at_rungs(evidence.check.uses_rates) * row.play.tried)[..., :-1]
    on_record = not (played * (row.ladders.rungs[..., 1:] != NO_RUNG)).any()
    if on_record:
        basis = "That is under your own check, as recorded." * (not candidates.conditional)
    elif row.at_extremes:
        basis = "That allows for the error in your check's measured rates."
        if (stated := evidence.settings.verifier) and stated.is_counted:
            rates = {"accepts": stated.false_accept, "rejects": stated.false_reject}
            for name in (name for name, rate in rates.items() if isinstance(rate, float)):
                basis += f" Its rate of false {name} is assumed."
    else:
        basis = "Your check's rates are assumed, not measured. " * (not candidates.conditional)
        basis += _check_needed(proven, candidates)
    return f"{basis} {PUBLIC_CHECKS}".strip()


def _check_needed(proven: float, candidates: Candidates) -> str:
    if proven == 1:
        return "That holds however many failing attempts your check accepts."
    if proven == 0:
        return "That is shown only for a check that accepts no failing attempt."
    rejects = candidates.backtests.evidence.check.rates.false_reject
    return (
        f"It pays as long as your check accepts at most {exact_percent(proven)} of failing "
        f"attempts and rejects {exact_percent(rejects) + ' of' if rejects else 'no'} passing "
        "ones. A worse check needs another ladder."
    )


def _speed_in_the_way(candidates: Candidates) -> Verdict | None:
    """Staying with the frontier is no advice if it is too slow, or a cheaper model may do."""
    backtests, slow = candidates.backtests, too_slow(candidates.backtests)
    singles = {row.name: row for row in backtests.rows if row.name.startswith(SINGLE)}
    if FRONTIER in slow:
        fast = listing((name.removeprefix(SINGLE) for name in singles if name not in slow), 3)
        remedy = f"Name one that is fast enough as routing.control_model: {fast}."
        sentence = (
            f"No verdict: {candidates.frontier_model} is the model to beat, but "
            f"{slow[FRONTIER][1]}. {remedy if fast else 'No model is shown to be fast enough.'}"
        )
        return _verdict(candidates, "UNTESTED", "untestable", sentence)
    for name, (status, why) in slow.items():
        row = backtests.played[name]
        if status == "UNTESTED" and "verifier" not in row.needs and not candidates.conditional:
            paired = row.against(candidates.frontier)
            if paired.may_be_cheaper and compare_one(paired, candidates.margin).status != "FAIL":
                sentence = f"No verdict: {as_action(name, candidates)} may pay, but {why}."
                return _verdict(candidates, "UNTESTED", "rivals_unmeasured", sentence)
    return None


def _models_alike(candidates: Candidates) -> Verdict | None:
    pool = candidates.pool
    results = pool.on_shared.passed[:, pool.scored]
    if candidates.cheaper or pool.frontier != pool.scored[0] or (results != results[:, :1]).any():
        return None
    sentence = (
        f"These {_tasks(candidates)} don't tell the models apart. {candidates.frontier_model} is "
        "the cheapest. Results that never differ may come from the wrong column. If they are "
        "right, name the model that you use as routing.control_model."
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
    own, *costs = (row.cost[shared].sum() for row in (frontier, *others.values()))
    cheapest = costs and own <= (1 + 1e-9) * min(costs) and own < (1 - 1e-9) * max(costs)
    if candidates.conditional or not cheapest:
        return None
    priciest = max(others, key=lambda name: others[name].cost[shared].sum())
    if not (amounts := candidates.amounts(frontier, others[priciest])):
        return None
    saving = (
        f"It costs {amounts.saved} less than {priciest}, the priciest "
        f"({amounts.costs or 'at list prices'}), and {amounts.solved}."
    )
    best = all(frontier.passed[shared].sum() >= r.passed[shared].sum() for r in others.values())
    if tests[priciest].saving == "UNTESTED" and best:
        why = why_costs_are_in_doubt(frontier, others[priciest])
        sentence = f"No verdict: {model} solves the most, but may not be the cheapest. {why}"
        return _verdict(candidates, "UNTESTED", "costs_in_doubt", sentence)
    unproven = [
        name
        for name, test in tests.items()
        if (test.status if name == priciest else test.quality) != "PASS"
    ]
    if not unproven:
        close = f"at most {candidates.margin_words} worse than any other"
        sentence = (
            f"Use {model}: it is the cheapest model, and {'the best' if best else close}. {saving}"
        )
        return replace(
            _verdict(candidates, "PASS", "cheapest_is_best", sentence), strategy=FRONTIER
        )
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
        if (test.quality, test.saving) == ("PASS", "UNDECIDED"):
            finding = test.finding(as_action(name, candidates), candidates.frontier_model)
            sentence = f"Too early to tell: {finding}."
            return _verdict(candidates, "UNDECIDED", "no_clear_saving", sentence)
    return None


def _costs_in_doubt(candidates: Candidates) -> Verdict | None:
    """More tasks wouldn't settle these, so they come before any advice to add some."""
    hopeful = {name: test for name, test in candidates.tests.items() if test.status != "FAIL"}
    all_in_doubt = all(test.saving == "UNTESTED" for test in hopeful.values())
    for name, test in hopeful.items():
        row = candidates.backtests.played[name]
        # A policy that changes with the tasks is the one doubt that more tasks do settle.
        lasting = test.quality == "PASS" and row.saved_cost is None
        if test.saving == "UNTESTED" and (lasting or all_in_doubt):
            finding = test.finding(as_action(name, candidates), candidates.frontier_model)
            why = why_costs_are_in_doubt(row, candidates.frontier)
            if test.quality != "PASS":
                finding = f"whether {as_action(name, candidates)} costs less can't be told"
            sentence = f"No verdict: {finding}. {why}"
            return _verdict(candidates, "UNTESTED", "costs_in_doubt", sentence)
    return None


def _quality_open(candidates: Candidates) -> Verdict | None:
    tests, margin = candidates.tests, candidates.margin
    still_open = {
        n: candidates.paired[n]
        for n, test in tests.items()
        if test.status != "FAIL" and test.saving != "UNTESTED"
    }
    if not still_open:
        return None
    ahead = outlook(still_open, margin, candidates.strictest_level)
    if any((paired := still_open[ahead.strategy]).rate_errors):
        exact = compare_one(replace(paired, rate_errors=EXACT), margin)
        if exact.quality != "UNDECIDED":
            return _rates_open(candidates.backtests.played[ahead.strategy], candidates)
    heading: Status = "PASS" if ahead.passing else "FAIL"
    tasks = int(float(f"{ahead.tasks:.2g}")) if np.isfinite(ahead.tasks) else None
    groups = " from new groups," * candidates.backtests.evidence.features.groups.usable
    gaps = still_open[ahead.strategy].coverage < 1
    advice = [
        f"Too early to tell: {_tasks(candidates)} neither show nor rule out that "
        f"{as_action(ahead.strategy, candidates)} comes within {candidates.margin_words} of "
        f"{candidates.frontier_model}.",
        _how_to_fill_gaps(candidates) * gaps,
        f"It is heading for a {heading}. To settle it, add about {count(tasks, 'task')}{groups} "
        f"and run once more, with routing.alpha: {NEXT_LOOK * margin.alpha:.6f}".rstrip("0")
        + ", so that looking again doesn't make a wrong PASS likelier."
        if tasks
        else "It sits on the margin, so more tasks are unlikely to settle it." * (not gaps),
    ]
    if any(still_open[ahead.strategy].rate_errors):
        advice.append("Its check's rates are estimates, so grade more checked attempts too.")
    verdict = _verdict(candidates, "UNDECIDED", "open", " ".join(filter(None, advice)))
    return replace(verdict, heading_for=heading if tasks else None, more_tasks=tasks)


def _how_to_fill_gaps(candidates: Candidates) -> str:
    if ungraded := candidates.backtests.evidence.summary.ungraded:
        replies = count(ungraded, "reply", "replies")
        return (
            f"Fill the gaps in these tasks first: the grader left {replies} without a grade. "
            "Another grader, such as a judge under collect.grader, needs no new replies."
        )
    return "Fill the gaps in these tasks first."


def _rates_open(row: Backtest, candidates: Candidates) -> Verdict:
    """More tasks wouldn't settle it."""
    sentence = (
        f"Too early to tell: whether {as_action(row.name, candidates)} comes within "
        f"{candidates.margin_words} of {candidates.frontier_model} turns on your check's rates, "
        "which too few attempts measure. Check and grade a few hundred more, drawn at random from "
        f"{listing([m for m in row.models if m != candidates.frontier_model] or row.models, 3)}."
    )
    return _verdict(candidates, "UNDECIDED", "open", sentence)


def _rivals_unmeasured(candidates: Candidates) -> Verdict | None:
    thin = [name for name, test in candidates.cheaper.items() if test.status != "FAIL"]
    if not (rivals := [*map(strategy_label, [*thin, *candidates.unscored])]):
        return None
    sentence = (
        f"No verdict: nothing cheaper is shown to match {candidates.frontier_model}, but too many "
        f"results are missing to test {listing(rivals, 3)}."
    )
    return _verdict(candidates, "UNTESTED", "rivals_unmeasured", sentence)


def _all_fall_short(candidates: Candidates) -> Verdict | None:
    if not candidates.cheaper:
        return None
    frontier, short = candidates.frontier_model, f"over {candidates.margin_words} short"
    sentence = f"Stay with {frontier}: every cheaper {_option(candidates)} falls {short} of it."
    if other_aim := _at_another_aim(candidates):
        sentence = f"Stay with {frontier} for now: nothing cheaper matches as tested. {other_aim}"
    if candidates.conditional:
        check = candidates.supposed_check
        sentence = f"Every cheaper cascade falls {short} of {frontier}, even with {check}."
    return _verdict(candidates, "FAIL", "inferior", sentence)


def _none_cheaper(candidates: Candidates) -> Verdict:
    frontier = candidates.frontier_model
    sentence = f"Stay with {frontier}: no {_option(candidates)} costs less."
    if other_aim := _at_another_aim(candidates):
        sentence = f"Stay with {frontier} for now: nothing costs less as tested. {other_aim}"
    if candidates.conditional:
        sentence = f"No cascade costs less than {frontier}."
    return _verdict(candidates, "FAIL", "none_cheaper", sentence)


def _at_another_aim(candidates: Candidates) -> str | None:
    """A learner's curve may hold a saving within the margin, though its tested point doesn't."""
    evidence, names = candidates.backtests.evidence, {row.name for row in candidates.rows}
    if candidates.conditional or not names & TUNED.keys():
        return None
    near = [
        (cost, gap, name)
        for name, curve in trade_offs(candidates.backtests).items()
        for cost, gap in zip(curve.relative_cost, curve.difference, strict=True)
        if name in names and cost < 0.9 and gap > -evidence.tightest_margin / 2
    ]
    if not near:
        return None
    cost, gap, name = min(near)
    rate = candidates.frontier.passed[candidates.pool.shared].mean() + gap
    return (
        f"Tuned to reach {percent(rate)}, {as_action(name, candidates)} would cost about "
        f"{percent(1 - cost, 0)} less. To test that, set routing.target_pass_rate: {rate:.3f}."
    )


def _option(candidates: Candidates) -> str:
    evidence = candidates.backtests.evidence
    conditions = ["needs no check"] * (evidence.verifier in CONDITIONAL)
    conditions += ["is fast enough"] * bool(evidence.settings.max_p95_seconds)
    return f"option that {listing(conditions)}" if conditions else "option"


_CASES: list[Callable[[Candidates], Verdict | None]] = [
    _untestable,
    _too_few_tasks,
    _one_passes,
    _speed_in_the_way,
    _models_alike,
    _cheapest_is_best,
    _costs_in_doubt,
    _saving_open,
    _quality_open,
    _rivals_unmeasured,
    _all_fall_short,
    _none_cheaper,
]
