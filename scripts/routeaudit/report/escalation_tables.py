"""The escalation study's tables on the page."""

from routeaudit.report.section import Table
from routeaudit.results.escalation import (
    AlarmMetrics,
    DetectorResult,
    Difference,
    EscalationMetrics,
    Handover,
    LearnedModel,
    NullTest,
    PolicyValue,
    ScoredDetector,
)
from routeaudit.words import dollars, listing, percent, points

_ON_ALARM = "Hand over on an alarm"
_ALARM_HEADER = ["Failures caught", "False alarms", "Spend saved", "Steps of warning"]
_area = "{:.2f}".format


def _alarm_cells(found: DetectorResult | AlarmMetrics) -> list[str]:
    shares, warning = [found.recall, found.false_alarm_rate, found.spend_saved], found.warning_steps
    steps = "n/a" if warning.value is None else f"{warning.value:.0f}"
    return [*(share.show(percent) for share in shares), steps]


def _thresholds(row: ScoredDetector, is_negated: bool) -> str:
    def shown(threshold: float) -> str:
        return f"below {0 - threshold:.4g}" if is_negated else f"{threshold:.4g}"

    if row.threshold is None:
        return "n/a"
    if len(row.threshold_by_model) == 1:
        return shown(row.threshold)
    return ", ".join(
        f"{model}: {shown(row.threshold if own is None else own)}"
        for model, own in row.threshold_by_model.items()
    )


def detectors(metrics: EscalationMetrics) -> Table:
    def cells(row: DetectorResult) -> list[str]:
        is_negated = metrics.settings.detectors.get(row.detector) == "low"
        above = _thresholds(row, is_negated) if isinstance(row, ScoredDetector) else "n/a"
        return [row.detector, row.status, *_alarm_cells(row), above]

    unscored: dict[str, list[str]] = {}
    for row in metrics.detectors:
        if row.reason:
            unscored.setdefault(row.reason, []).append(row.detector)
    reasons = [f"{listing(names)}: {reason}." for reason, names in unscored.items()]
    target = 100 * metrics.settings.false_alarm_rate
    note = (
        f"Thresholds are set on the other folds for {target:g}% false alarms, and the last column "
        "on all runs. Spend saved is the share of failing runs' spend that comes after the alarm."
    )
    return Table(
        ["Detector", "Status", *_ALARM_HEADER, "Alarm above"],
        [cells(row) for row in metrics.detectors],
        " ".join([note, *reasons]),
        metrics.verdict.detector,
    )


def rules(metrics: EscalationMetrics) -> Table:
    rows = [
        [f"{row.detector} at {row.rule.alarm_at}", *_alarm_cells(row.rule)]
        for row in metrics.scored
        if row.rule
    ]
    return Table(["Untuned rule", *_ALARM_HEADER], rows)


def evidence(metrics: EscalationMetrics) -> Table:
    def cells(row: ScoredDetector, null: NullTest) -> list[str]:
        areas = [row.auroc.show(_area), row.auprc.show(_area)]
        test = [_area(null.auroc_to_beat), f"{null.p_value:.3f}"]
        gaps = ["", "", ""]
        if lead := row.over_baseline:
            gaps = [lead.baseline, lead.auroc.show(points), lead.recall.show(points)]
        return [row.detector, *areas, *test, *gaps]

    return Table(
        [
            "Detector",
            "AUROC",
            "AUPRC",
            "AUROC to beat",
            "p",
            "Baseline",
            "AUROC lead",
            "Catch lead",
        ],
        [cells(row, row.null) for row in metrics.scored if row.null],
        "The bar and p allow for trying every detector, and for repositories: telling a hard one "
        "from an easy one raises the AUROC, but is no skill. For all but the baselines they also "
        "allow for run length, so NO_SKILL there means nothing shown beyond it. Leads are paired, "
        "in points, over the baseline with the higher AUROC.",
    )


def by_model(metrics: EscalationMetrics) -> Table:
    rows = [row for row in metrics.scored if row.null]
    models = sorted({model for row in rows for model in row.by_model})

    def cell(row: ScoredDetector, model: str) -> str:
        return row.by_model[model].show(_area) if model in row.by_model else "n/a"

    cells = [[model, *(cell(row, model) for row in rows)] for model in models if len(models) > 1]
    return Table(["AUROC on the runs of", *(row.detector for row in rows)], cells)


def policies(handover: Handover) -> Table:
    def cells(name: str, value: PolicyValue, lead: Difference | None = None) -> list[str]:
        gaps = [lead.pass_rate.show(points), lead.cost.show(dollars)] if lead else ["", ""]
        return [name, value.pass_rate.show(percent), value.cost.show(dollars), *gaps]

    values, leads = handover.policies, handover.policies.on_alarm.against
    return Table(
        ["Policy", "Solved", "Cost a task", "The alarm's lead, points", "The alarm's extra cost"],
        [
            cells(_ON_ALARM, values.on_alarm),
            cells("Never escalate", values.never, leads["never"]),
            cells("Escalate after a failed run", values.after_run, leads["after_run"]),
            cells("Start with the strong model", values.strong, leads["strong"]),
        ],
        f"From {handover.model} to {handover.strong_model}, on the alarms of {handover.detector}. "
        "Escalating after a run takes a check that never errs.",
        _ON_ALARM,
    )


def weights(learned: LearnedModel) -> Table:
    ordered = sorted(learned.weights.items(), key=lambda item: -item[1])
    return Table(
        ["Tally so far", "Weight"],
        [[name, percent(weight)] for name, weight in ordered],
        "Fitted on all runs. metrics.json has the coefficients, under `learned`.",
    )
