"""The routing study's part of the page: the decision first, then the evidence beneath it."""

from routeaudit.report import routing_tables as tables
from routeaudit.report import running
from routeaudit.report.repricing import topic as repricing_topic
from routeaudit.report.section import Answer, Section, Topic
from routeaudit.results.check import PUBLIC_CHECKS
from routeaudit.results.diagnostics import Control, Diagnostics
from routeaudit.results.repricing import Repricing
from routeaudit.results.routing import LEARNED, FrontierBy, RoutingResult
from routeaudit.results.verdict import margin_words
from routeaudit.words import count, listing, percent

_FRONTIER_BY: dict[FrontierBy, str] = {
    "setting": "the study's settings name it",
    "policy": "the saved policy was tested against it",
    "rank": "it tops the capability rank",
    "price": "it is the priciest",
    "results": "it clearly solves more than the model that tops the capability rank",
}


def section(
    metrics: RoutingResult,
    diagnostics: Diagnostics | None = None,
    repricing: Repricing | None = None,
) -> Section:
    frontier = (
        f"The frontier, the model to beat, is {metrics.frontier}: "
        f"{_FRONTIER_BY[metrics.frontier_by]}."
    )
    margin = f"To match it, a strategy may be at most {margin_words(metrics.margin)} worse."
    topics = [
        Topic(
            "What each option costs and solves",
            [f"{frontier} {margin}"],
            ["cost_quality", "differences"],
            [tables.strategies(metrics)],
        ),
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
            "How good must your check be?",
            _about_the_check(metrics),
            ["verifier"],
            [tables.check(metrics)],
        ),
        Topic("What a saving costs in operation", [], ["gate"], [tables.paired_tests(metrics)]),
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
    return Section("Routing", answers(metrics), topics)


def answers(metrics: RoutingResult) -> list[Answer]:
    """The recommendation's statements, with the warnings under the verdict's."""
    return [
        Answer(
            said.question,
            said.status,
            said.sentence,
            said.details + metrics.warnings * (said.sentence == metrics.headline),
        )
        for said in metrics.statements
    ]


def _without_a_check(metrics: RoutingResult) -> list[Topic]:
    if not metrics.trade_offs:
        return []
    text = [
        f"{name}: {metrics.assessments[name].in_words}"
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
    if metrics.verifier == "unknown" and not metrics.has_scores:
        text.append(
            "The best ladder for a perfect check is fragile, so the table gives one for each of "
            "several. To measure yours, grade 100 attempts or more by other means, and count how "
            "many failing ones your check accepted and how many passing ones it rejected. Set "
            "routing.verifier to those counts, such as 7/19, or add the check's results as a "
            "verified column."
        )
    table = tables.learned_ladders(metrics, metrics.learned)
    return [Topic("The learned ladder", text, ["policy"], [table])]


def _about_the_check(metrics: RoutingResult) -> list[str]:
    conditional = metrics.if_verified
    is_new = all(said.sentence != conditional.sentence for said in metrics.statements)
    text = [conditional.sentence] if conditional.tests and is_new else []
    has_cascades = any("verifier" in row.needs for row in metrics.scored.values())
    return text + [PUBLIC_CHECKS] * (has_cascades and PUBLIC_CHECKS not in "".join(text))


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
        text.append(f"Cascades stop on the recorded check: {metrics.settings.check or 'verified'}.")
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
