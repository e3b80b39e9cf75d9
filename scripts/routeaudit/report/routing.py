"""The routing study's part of the page: the decision first, then the evidence beneath it."""

from dataclasses import replace

from routeaudit.report import routing_options as options
from routeaudit.report import routing_tables as tables
from routeaudit.report import running
from routeaudit.report.repricing import topic as repricing_topic
from routeaudit.report.routing_lead import lead, next_step
from routeaudit.report.section import Answer, Section, Topic
from routeaudit.results.check import PUBLIC_CHECKS
from routeaudit.results.diagnostics import Control, Diagnostics
from routeaudit.results.labels import strategy_label
from routeaudit.results.repricing import Repricing
from routeaudit.results.routing import LEARNED, FrontierBy, RoutingResult
from routeaudit.results.verdict import margin_words
from routeaudit.results.what_if import WhatIf
from routeaudit.words import count, listing, percent

OPTIONS, CHECK = "What each option costs and solves", "How good must your check be?"
_MEASURE = (
    "Grade 100 attempts or more by other means, and count the wrong ones that your check accepts "
    "and the right ones that it rejects."
)
_FRONTIER_BY: dict[FrontierBy, str] = {
    "setting": "the study's settings name it",
    "policy": "the saved policy was tested against it",
    "rank": "it ranks as the strongest",
    "price": "it is the priciest",
    "results": "it clearly solves more than the model that ranks as the strongest",
}


def section(
    metrics: RoutingResult,
    diagnostics: Diagnostics | None = None,
    repricing: Repricing | None = None,
    what_if: WhatIf | None = None,
) -> Section:
    frontier = (
        f"The frontier, the model to beat, is {metrics.frontier}: "
        f"{_FRONTIER_BY[metrics.frontier_by]}."
    )
    margin = f"To match it, a strategy may be at most {margin_words(metrics.margin)} worse."
    margin += " A point is one task in a hundred." * (not metrics.has_scores)
    topics = [
        Topic(
            OPTIONS,
            [f"{frontier} {margin}"],
            ["cost_quality", "differences"],
            [options.strategies(metrics)],
        ),
        Topic("What does your budget buy?", tables=[options.for_a_budget(metrics)]),
        Topic(
            "The saved policies",
            ["The first is the one to run. A PASS is shown to match the frontier for less."],
            tables=[tables.policies(metrics)],
            folded=True,
        ),
        *running.topics(metrics),
        *_without_a_check(metrics),
        *_learned_ladder(metrics),
        Topic(
            CHECK,
            _about_the_check(metrics),
            ["verifier"],
            [*([options.for_a_check(metrics, what_if)] if what_if else []), tables.check(metrics)],
        ),
        Topic(
            "What a saving costs in operation",
            [],
            ["gate"],
            [tables.paired_tests(metrics)],
            folded=True,
        ),
        Topic(
            "The models",
            _droppable(metrics),
            ["solves", "capability", "arms"],
            [tables.models(metrics)],
        ),
        Topic(
            "Gaps in the evidence",
            _about_the_evidence(metrics),
            ["coverage"],
            [tables.censoring(metrics), tables.imputed(metrics)],
            folded=not metrics.warnings,
        ),
        Topic(
            "Regret and other metrics",
            _areas(metrics),
            ["regret"],
            [tables.regret(metrics), tables.cost_models(metrics)],
            folded=True,
        ),
    ]
    if repricing:
        topics.append(repricing_topic(repricing))
    if diagnostics:
        figures = ["learning_curve", "transfer", "sweep", "sensitivity"]
        topics += [
            Topic("Does the task text help?", _control(diagnostics.control), figures, folded=True),
            Topic("What does exploring cost?", figures=["exploration"], folded=True),
        ]
    said = answers(metrics)
    verdict = next(answer for answer in said if answer.sentence == metrics.headline)
    return Section("Routing", said, topics, lead(metrics, verdict), len(metrics.models) < 2)


