"""The weakest signal in the text that this study would have found."""

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, GREY, SMALL, VERMILION
from routeaudit.results.diagnostics import Diagnostics
from routeaudit.words import count

_SPLITS = {"grouped": "groups held out", "ungrouped": "tasks held out"}
_NEIGHBOURS = {"fixed": "fixed neighbours", "best": "tuned neighbours"}


def draw(diagnostics: Diagnostics) -> Chart:
    text = common.text_checks(diagnostics)
    curves = text.sensitivity
    floor = curves[0].floor

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        axes.axhline(0.8, color=GREY, linewidth=0.8)
        for curve in curves:
            weakest = curve.floor.show("{:.2f}".format)
            axes.plot(
                curve.strength,
                curve.power,
                "o-" if curve.k == "fixed" else "D--",
                color=BLUE if curve.split == "grouped" else VERMILION,
                markersize=4,
                label=f"{_SPLITS[curve.split]}, {_NEIGHBOURS[curve.k]}: {weakest}",
            )
        percent_axis(axes.yaxis)
        axes.set(xlabel="planted signal, as the AUROC of a perfect reader", ylabel="times detected")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0, fontsize=SMALL)

    return Chart(
        claim="This study would miss even a perfect signal in the text over a fifth of the time"
        if floor.value is None
        else f"A signal in the text weaker than AUROC {floor.value:.2f} could have been missed",
        sample=f"{count(text.tasks, 'task')} · {floor.n} trials per point · detected at "
        f"p < 0.05 · {common.control_stamp(diagnostics.control)}",
        caveat=common.control_caveat(diagnostics.control),
        paint=paint,
        reading=[
            "To see what this study could find, signals of known strength are planted in it: the "
            "real results are reassigned to tasks so that the text partly predicts them.",
            "Where a curve crosses 80% is the weakest signal that the setup finds reliably. A "
            "null result says nothing about weaker ones.",
        ],
        limits=["The planted signal is linear, along a random direction in which the tasks vary."],
        counts={"tasks": text.tasks},
        height=3.8,
    )
