"""The escalation study's tables on the page."""

from dataclasses import replace

from routeaudit.report.section import Table
from routeaudit.results.escalation import (
    AlarmMetrics,
    DetectorResult,
    EscalationResult,
    Handover,
    LearnedModel,
    NullTest,
    PolicyValue,
    Rival,
    ScoredDetector,
)
from routeaudit.results.estimate import Estimate
from routeaudit.results.labels import (
    describe_detector,
    detector_label,
    detector_words,
    status_label,
)
from routeaudit.words import capitalised, dollars, listing, percent, points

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


def detectors(metrics: EscalationResult) -> Table:
    def cells(row: DetectorResult) -> list[str]:
        is_negated = metrics.settings.detectors.get(row.detector) == "low"
        above = _thresholds(row, is_negated) if isinstance(row, ScoredDetector) else "n/a"
        return [
            *describe_detector(row.detector),
            status_label(row.status),
            *_alarm_cells(row),
            above,
        ]

    unscored: dict[str, list[str]] = {}
    for row in metrics.detectors:
        if row.reason:
            unscored.setdefault(row.reason, []).append(detector_words(row.detector))
    reasons = [f"For {listing(names)}: {reason}." for reason, names in unscored.items()]
    target = 100 * metrics.settings.false_alarm_rate
    note = (
        f"Thresholds are set on the other folds for {target:g}% false alarms, and the last column "
        "on all runs. Spend saved is the share of failing runs' spend that comes after the alarm."
    )
    return Table(
        ["Detector", "What it watches", "Status", *_ALARM_HEADER, "Alarm above"],
        [cells(row) for row in metrics.detectors],
        " ".join([note, *reasons]),
        metrics.verdict.detector and detector_label(metrics.verdict.detector),
    )


def rules(metrics: EscalationResult) -> Table:
    rows = [
        [
            f"{detector_label(row.detector)}, with an alarm at {row.rule.alarm_at}",
            *_alarm_cells(row.rule),
        ]
        for row in metrics.scored
        if row.rule
    ]
    return Table(["Untuned rule", *_ALARM_HEADER], rows)


def evidence(metrics: EscalationResult) -> Table:
    def cells(row: ScoredDetector, null: NullTest) -> list[str]:
        areas = [row.auroc.show(_area), row.auprc.show(_area)]
        test = [_area(null.auroc_to_beat), f"{null.p_value:.3f}"]
        gaps = ["", "", ""]
        if lead := row.over_baseline:
            gaps = [
                detector_label(lead.baseline),
                lead.auroc.show(points),
                lead.recall.show(points),
            ]
        return [detector_label(row.detector), *areas, *test, *gaps]

    return Table(
        [
            "Detector",
            "AUROC",
            "AUPRC",
            "AUROC to beat",
            "p",
            "Baseline",
            "AUROC over it, in points",
            "Failures caught over it, in points",
        ],
        [cells(row, row.null) for row in metrics.scored if row.null],
        "AUROC is the chance that a failing run scores above a passing one, and AUPRC the mean "
        "share of alarms that are right. The AUROC to beat and p allow for trying every detector, "
        "and for repositories: telling a hard one from an easy one is no skill. Except for "
        "counting steps or dollars, they also allow for a run's length. Each detector is compared "
        "with whichever of those two baselines has the higher AUROC.",
    )


def by_model(metrics: EscalationResult) -> Table:
    rows = [row for row in metrics.scored if row.null]
    models = sorted({model for row in rows for model in row.by_model})

    def cell(row: ScoredDetector, model: str) -> str:
        return row.by_model[model].show(_area) if model in row.by_model else "n/a"

    cells = [[model, *(cell(row, model) for row in rows)] for model in models if len(models) > 1]
    return Table(["AUROC on the runs of", *(detector_label(row.detector) for row in rows)], cells)


def policies(handover: Handover) -> Table:
    """Each row's figures are its own."""

    def cells(name: str, value: PolicyValue, rival: Rival | None) -> list[str]:
        gaps = ["", ""]
        if rival:
            lead = values.on_alarm.against[rival]
            gaps = [_negated(lead.pass_rate).show(points), _negated(lead.cost).show(dollars)]
        own = [value.cost.show(dollars), value.pass_rate.show(percent), value.over_mix.show(points)]
        return [name, *own, *gaps]

    values = handover.policies
    rows: list[tuple[str, PolicyValue, Rival | None]] = [
        ("Never escalate", values.never, "never"),
        (_ON_ALARM, values.on_alarm, None),
        ("Escalate after a failed run", values.after_run, "after_run"),
        ("Start with the strong model", values.strong, "strong"),
    ]
    return Table(
        [
            *("Policy", "Cost a task", "Solved", "Points over a random pick"),
            *("Points over the alarm", "Cost over the alarm"),
        ],
        [cells(*row) for row in sorted(rows, key=lambda row: row[1].cost.point)],
        f"From {handover.model} to {handover.strong_model}, with alarms by "
        f"{detector_words(handover.detector)}. A random pick spends up to as much as the row does, "
        "on giving random tasks to the strong model. Escalating after a run takes a check that "
        "never errs.",
        _ON_ALARM,
    )


def _negated(gap: Estimate) -> Estimate:
    value, low, high = (None if end is None else -end for end in (gap.value, gap.high, gap.low))
    return replace(gap, value=value, low=low, high=high)


def weights(learned: LearnedModel) -> Table:
    ordered = sorted(learned.weights.items(), key=lambda item: -item[1])
    return Table(
        ["Tally so far", "Weight"],
        [[capitalised(name), percent(weight)] for name, weight in ordered],
        "Fitted on all runs. metrics.json has the coefficients, under `learned`.",
    )
