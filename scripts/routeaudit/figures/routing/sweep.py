"""Routing by similar tasks, over its two settings."""

import numpy as np

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.results.diagnostics import Diagnostics
from routeaudit.words import count, percent, points


def draw(diagnostics: Diagnostics) -> Chart:
    text = common.text_checks(diagnostics)
    if not (sweep := text.sweep):
        raise NotDrawn("The sweep needs costs, and a frontier that can be scored.")
    lift, best = np.array(sweep.lift), sweep.best

    def paint(canvas: Canvas) -> None:
        # The scale runs well past the data, so that every cell is light enough for its text.
        axes, reach = canvas.axes(), 2 * max(abs(lift).max(), 0.03)
        axes.imshow(lift, "PuOr", vmin=-reach, vmax=reach, aspect="auto")
        for (row, column), value in np.ndenumerate(lift):
            weight = "bold" if value == lift.max() else "normal"
            axes.text(column, row, points(float(value)), ha="center", va="center", weight=weight)
        axes.set_xticks(range(lift.shape[1]), [percent(bar, 0) for bar in sweep.threshold])
        axes.set_yticks(range(lift.shape[0]), [str(k) for k in sweep.k])
        axes.set_xlabel("share of the similar tasks that a model must pass")
        axes.set_ylabel("similar tasks consulted")

    rival = "a random mix of models at the same cost"
    claim = f"At no setting does routing by similar tasks clearly beat {rival}"
    if sweep.p <= 0.05 and best.lift > 0:
        claim = (
            f"At its best, routing by similar tasks scores {points(best.lift)} points over {rival}"
        )
    return Chart(
        claim=claim,
        sample=f"{count(text.tasks, 'task')} · in points · by luck alone, the best cell would be "
        f"{points(sweep.chance_lift)} (p = {sweep.p:.3f}) · "
        f"{common.control_stamp(diagnostics.control)}",
        caveat=common.control_caveat(diagnostics.control),
        paint=paint,
        reading=[
            "Each cell is the router's pass rate, less that of the best random mix of single "
            "models at the same cost.",
            "The best of many cells is partly luck, so it is tested against the best cell on "
            "shuffled outcomes.",
        ],
        counts={"tasks": text.tasks, "settings": lift.size},
        height=3.2,
    )
