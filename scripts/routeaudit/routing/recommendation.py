"""The one recommendation: the verdicts, how each policy stands, and the words for all of it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote

from routeaudit.files import digest
from routeaudit.policy import Policy
from routeaudit.results.recommendation import (
    Assessment,
    Recommendation,
    SequentialDecision,
    Statement,
    Verdict,
)
from routeaudit.results.routing import CONDITIONAL, FRONTIER, RANDOM, SAVED
from routeaudit.results.verdict import Status
from routeaudit.routing.backtest import SAMPLED_RUNG, Backtest, Backtests
from routeaudit.routing.candidates import Candidates
from routeaudit.routing.latency import too_slow
from routeaudit.routing.notes import why_costs_are_in_doubt
from routeaudit.routing.verdict import as_action, decide
from routeaudit.words import capitalised

POLICY_FILE = "policy.yaml"
QUESTION = "Can you match your best model for less?"
_LONGEST_FILE_NAME = 200
_OUTCOME: dict[Status, str] = {
    "PASS": "passes",
    "FAIL": "fails",
    "UNDECIDED": "is undecided",
    "UNTESTED": "is untested",
}


@dataclass(frozen=True)
class Advice:
    recommendation: Recommendation
    policies: dict[str, Policy]
    """Each strategy that can be deployed."""


def recommend(backtests: Backtests) -> Advice:
    """Without a known check, cascades get only the second, conditional verdict."""
    barred = _barred(backtests)
    rows = [row for row in backtests.deployable if row.name not in barred]
    unscored = [name for name in backtests.asked if backtests.reasons.get(name) == SAMPLED_RUNG]
    families = [Candidates(backtests, rows, unscored)]
    if backtests.evidence.verifier in CONDITIONAL:
        families = [
            Candidates(backtests, [row for row in rows if "verifier" not in row.needs], []),
            Candidates(backtests, [row for row in rows if "verifier" in row.needs], unscored, True),
        ]
    verdicts = [decide(family) for family in families]
    policies = {row.name: row.policy for row in backtests.deployable if row.policy}
    assessments = {
        row.name: _saved_as(_assess(row, family, verdict), row.name, policies[row.name])
        for family, verdict in zip(families, verdicts, strict=True)
        for row in family.rows
    }
    assessments |= {
        name: _unplayed(name, families[0])
        for name in backtests.evidence.saved
        if name not in policies
    }
    for name, (status, reason) in barred.items():
        sentence = f"{_subject(name, families[0])} {_OUTCOME[status]}: {reason}."
        assessments[name] = _saved_as(
            Assessment(status=status, sentence=sentence), name, policies[name]
        )
    verdict, conditional = verdicts[0], verdicts[-1]
    statements = _about_saved(backtests.evidence.saved, assessments)
    chosen = _chosen(verdict, assessments)
    statements.append(_statement(verdict, chosen))
    if _is_worth_a_check(conditional, verdict):
        statements.append(_if_you_can_check(conditional, assessments))
    recommendation = Recommendation(
        headline=verdict.sentence,
        statements=statements,
        verdict=verdict,
        if_verified=conditional,
        policy=chosen,
        assessments=assessments,
    )
    return Advice(recommendation, policies)


def recommend_sequentially(
    decision: SequentialDecision, policies: dict[str, Policy], saved: list[str]
) -> Advice:
    """For a study that stopped buying once its test decided. Only that test's verdict is valid."""
    verdict = sequential_verdict(decision)
    tested = Assessment(
        status=decision.status, sentence=decision.sentence, comparison=decision.comparison
    )
    found = {FRONTIER: _the_frontier(decision.frontier), decision.strategy: tested}
    assessments = {name: _saved_as(one, name, policies[name]) for name, one in found.items()}
    others = [name for name in saved if name != decision.strategy]
    for name in others:
        sentence = (
            f"The saved policy '{name.removeprefix(SAVED)}' is untested: this mode tests one."
        )
        assessments[name] = Assessment(status="UNTESTED", sentence=sentence)
    chosen = _chosen(verdict, assessments)
    recommendation = Recommendation(
        headline=verdict.sentence,
        statements=[*_about_saved(others, assessments), _statement(verdict, chosen)],
        verdict=verdict,
        if_verified=verdict,
        policy=chosen,
        assessments=assessments,
    )
    return Advice(recommendation, policies)


def sequential_verdict(decision: SequentialDecision) -> Verdict:
    return Verdict(
        status=decision.status,
        strategy=decision.strategy if decision.status == "PASS" else None,
        sentence=decision.sentence,
        why="sequential",
        tests={decision.strategy: decision.comparison} if decision.comparison else {},
    )


def _barred(backtests: Backtests) -> dict[str, tuple[Status, str]]:
    """The deployable strategies that are no candidates: their status, and why."""
    barred = {name: why for name, why in too_slow(backtests).items() if name != FRONTIER}
    # It would pass by thinning a model that is too weak with the frontier.
    if RANDOM in backtests.played and not backtests.evidence.settings.strategies:
        barred[RANDOM] = "UNTESTED", "it is a baseline, unless routing.strategies names it"
    return barred


