"""How much of the matrix is measured."""

import numpy as np

from routeaudit.figures.canvas import Canvas, name_rows, percent_axis, rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.style import BLUE, FAINT, INK, ORANGE, SKY, SMALL
from routeaudit.results.routing import RoutingResult
from routeaudit.words import count

_PARTS = {
    "measured": BLUE,
    "stopped by a limit": ORANGE,
    "filled in by a guess": SKY,
    "unknown": FAINT,
}


def draw(metrics: RoutingResult) -> Chart:
    models, tasks = metrics.models, metrics.all_tasks
    cells = []
    for model in models:
        imputed = metrics.imputed.cells[model.model]
        finished, unknown = (
            model.measured - model.censored,
            tasks - model.measured - imputed,
        )
        cells.append([finished, model.censored, imputed, unknown])
    shares = np.array(cells) / tasks
    if (shares[:, 0] == 1).all():
        raise NotDrawn("Every cell is measured, and none was stopped by a limit.")
    measured = sum(model.measured for model in models)

    def paint(canvas: Canvas) -> None:
        axes, starts = canvas.axes(), shares.cumsum(axis=1) - shares
        for (part, color), share, start in zip(_PARTS.items(), shares.T, starts.T, strict=True):
            if share.any():
                axes.barh(range(len(models)), share, 0.7, start, color=color, label=part)
        axes.axvline(0.9, color=INK, linestyle="--", linewidth=1)
        name_rows(axes, [model.model for model in models])
        percent_axis(axes.xaxis)
        axes.set(xlim=(0, 1), xlabel="tasks")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderpad=0, fontsize=SMALL)

    enough = sum(model.scored for model in models)
    return Chart(
        claim=f"{measured:,} of {count(tasks * len(models), 'result')} are measured, and "
        f"{enough} of {count(len(models), 'model')} can be scored together",
        sample=f"{count(tasks, 'task')} · default arms, cheapest first",
        paint=paint,
        reading=[
            "A verdict needs a model measured up to the dashed line, or sampled by a random audit.",
            "Guesses appear only in the imputed view, never in a verdict.",
        ],
        counts={"cells": tasks * len(models), "measured": measured},
        height=rows_height(len(models)) + 0.3,
    )
