"""The routing verdict as the page's first screen: what to run, what it saves, and what is next."""

from routeaudit.report.section import Answer, Lead
from routeaudit.results.labels import strategy_label
from routeaudit.results.recommendation import Verdict, Why
from routeaudit.results.routing import CHEAPEST, FRONTIER, SINGLE, RoutingResult
from routeaudit.results.verdict import margin_words
from routeaudit.words import count, dollars, percent, points

_MORE_TASKS = "Add more tasks, and run the study again."
_WHILE_OPEN: dict[Why, str] = {
    "alike": "Check that the grades come from the right column, or add harder tasks.",
    "costs_in_doubt": "Complete or correct the costs, and run the study again.",
    "rivals_unmeasured": "Fill in the missing results, and run the study again.",
    "untestable": "Add what the finding says is missing, and run the study again.",
}


def lead(metrics: RoutingResult, answer: Answer) -> Lead:
    facts = {"What to run": f"{metrics.policy.in_words} It is saved as routing/policy.yaml."}
    if metrics.verdict.status == "PASS":
        facts |= {"What it saves": _saving(metrics), "How sure": _how_sure(metrics)}
    else:
        facts["Why"] = answer.sentence
    if cautions := [*filter(None, [metrics.verdict.missed_aim, *metrics.warnings])]:
        more = len(metrics.warnings) - 1
        rest = f" The verdict below has {count(more, 'more caution')}." * (more > 0)
        facts["Caution"] = cautions[0] + rest
    return Lead(answer, _action(metrics), facts)


def _action(metrics: RoutingResult) -> str:
    status, strategy = metrics.verdict.status, metrics.verdict.strategy
    if strategy is None:
        return {
            "FAIL": f"Stay with {metrics.frontier}",
            "UNDECIDED": f"Too early to tell: use {metrics.frontier} for now",
        }.get(status, "No verdict yet")
    if strategy == FRONTIER:
        return f"Use {metrics.frontier}"
    if strategy == CHEAPEST or strategy.startswith(SINGLE):
        return f"Switch to {metrics.cheapest if strategy == CHEAPEST else strategy_label(strategy)}"
    return f"Route with the policy: {strategy_label(strategy)}"


def _saving(metrics: RoutingResult) -> str:
    if not (saving := metrics.saving):
        return metrics.verdict.sentence
    own, other = (
        metrics.scored[n] for n in (metrics.verdict.strategy or "", SINGLE + saving.against)
    )
    share = " to ".join(dict.fromkeys(percent(s, 0) for s in (saving.least, saving.share.point)))
    low, high = (percent(end, 0) for end in saving.share.ends)
    ours, theirs = (dollars(1000 * row.cost.point / metrics.tasks) for row in (own, other))
    amounts = f" In the backtest, that is {ours} against {theirs} for 1,000 tasks." * (
        metrics.cost_basis != "list_price"
    )
    return (
        f"It costs {share} less than {saving.against}, likely between {low} and {high}."
        f"{amounts} On {count(metrics.tasks, 'task')}, it "
        f"{'scores' if metrics.has_scores else 'solves'} "
        f"{percent(own.pass_rate.point)} against {percent(other.pass_rate.point)}."
    )


def _how_sure(metrics: RoutingResult) -> str:
    verdict = metrics.verdict
    rival = "any other model" if verdict.strategy == FRONTIER else metrics.frontier
    likely = ""
    if verdict.strategy != FRONTIER and (row := metrics.scored.get(verdict.strategy or "")):
        low, high = map(points, row.difference.ends)
        likely = f" The gap is likely between {low} and {high} points."
    return " ".join(
        [
            f"It is shown to cost less, and to be at most {margin_words(metrics.margin)} worse "
            f"than {rival}. An option that is further behind passes this test in at "
            f"most 1 of {1 / metrics.settings.alpha:,.0f} studies.{likely}",
            *(caveat for caveat in verdict.caveats if caveat != verdict.missed_aim),
        ]
    )


def next_step(metrics: RoutingResult) -> str:
    verdict = metrics.verdict
    if plan := metrics.live_plan:
        return (
            f"Run it on live traffic, and keep {percent(plan.holdout, 0)} of the tasks on "
            f"{metrics.frontier} to compare. About {count(plan.tasks, 'graded task')} should "
            "confirm the saving."
        )
    if verdict.status == "PASS":
        return "Run it, and repeat this study when the models or their prices change."
    if any(said.status == "IF CHECKED" for said in metrics.statements):
        check = "Find out how well you can check an answer: a good check would make a saving."
        return check if verdict.status == "FAIL" else f"{check} Without one: {_to_settle(verdict)}"
    if verdict.status == "FAIL":
        return "Repeat this study when there is a new model, or prices change."
    return _to_settle(verdict)


def _to_settle(verdict: Verdict) -> str:
    if verdict.more_tasks:
        return (
            f"Add about {count(verdict.more_tasks, 'task')}, and run the study once more, with the "
            "routing.alpha that is given above."
        )
    if verdict.why == "open":
        return "Follow the finding above: more tasks alone are unlikely to settle it."
    return _WHILE_OPEN.get(verdict.why, _MORE_TASKS)