def _about_saved(names: Iterable[str], assessments: dict[str, Assessment]) -> list[Statement]:
    return [
        Statement(question="Does your saved policy pay?", status=one.status, sentence=one.sentence)
        for one in map(assessments.__getitem__, names)
    ]


def _chosen(verdict: Verdict, assessments: dict[str, Assessment]) -> Assessment:
    own = assessments[verdict.strategy or FRONTIER]
    return replace(own, status=verdict.status, sentence=verdict.sentence, file=POLICY_FILE)


def _statement(verdict: Verdict, chosen: Assessment) -> Statement:
    detail = f"What to run, as saved in routing/{chosen.file}: {chosen.in_words}"
    return Statement(
        question=QUESTION, status=verdict.status, sentence=verdict.sentence, details=[detail]
    )


def _is_worth_a_check(conditional: Verdict, verdict: Verdict) -> bool:
    def relative_cost(of: Verdict) -> float:
        test = of.tests.get(of.strategy or "")
        return (test.relative_cost or 0) if test else 1

    return relative_cost(conditional) < relative_cost(verdict)


def _if_you_can_check(conditional: Verdict, assessments: dict[str, Assessment]) -> Statement:
    cascade = assessments[conditional.strategy or ""]
    return Statement(
        question="What if you can check each attempt, and retry on another model?",
        status="IF CHECKED",
        sentence=conditional.sentence,
        details=[
            f"The cascade, as saved in routing/{cascade.file}: {cascade.in_words}",
            "It is not recommended until you describe your own check. Add its results as a "
            "verified column, or its errors as routing.verifier, and cascades enter the verdict "
            "above.",
        ],
    )


def _assess(row: Backtest, family: Candidates, verdict: Verdict) -> Assessment:
    test, frontier = family.comparisons[family.stands_for[row.name]], family.frontier_model
    subject = _subject(row.name, family)
    alone = row.policy and row.policy.rule.steps == [family.pool.lineup.frontier]
    if alone and not row.ladders.cascades:
        if verdict.strategy == FRONTIER:
            saved = f"{subject} passes: it is {frontier} alone, the cheapest model that will do."
            sentence = saved if row.name.startswith(SAVED) else verdict.sentence
            return Assessment(status=verdict.status, sentence=sentence)
        if row.name.startswith(SAVED):
            sentence = f"{subject} is just {frontier}, the frontier, so there is nothing to test."
            return Assessment(status="UNTESTED", sentence=sentence)
        return _the_frontier(frontier)
    if verdict.why == "untestable":
        return Assessment(status="UNTESTED", sentence=f"{subject} is untested. {verdict.sentence}")
    finding = f"{test.finding('it', frontier)}."
    if amounts := family.amounts(row, family.frontier):
        finding += f" It {amounts.solved}{amounts.costs and ', for '}{amounts.costs}."
    if test.saving == "UNTESTED" and test.status != "FAIL":
        finding += f" {why_costs_are_in_doubt(row, family.frontier)}"
    if test.status == "PASS" and (scope := family.backtests.evidence.features.groups.scope()):
        finding += f" {scope}"
    if family.conditional:
        sentence = (
            f"{subject} is untested: it needs a check, and yours is not described. "
            f"With {family.supposed_check}, {finding}"
        )
        return Assessment(
            status="UNTESTED", if_verified=test.status, sentence=sentence, comparison=test
        )
    sentence = f"{subject} {_OUTCOME[test.status]}: {finding}"
    return Assessment(status=test.status, sentence=sentence, comparison=test)


def _unplayed(name: str, family: Candidates) -> Assessment:
    backtests = family.backtests
    reason = backtests.reasons.get(name)
    if name in backtests.played:
        reason = "would read a difficulty that was given with hindsight"
    sentence = f"{_subject(name, family)} is untested: it {reason}."
    return Assessment(status="UNTESTED", sentence=sentence)


def _the_frontier(model: str) -> Assessment:
    sentence = f"{model} is the frontier, which the other strategies are tested against."
    return Assessment(status="UNTESTED", sentence=sentence)


def _subject(name: str, family: Candidates) -> str:
    return capitalised(as_action(name, family))


def _saved_as(assessment: Assessment, name: str, policy: Policy) -> Assessment:
    """A model's name may hold anything, so what no file name can is percent-encoded."""
    stem = quote(name, safe=" @+=,()" + ":" * (os.name != "nt"))
    if len(stem) > _LONGEST_FILE_NAME:
        stem = f"{stem[:_LONGEST_FILE_NAME]}-{digest(name)[:8]}"
    return replace(assessment, in_words=policy.rule.in_words(), file=f"policies/{stem}.yaml")
