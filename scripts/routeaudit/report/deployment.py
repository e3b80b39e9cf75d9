"""The deployment audit's part of the page."""

from collections.abc import Callable

from routeaudit.report.section import Answer, Section, Table, Topic
from routeaudit.results.deployment import (
    ControlBy,
    DeploymentResult,
    LiveAgainstBacktest,
)
from routeaudit.words import count, dollars, percent, points

Show = Callable[[float], str]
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
    "pass_rate": ("pass rate", percent),
    "cost_per_task": ("cost per task", dollars),
    "escalation_rate": ("escalation rate", percent),
    "attempts": ("attempts per task", _plain),
    "opening_share": ("share opened on", percent),
    "cache_aware_cost": ("billed cost per task", dollars),
    "mean_attempts": ("mean attempts", _plain),
    "p95_attempts": ("95th percentile of attempts", "{:g}".format),
    "cost_variation": ("cost's coefficient of variation", _plain),
}


def section(metrics: DeploymentResult, backtest: LiveAgainstBacktest | None = None) -> Section:
    verdict, control = metrics.verdict, metrics.control_model
    answer = Answer(
        "Does the router pay on live traffic?",
        verdict.status,
        verdict.sentence,
        [metrics.traffic_sentence, metrics.drift_sentence, *metrics.warnings],
    )
    why = f"The model to beat is {control}: {_CONTROL_BY[metrics.control_by]}."
    topics = [
        Topic(
            "Spend and models", [_cache(metrics)], ["traffic"], [_live(metrics), _models(metrics)]
        ),
        Topic("Has anything drifted?", [], ["drift"], [_drift(metrics)]),
        Topic("What other policies would have done", [why], ["policies"], [_policies(metrics)]),
        _gate(metrics),
        *([_backtest(backtest)] if backtest else []),
    ]
    return Section("Deployment", [answer], topics)


def _or_unknown(value: float | None, show: Show) -> str:
    return "n/a" if value is None else show(value)


def _cache(metrics: DeploymentResult) -> str:
    saving, unknown = metrics.cache.saving, metrics.cache.attempts_unknown
    if saving is None:
        return (
            "What caching saved can't be known. It needs a cache_saving column, or cached_tokens "
            "and the registry's cache prices."
        )
    rest = f" The saving on {count(unknown, 'attempt')} is unknown." if unknown else ""
    return f"Caching saved {dollars(saving)}.{rest}"


def _live(metrics: DeploymentResult) -> Table:
    rows = [
        [_MEASURES[name][0], value.show(_MEASURES[name][1]), f"{value.n:,}"]
        for name, value in metrics.live.items()
    ]
    note = f"{percent(metrics.verified_share)} of the tasks are verified."
    if metrics.verified_share < 1 and not metrics.settings.verified_at_random:
        note += " The pass rate's interval allows for the others having gone either way."
    return Table(["measure", "live (95% interval)", "tasks"], rows, note)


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
        for model in metrics.models
    ]
    header = ["model", "attempts", "share", "spend", "per attempt", "passed, of verified"]
    return Table(header, rows, "Models meet different tasks, so these passes don't rank them.")


def _drift(metrics: DeploymentResult) -> Table:
    rows = []
    for shift in metrics.drift:
        name, show = _MEASURES[shift.measure]
        sides = [shift.before.show(show), shift.after.show(show)]
        found = "yes" if shift.drifted else "not shown"
        label = f"{name} {shift.model or ''}".strip()
        rows.append([label, found, shift.since, *sides, f"{shift.p:.2g}"])
    header = ["measure", "drifted", "strongest step", "before", "after", "p"]
    note = "The step is picked for its size, so it looks larger than it is where p is not small."
    return Table(header, rows, note)


def _policies(metrics: DeploymentResult) -> Table:
    rows = [
        [
            row.policy,
            row.pass_rate.show(percent),
            row.cost_per_task.show(dollars),
            f"can't be known: {row.reason}"
            if row.reason
            else f"{count(row.pass_rate.n, 'verified task')}",
        ]
        for row in metrics.policies
        if metrics.tasks_with_probability
    ]
    return Table(["policy", "pass rate", "cost per task", "evidence"], rows, highlight="live")


def _gate(metrics: DeploymentResult) -> Topic:
    gate, control = metrics.gate, metrics.control_model
    title = "The kill gate on live traffic"
    if not gate.criteria:
        return Topic(title, [f"Untested against {control}: {metrics.verdict.reason}."])
    rows = [["pass rate within the margin", "", "", gate.quality.lower()]]
    for key, criterion in gate.criteria.items():
        name, show = _MEASURES[key]
        sides = [_or_unknown(side, show) for side in (criterion.value, criterion.baseline)]
        rows.append([name, *sides, criterion.result])
    text = (
        f"Against {control} alone: {gate.status}. To pass, the router must match its quality, "
        "be no worse on any criterion and be better on one. A cascade nearly always fails on "
        "attempts: that is what its saving costs in operation, and it doesn't change the verdict."
    )
    return Topic(title, [text], tables=[Table(["criterion", "live", control, "result"], rows)])


def _backtest(backtest: LiveAgainstBacktest) -> Topic:
    title = "Live figures against the backtest"
    if backtest.reason:
        return Topic(title, [f"There is no comparison with the backtest: {backtest.reason}."])
    rows = []
    for key, sides in backtest.gaps.items():
        name, show = _MEASURES[key]
        gap = sides.gap.show(points if show is percent else show)
        rows.append([name, sides.live.show(show), sides.backtest.show(show), gap])
    text = f"The backtest is that of {backtest.strategy}."
    if backtest.recorded:
        text += " The policy's file has it. The live figures leave out the holdout."
    elif not backtest.named:
        text += " That is the one it recommends. If you run another, set deployment_audit.strategy."
    note = "The tasks differ too, so a gap needn't be the router's doing."
    table = Table(["measure", "live", "backtest", "live less backtest"], rows, note)
    return Topic(title, [text], tables=[table])
