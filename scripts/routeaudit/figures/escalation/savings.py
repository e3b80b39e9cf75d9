"""What each detector catches and saves, against the passing runs that it stops."""

from collections.abc import Callable

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.escalation import common
from routeaudit.figures.style import GREY
from routeaudit.results.escalation import (
    AlarmMetrics,
    EscalationResult,
)
from routeaudit.results.estimate import Estimate
from routeaudit.results.labels import (
    detector_words,
)
from routeaudit.words import percent

_PANELS: dict[str, Callable[[AlarmMetrics], Estimate]] = {
    "failing runs' spend saved": lambda alarm: alarm.spend_saved,
    "failing runs caught": lambda alarm: alarm.recall,
}
_WIDEST = 0.5


def draw(metrics: EscalationResult) -> Chart:
    rows = [row for row in common.scored(metrics) if row.spend_saved.value is not None]
    if not rows:
        reason = common.scored(metrics)[0].spend_saved.reason
        raise NotDrawn(f"No saving can be given: {reason}.")
    leader = next((r for r in rows if r.detector == metrics.verdict.detector), rows[0])
    target = metrics.settings.false_alarm_rate

    def paint(canvas: Canvas) -> None:
        panels = canvas.panels(2, sharey=True)
        for axes, (words, measure) in zip(panels, _PANELS.items(), strict=True):
            for row in rows:
                points = [p for p in row.by_rate if p.target <= max(_WIDEST, target)]
                look = common.look(metrics, row.detector)
                alarms = common.values(point.false_alarm_rate for point in points)
                found = [measure(point) for point in points]
                axes.plot(alarms, common.values(found), marker=".", **look)
                if row is leader:
                    common.band(axes, alarms, found, look["color"])
            axes.axvline(target, color=GREY, linewidth=0.8)
            axes.set(xlabel="passing runs stopped (false alarms)", title=words, xlim=(0, None))
            percent_axis(axes.xaxis)
            percent_axis(axes.yaxis)
        panels[0].set_ylim(0, 1.01)
        common.legend(canvas, panels[0])

    return Chart(
        claim=f"At {percent(leader.false_alarm_rate.point)} false alarms, "
        f"{detector_words(leader.detector)} saves {percent(leader.spend_saved.point)} of "
        "what failing runs spend",
        sample=f"{common.sample(metrics)} · the band is its 95% interval",
        caveat=common.caveat(metrics, rows),
        paint=paint,
        reading=[
            "Each dot is a threshold that was set on the other folds. The upright line is the "
            "false-alarm rate that you asked for.",
            "The saving is what failing runs spent after the alarm, so a late alarm catches a "
            "run and saves little.",
        ],
        limits=["The saving leaves out the cost of redoing the tasks that are stopped."],
        counts=common.counts(metrics),
    )
