"""Pass rate, cost and escalation over time, with any lasting shift."""

import numpy as np

from routeaudit.figures.canvas import Canvas, dollar_axis, percent_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.deployment import common
from routeaudit.figures.style import BLUE, VERMILION
from routeaudit.results.deployment import (
    DeploymentResult,
    Measure,
)

_TITLES: dict[Measure, str] = {
    "pass_rate": "pass rate, of the verified tasks",
    "cost_per_task": "cost per task",
    "escalation_rate": "tasks that used more than one model",
}


def draw(metrics: DeploymentResult) -> Chart:
    timeline = metrics.timeline
    if len(timeline.starts) < 2:
        raise NotDrawn("The whole log falls in one period.")
    shown = [name for name in _TITLES if metrics.live[name].value is not None]
    shifts = {shift.measure: shift for shift in metrics.drift if shift.drifted}
    starts, ends = common.positions(timeline.starts), common.positions(timeline.ends)

    def paint(canvas: Canvas) -> None:
        for axes, name in zip(canvas.panels(1, len(shown), sharex=True), shown, strict=True):
            values = np.array(timeline.means[name], float)
            axes.plot((starts + ends) / 2, values, "o", color=BLUE, markersize=3.5, clip_on=False)
            if shift := shifts.get(name):
                (cut,) = common.positions([shift.since])
                levels = [shift.before.point, shift.after.point, shift.after.point]
                axes.step([starts[0], cut, ends[-1]], levels, where="post", color=VERMILION)
            low, high = axes.get_ylim()
            is_cost = name == "cost_per_task"
            axes.set(title=_TITLES[name], ylim=(max(low, 0), high if is_cost else min(high, 1)))
            (dollar_axis if is_cost else percent_axis)(axes.yaxis)
            common.time_axis(axes, timeline)

    return Chart(
        claim=metrics.drift_sentence.removesuffix("."),
        sample=f"{common.sample(metrics)} · a dot per {timeline.period}",
        paint=paint,
        reading=[
            "An orange line marks a shift that shuffling the periods can't explain, with the mean "
            "before and after it.",
            "The vertical axes don't start at zero.",
        ],
        limits=[
            "Only each measure's strongest step is found, and a slow trend shows as a step.",
            "The log can't tell a change in the models from a change in the tasks.",
        ],
        counts={"tasks": metrics.tasks, "periods": len(starts)},
        height=0.6 + 1.5 * len(shown),
    )