def answers(metrics: RoutingResult) -> list[Answer]:
    """The recommendation's statements, with the warnings under the verdict's."""
    found = []
    for said in metrics.statements:
        answer = Answer(said.question, said.status, said.sentence, said.details)
        if said.sentence == metrics.headline:
            details = said.details + metrics.warnings
            answer = replace(answer, details=details, next_step=next_step(metrics))
        elif said.status == "IF CHECKED":
            answer = replace(answer, evidence=CHECK, next_step=_MEASURE)
        found.append(answer)
    return found


def _without_a_check(metrics: RoutingResult) -> list[Topic]:
    if not metrics.trade_offs:
        return []
    text = [
        f"{strategy_label(name)}: {metrics.assessments[name].in_words}"
        for name in metrics.trade_offs
        if name in metrics.assessments
    ]
    return [Topic("Savings that need no check", text, ["trade_offs"], [tables.segments(metrics)])]


def _learned_ladder(metrics: RoutingResult) -> list[Topic]:
    if not metrics.learned:
        return []
    ladder, assessment = metrics.learned.policies[0], metrics.assessments[LEARNED]
    text = [
        f"{ladder.in_words} It is saved as routing/{assessment.file}.",
        assessment.sentence,
        f"Searched again without each of {ladder.folds} folds, the main ladder had the same "
        f"models in the same order {count(ladder.folds_agreeing, 'time')}.",
    ]
    is_named = LEARNED in (metrics.verdict.strategy, metrics.if_verified.strategy)
    table = tables.learned_ladder(metrics, ladder)
    return [Topic("The learned ladder", text, ["policy"], [table], folded=not is_named)]


def _about_the_check(metrics: RoutingResult) -> list[str]:
    if not any("verifier" in row.needs for row in metrics.scored.values()):
        return []
    text = [
        "A cascade tries a cheap model first, and goes on to another when your check, such as a "
        "test suite or a judge, rejects the attempt. A wrong answer that the check accepts ends "
        "the cascade too early. So each ladder has a limit on how many it can bear, and a worse "
        "check needs another ladder, which costs more."
    ]
    conditional = metrics.if_verified
    if conditional.tests and all(s.sentence != conditional.sentence for s in metrics.statements):
        text.append(conditional.sentence)
    return text + [PUBLIC_CHECKS] * (PUBLIC_CHECKS not in "".join(text))


def _droppable(metrics: RoutingResult) -> list[str]:
    if not metrics.droppable:
        return []
    return [
        f"You can drop {listing(metrics.droppable, 30)}, which neither the policy to run nor any "
        "learned ladder uses."
    ]


def _about_the_evidence(metrics: RoutingResult) -> list[str]:
    text = [*metrics.notes]
    if metrics.verifier in ("measured", "grader"):
        text.append(
            f"Cascades stop on the recorded check: `{metrics.settings.check or 'verified'}`."
        )
    if reruns := metrics.replicates:
        text.append(
            f"{reruns.agreeing:,} of {count(reruns.reruns, 'rerun')} gave the first run's "
            "result. Every run is scored, and a second try is another run."
        )
    if (violations := metrics.imputed.violation_rate).value is not None:
        text.append(
            f"On {violations.show(percent)} of the tasks that several models ran, a weaker model "
            "passed where a stronger one failed."
        )
    return text


def _areas(metrics: RoutingResult) -> list[str]:
    if not (areas := metrics.area_under_curve):
        return []
    return [
        "The area under the cost-quality curve is the mean pass rate over the single models' "
        f"range of cost: {areas.zero_router.show(percent)} for mixing single models, "
        f"{areas.without_verifier.show(percent)} with the routers, and "
        f"{areas.all_strategies.show(percent)} with the cascades too."
    ]


def _control(control: Control | None) -> list[str]:
    if not control:
        return []
    if control.status != "PASSED":
        return [f"The instrument is unproven: {control.reason}. No null result here counts."]
    return [
        "The instrument works: a signal planted in the text was read back with an AUROC of "
        f"{control.planted_auroc:.2f}, and fell to {control.shuffled_auroc:.2f} once the "
        "outcomes were shuffled."
    ]
