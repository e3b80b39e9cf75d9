"""The deployment audit's part of the page."""

from collections.abc import Callable
from math import inf

from routeaudit.report.section import Answer, Section, Table, Topic
from routeaudit.results.deployment import (
    ControlBy,
    DeploymentResult,
    LiveAgainstBacktest,
)
from routeaudit.results.labels import (
    live_policy_label,
    strategy_label,
)
from routeaudit.words import count, dollars, percent, points

Show = Callable[[float], str]
POLICIES = "What other policies would have done"
_CONTROL_BY: dict[ControlBy, str] = {
    "setting": "deployment_audit.control_model names it",
    "policy": "the policy was tested against it",
    "pass_rate": "it has the best estimated pass rate",
    "verified_passes": "it has the best pass rate if no unverified task passed. Another model may "
    "be better, so a verdict must hold against that one too",
    "price": "it is the priciest per attempt of those that can't be estimated",
}


def _plain(value: float) -> str:
    return f"{value:.2f}".replace("-", "−")


_MEASURES: dict[str, tuple[str, Show]] = {
    "pass_rate": ("Pass rate", percent),
    "cost_per_task": ("Cost per task", dollars),
    "escalation_rate": ("Escalation rate", percent),
    "attempts": ("Attempts per task", _plain),
    "opening_share": ("Share opened on", percent),
    "cache_aware_cost": ("Billed cost per task", dollars),
    "mean_attempts": ("Mean attempts", _plain),
    "p95_attempts": ("95th percentile of attempts", "{:g}".format),
    "cost_variation": ("Spread of the cost (coefficient of variation)", _plain),
}


def section(metrics: DeploymentResult, backtest: LiveAgainstBacktest | None = None) -> Section:
    verdict, control = metrics.verdict, metrics.control_model
    answer = Answer(
        "Does the router pay on live traffic?",
        verdict.status,
        verdict.sentence,
        [metrics.traffic_sentence, metrics.drift_sentence, *metrics.warnings],
        POLICIES,
        _next_step(metrics),
    )
    why = f"The model to beat is {control}: {_CONTROL_BY[metrics.control_by]}."
    topics = [
        Topic(
            "Spend and models", [_cache(metrics)], ["traffic"], [_live(metrics), _models(metrics)]
        ),
        Topic("Has anything drifted?", [], ["drift"], [_drift(metrics)]),
        Topic(POLICIES, [why], ["policies"], [_policies(metrics)]),
        _gate(metrics),
        *([_backtest(backtest)] if backtest else []),
    ]
    return Section("Deployment", [answer], topics)


def _next_step(metrics: DeploymentResult) -> str:
    verdict, control = metrics.verdict, metrics.control_model
    if verdict.status == "PASS":
        if any(shift.drifted for shift in metrics.drift):
            return "Keep the router, but find out what changed at the shift, and audit it again."
        return "Keep the router, and audit it again when the models, prices or tasks change."
    if verdict.status == "FAIL":
        return f"Go back to {control} alone, or choose another policy with a new routing study."
    if verdict.more_tasks:
        return f"Log about {count(verdict.more_tasks, 'more task')}, and audit once more."
    if not metrics.tasks_with_probability:
        return (
            f"Send a random share of the tasks to {control} alone, log the probability of each "
            "choice, and audit again."
        )
    if verdict.status == "UNDECIDED":
        return "Grade more of the tasks, and audit once more."
    return "Add what the finding says is missing, and audit again."


def _or_unknown(value: float | None, show: Show) -> str:
    return "n/a" if value is None else show(value)


def _known_first(cost: float | None) -> float:
    return inf if cost is None else cost


def _cache(metrics: DeploymentResult) -> str:
    saving, unknown = metrics.cache.saving, metrics.cache.attempts_unknown
    if saving is None:
        needs = " It needs a `cache_saving` column, or `cached_tokens` and the cache's prices."
        return "What caching saved can't be known from this log." + needs * (not metrics.policy)
    rest = f" The saving on {count(unknown, 'attempt')} is unknown." if unknown else ""
    return f"Caching saved {dollars(saving)}.{rest}"


