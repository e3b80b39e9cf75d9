"""The study's verdicts, in sentences."""

from routeaudit.escalation.grouping import groups_of, scoped
from routeaudit.escalation.runs import Runs
from routeaudit.results.escalation import (
    DetectorResult,
    HandoverStatus,
    PolicyValues,
    ScoredDetector,
    Status,
    Verdict,
)
from routeaudit.results.labels import detector_label, detector_words
from routeaudit.words import count, dollars, percent, points


def verdict(rows: list[DetectorResult], covered: dict[str, Runs]) -> Verdict:
    """`covered` has the runs that each detector can score."""
    if leader := _leader(rows):
        sentence = scoped(_skill(leader, rows), covered[leader.detector].table)
        return Verdict(status="OK", detector=leader.detector, sentence=sentence)
    statuses, first = {row.status for row in rows}, rows[0]
    status: Status
    if "AUTHENTICITY_FAILED" in statuses:
        status, sentence = "AUTHENTICITY_FAILED", f"No verdict: {first.reason}."
    elif offline := [row.detector for row in rows if row.status == "OK_OFFLINE_ONLY"]:
        status = "OK_OFFLINE_ONLY"
        sentence = scoped(
            "Failure shows early only in the hidden tests, which no deployment has.",
            covered[offline[0]].table,
        )
    elif "NO_SKILL" in statuses:
        status, runs = "NO_SKILL", covered[first.detector].table
        within = " within a repository" if groups_of(runs) else ""
        sentence = scoped(
            f"On {count(len(runs), 'run')}, no detector is shown to see failure coming better "
            f"than chance{within}.",
            runs,
        )
    else:
        status = "INSUFFICIENT_DATA"
        sentence = f"No verdict from {count(first.runs, 'graded run')}: {first.reason}."
    return Verdict(status=status, detector=None, sentence=sentence)


def _recall(row: DetectorResult) -> float:
    return row.recall.value or 0


def _beats_baselines(row: ScoredDetector, rows: list[DetectorResult]) -> bool:
    """Its alarm catches more than either baseline's, and clearly more than the better one's."""
    ahead = all(_recall(row) > _recall(other) for other in rows if other.baseline)
    return ahead and row.over_baseline is not None and row.over_baseline.recall.above(0)


def _leader(rows: list[DetectorResult]) -> ScoredDetector | None:
    """A baseline costs nothing to run, so it leads unless another detector clearly beats it."""
    skilled = [row for row in rows if isinstance(row, ScoredDetector) and row.status == "OK"]
    if challengers := [row for row in skilled if _beats_baselines(row, rows)]:
        return max(challengers, key=_recall)
    baselines = [row for row in skilled if row.baseline]
    return max(baselines or skilled, key=lambda row: row.auroc.point, default=None)


def _skill(row: ScoredDetector, rows: list[DetectorResult]) -> str:
    name = detector_label(row.detector)
    ranks = f"{name} ranks failing runs above chance (AUROC {row.auroc.point:.2f})"
    if row.recall.value is None:
        return f"{ranks}, but can't set an alarm yet: {row.recall.reason}."
    false_alarms = row.false_alarm_rate.point
    catches = (
        f"catches {row.recall.show(percent)} of failing runs at {percent(false_alarms)} "
        "false alarms"
    )
    if not row.recall.above(false_alarms):
        return f"{ranks}, but its alarm is not shown to be of use: it {catches}."
    sentence = f"{name} {catches}"
    if (saved := row.spend_saved.value) is not None:
        sentence += f", and saves {percent(saved)} of what failing runs spend"
    if row.over_baseline is None:
        return f"{sentence}. Nothing cleverer that you could deploy is shown to catch more."
    clearly = "clearly" if _beats_baselines(row, rows) else "not clearly"
    return f"{sentence}: {clearly} ahead of {detector_words(row.over_baseline.baseline)}."


def handover_sentence(
    model: str, strong_model: str, policies: PolicyValues, status: HandoverStatus
) -> str:
    alarm, never, strong = policies.on_alarm, policies.never, policies.strong
    if not alarm.handovers:
        return f"No run of {model} raised an alarm, so nothing was handed over."
    meaning = {
        "PASS": "so the alarm pays",
        "FAIL": "so the alarm doesn't pay",
        "UNDECIDED": f"and {count(alarm.handovers, 'hand-over')} can't settle whether it pays",
    }
    rival = "spending as much on tasks picked at random"
    if strong.cost.point <= alarm.cost.point:
        rival = f"starting with the strong model, at only {dollars(strong.cost.point)}"
    return (
        f"Handing over from {model} to {strong_model} on an alarm solves "
        f"{percent(alarm.pass_rate.point)} at {dollars(alarm.cost.point)} a task, "
        f"against {percent(never.pass_rate.point)} at {dollars(never.cost.point)} "
        f"without. That is {alarm.over_mix.show(points)} points against {rival}, "
        f"{meaning[status]}."
    )
