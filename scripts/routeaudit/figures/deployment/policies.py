"""The router beside the policies that its logged probabilities let us estimate."""

from routeaudit.figures.canvas import (
    Canvas,
    dollar_axis,
    interval_row,
    name_rows,
    percent_axis,
    rows_height,
)
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.style import BLUE, GREY, VERMILION
from routeaudit.results.deployment import DeploymentResult
from routeaudit.results.labels import live_policy_label
from routeaudit.words import count


def draw(metrics: DeploymentResult) -> Chart:
    rows = [row for row in metrics.policies if not row.reason]
    if len(rows) < 2:
        raise NotDrawn("Logged probabilities support no other policy, so none is estimated.")
    live, tasks = rows[0], metrics.tasks_with_probability
    rows.sort(key=lambda row: row.cost_per_task.value or 0)

    def paint(canvas: Canvas) -> None:
        quality, cost = canvas.panels(2, sharey=True)
        for axes, own in ((quality, live.pass_rate), (cost, live.cost_per_task)):
            if own.value is not None:
                axes.axvline(own.value, color=GREY, linewidth=0.8)
        for place, row in enumerate(rows):
            interval_row(quality, place, row.pass_rate, VERMILION if row is live else BLUE)
            interval_row(cost, place, row.cost_per_task, VERMILION if row is live else BLUE)
        name_rows(quality, [live_policy_label(row.policy) for row in rows])
        cost.tick_params(axis="y", length=0)
        percent_axis(quality.xaxis)
        dollar_axis(cost.xaxis)
        quality.set_xlabel("pass rate")
        cost.set(xlabel="cost per task", xlim=(0, None))

    unknown = len(metrics.policies) - len(rows)
    caveats = [f"Not shown: {count(unknown, 'policy', 'policies')} that can't be known."]
    caveats *= bool(unknown)
    if metrics.attempts_in_doubt:
        caveats.append("Dots are as billed, and bars allow for the bills in doubt.")
    return Chart(
        claim=metrics.verdict.sentence.removesuffix("."),
        sample=f"{count(tasks, 'task')} with a logged probability · 95% intervals",
        caveat=" ".join(caveats) or None,
        paint=paint,
        reading=[
            "The upright lines are the router as it ran. A model alone gets one attempt at every "
            "task. To start on a model is to try it first, then go on as the router does.",
            "Each task that opened on a model counts for one over its logged probability.",
        ],
        limits=["The estimates are only as right as the logged probabilities."],
        counts={"tasks": tasks, "policies": len(rows)},
        height=rows_height(len(rows)),
    )
