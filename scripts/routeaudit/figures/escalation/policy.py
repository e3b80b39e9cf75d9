"""Pass rate against cost for handing over on an alarm, beside the policies that need none."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from routeaudit.figures.canvas import Canvas, dollar_axis, percent_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.escalation import common
from routeaudit.figures.lettering import short
from routeaudit.figures.style import GREY, INK
from routeaudit.results.escalation import (
    EscalationResult,
    PolicyValue,
)
from routeaudit.results.labels import (
    detector_words,
)
from routeaudit.words import count, percent, points

_FINDINGS = {"PASS": "pays", "FAIL": "doesn't pay", "UNDECIDED": "isn't shown to pay"}


def draw(metrics: EscalationResult) -> Chart:
    if metrics.policy and not metrics.replayed:
        raise NotDrawn("No hand-over can be replayed.")
    if not metrics.replayed:
        raise NotDrawn("A hand-over takes a stronger model's outcomes on the same tasks.")
    handover, target = metrics.replayed[0], metrics.settings.false_alarm_rate
    policies, alarm = handover.policies, handover.policies.on_alarm
    marked = {
        "hand over on an alarm": alarm,
        "never escalate": policies.never,
        "escalate after a failed run\n(takes a perfect check)": policies.after_run,
        f"start with {short(handover.strong_model)}": policies.strong,
    }

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        ends = [policies.never, policies.strong]
        axes.plot(*_line(ends), color=GREY, linewidth=0.8, label="Tasks picked at random")
        for detector, swept in handover.by_rate.items():
            axes.plot(*_line(swept), marker=".", **common.look(metrics, detector))
        for words, policy in marked.items():
            canvas.label(axes, *_mark(axes, policy), words, weight="bold")
        axes.set(xlabel="mean cost of a task", ylabel="tasks solved")
        axes.margins(0.08)
        dollar_axis(axes.xaxis)
        percent_axis(axes.yaxis)
        common.legend(canvas, axes)

    unsettled = f"{count(alarm.handovers, 'hand-over')} can't settle whether the alarm pays."
    rival = "a random pick at that cost"
    if policies.strong.cost.point <= alarm.cost.point:
        rival = "starting with the strong model, which costs no more"
    return Chart(
        claim=f"Handing over on an alarm {_FINDINGS[handover.status]}: it solves "
        f"{percent(alarm.pass_rate.point)}, which is {alarm.over_mix.show(points)} points "
        f"against {rival}",
        sample=f"{count(handover.runs, 'run')} of {handover.model}, {alarm.handovers:,} handed "
        f"to {handover.strong_model} · alarms by {detector_words(handover.detector)}, set for "
        f"{100 * target:g}% false alarms · 95% intervals",
        caveat=unsettled if handover.status == "UNDECIDED" else None,
        paint=paint,
        reading=[
            "Each curve lowers a detector's threshold from left to right.",
            "The thin line gives a random share of tasks to the strong model from the start. An "
            "alarm is worth having only above it.",
        ],
        limits=[
            "The strong model starts afresh, and gets its recorded outcome and cost.",
            "The bars are each policy's own. Compare policies by the paired differences below.",
        ],
        counts={"runs": handover.runs, "handovers": alarm.handovers},
    )


def _line(policies: Sequence[PolicyValue]) -> tuple[list[float], list[float]]:
    return common.values(p.cost for p in policies), common.values(p.pass_rate for p in policies)


def _mark(axes: Axes, policy: PolicyValue) -> tuple[float, float]:
    cost, solved = policy.cost, policy.pass_rate
    if cost.low is not None and cost.high is not None:
        axes.plot([cost.low, cost.high], [solved.point] * 2, color=GREY, linewidth=1)
    if solved.low is not None and solved.high is not None:
        axes.plot([cost.point] * 2, [solved.low, solved.high], color=GREY, linewidth=1)
    axes.plot(cost.point, solved.point, "o", color=INK, zorder=5)
    return cost.point, solved.point
