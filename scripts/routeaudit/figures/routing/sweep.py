"""`knn_semantic` over k and threshold."""

import numpy as np

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.results.diagnostics import Diagnostics
from routeaudit.words import count, points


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
        axes.set_xticks(range(lift.shape[1]), [f"{bar:g}" for bar in sweep.threshold])
        axes.set_yticks(range(lift.shape[0]), [str(k) for k in sweep.k])
        axes.set(xlabel="threshold", ylabel="neighbours, k")

    verdict = "more than" if sweep.p <= 0.05 else "not clearly more than"
    return Chart(
        claim=f"The best setting lands {points(best.lift)} points from a random mix of equal "
        f"cost, {verdict} the {points(sweep.chance_lift)} that chance gives the best of so many",
        sample=f"{count(text.tasks, 'task')} · points of pass rate over the zero router · "
        f"corrected p = {sweep.p:.3f} · {common.control_stamp(diagnostics.control)}",
        caveat=common.control_caveat(diagnostics.control),
        paint=paint,
        reading=[
            "Each cell is knn_semantic's pass rate, less that of the best random mix of single "
            "models at the same cost.",
            "The title sets the best cell against the best cell on shuffled outcomes.",
        ],
        counts={"tasks": text.tasks, "settings": lift.size},
        height=3.2,
    )