def _live(metrics: DeploymentResult) -> Table:
    rows = [
        [_MEASURES[name][0], value.show(_MEASURES[name][1]), f"{value.n:,}"]
        for name, value in metrics.live.items()
    ]
    note = f"{percent(metrics.verified_share)} of the tasks are verified: they have a grade."
    note += " These figures include the holdout, if there is one." * bool(metrics.policy)
    if metrics.verified_share < 1 and not metrics.settings.verified_at_random:
        note += " The pass rate's interval allows for the others having gone either way."
    return Table(["Measure", "Live (95% interval)", "Tasks"], rows, note)


def _models(metrics: DeploymentResult) -> Table:
    rows = [
        [
            model.model,
            f"{model.attempts:,}",
            percent(model.share),
            _or_unknown(model.spend, dollars),
            _or_unknown(model.cost_per_attempt, dollars),
            f"{model.passed:,} of {model.verified:,}",
        ]
        for model in sorted(metrics.models, key=lambda model: _known_first(model.cost_per_attempt))
    ]
    header = ["Model", "Attempts", "Share", "Spend", "Per attempt", "Passed, of verified"]
    note = "Models meet different tasks, so these passes don't rank them."
    note += " Only the answers that the policy kept have a grade." * bool(metrics.policy)
    return Table(header, rows, note)


def _drift(metrics: DeploymentResult) -> Table:
    rows = []
    for shift in metrics.drift:
        name, show = _MEASURES[shift.measure]
        sides = [shift.before.show(show), shift.after.show(show)]
        found = "yes" if shift.drifted else "not shown"
        label = f"{name} {shift.model or ''}".strip()
        rows.append([label, found, shift.since, *sides, f"{shift.p:.2g}"])
    header = ["Measure", "Drifted", "Strongest step", "Before", "After", "p"]
    note = "The step is picked for its size, so it looks larger than it is where p is not small."
    return Table(header, rows, note)


def _policies(metrics: DeploymentResult) -> Table:
    rows = [
        [
            live_policy_label(row.policy),
            row.cost_per_task.show(dollars),
            row.pass_rate.show(percent),
            f"can't be known: {row.reason}"
            if row.reason
            else f"{count(row.pass_rate.n, 'verified task')}",
        ]
        for row in sorted(metrics.policies, key=lambda row: _known_first(row.cost_per_task.value))
        if metrics.tasks_with_probability
    ]
    header = ["Policy", "Cost per task", "Pass rate", "Evidence"]
    return Table(header, rows, highlight=live_policy_label("live"))


def _gate(metrics: DeploymentResult) -> Topic:
    gate, control = metrics.gate, metrics.control_model
    title = "The kill gate on live traffic"
    if not gate.criteria:
        return Topic(title, [f"Untested against {control}: {metrics.verdict.reason}."])
    rows = [["Pass rate within the margin", "", "", gate.quality.lower()]]
    for key, criterion in gate.criteria.items():
        name, show = _MEASURES[key]
        sides = [_or_unknown(side, show) for side in (criterion.value, criterion.baseline)]
        rows.append([name, *sides, criterion.result])
    text = (
        f"Against {control} alone: {gate.status}. To pass, the router must match its quality, "
        "be no worse on any criterion and be better on one. A cascade nearly always fails on "
        "attempts: that is what its saving costs in operation, and it doesn't change the verdict."
    )
    return Topic(title, [text], tables=[Table(["Criterion", "Live", control, "Result"], rows)])


def _backtest(backtest: LiveAgainstBacktest) -> Topic:
    title = "Live figures against the backtest"
    if backtest.reason:
        return Topic(title, [f"There is no comparison with the backtest: {backtest.reason}."])
    rows = []
    for key, sides in backtest.gaps.items():
        name, show = _MEASURES[key]
        gap = sides.gap.show(points if show is percent else show)
        rows.append([name, sides.live.show(show), sides.backtest.show(show), gap])
    name = strategy_label(backtest.strategy) if backtest.strategy else "Your policy"
    text = f"The strategy in the backtest: {name}."
    if backtest.recorded:
        text += " The policy's file has it. The live figures leave out the holdout."
    elif not backtest.named:
        text += " That is the one it recommends. If you run another, set deployment_audit.strategy."
    note = "The tasks differ too, so a gap needn't be the router's doing."
    table = Table(["Measure", "Live", "Backtest", "Live less backtest"], rows, note)
    return Topic(title, [text], tables=[table])
