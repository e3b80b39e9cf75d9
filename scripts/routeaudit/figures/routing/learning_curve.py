"""Whether the task text predicts the cheapest model's result, by amount of training."""

from matplotlib.ticker import NullLocator

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import Chart
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, FAINT, GREY
from routeaudit.results.diagnostics import Diagnostics
from routeaudit.words import count


def draw(diagnostics: Diagnostics) -> Chart:
    text = common.text_checks(diagnostics)
    signal, curve, model = text.signal, text.learning_curve, text.cheapest

    def paint(canvas: Canvas) -> None:
        axes, sizes = canvas.axes(), [point.tasks for point in curve]
        axes.axhspan(1 - max(signal.null_95, 0.5), signal.null_95, color=FAINT, linewidth=0)
        axes.axhline(0.5, color=GREY, linewidth=0.8)
        axes.plot(sizes, [point.auroc.point for point in curve], "o-", color=BLUE)
        for size, point in zip(sizes, curve, strict=True):
            axes.plot([size, size], point.auroc.ends, color=BLUE)
        axes.set_xscale("log")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set(xlabel="tasks available to learn from", ylabel="AUROC on held-out tasks")
        canvas.label(axes, (sizes[0] * sizes[1]) ** 0.5, 0.5, "chance", GREY)

    held_out = "groups" if text.grouped else "random folds"
    skill = f"AUROC {signal.auroc.value:.2f}"
    if signal.found:
        claim = f"The task text predicts whether {model} will pass: {skill}"
    elif diagnostics.control and diagnostics.control.status == "PASSED":
        claim = f"No signal is found in the task text for whether {model} will pass: {skill}"
    else:
        claim = f"Whether the task text carries a signal can't be told: {skill}"
    return Chart(
        claim=claim,
        sample=f"{count(text.tasks, 'task')} · {held_out} "
        f"held out · permutation p = {signal.p:.3f} · {common.control_stamp(diagnostics.control)}",
        caveat=common.control_caveat(diagnostics.control),
        paint=paint,
        reading=[
            "AUROC is the chance that a task which the cheapest model passes gets a higher vote "
            "from its neighbours than one which it fails.",
            "The grey band is how far shuffled outcomes stray. A rising line means that more "
            "tasks would help.",
        ],
        counts={"tasks": text.tasks},
        height=3.4,
    )
