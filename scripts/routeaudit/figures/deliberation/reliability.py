"""Accuracy against confidence, before and after recalibration."""

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.figures.style import GREY
from routeaudit.results.deliberation import (
    DeliberationMetrics,
)
from routeaudit.words import count


def draw(metrics: DeliberationMetrics) -> Chart:
    settings = common.shown(
        metrics, lambda s: s.reliability["stated"], "No valid candidate has a confidence."
    )

    def paint(canvas: Canvas) -> None:
        for axes, setting in common.panels(canvas, settings, "confidence", "accuracy"):
            axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
            for name, (color, marker) in common.SCORES.items():
                if not (bins := setting.reliability[name]):
                    continue
                xs, hits = [b.confidence for b in bins], [b.accuracy for b in bins]
                ys, size = [hit.point for hit in hits], sum(hit.n for hit in hits)
                common.band(axes, xs, hits, color)
                axes.scatter(xs, ys, [8 + 150 * hit.n / size for hit in hits], color, marker=marker)
                ece = setting.metrics["ece" if name == "stated" else "ece_calibrated"].point
                axes.plot([], [], marker, color=color, label=f"{name}, ECE {ece:.3f}")
            axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
            percent_axis(axes.xaxis)
            percent_axis(axes.yaxis)
            axes.legend(loc="best", fontsize=8, handletextpad=0)

    before, after = (
        common.span_of(settings, m, "{:.3f}".format) for m in ("ece", "ece_calibrated")
    )
    mended = f", and {after} once recalibrated" if after else ""
    candidates = common.total(settings, "ece")
    return Chart(
        claim=f"The calibration error is {before}{mended}{common.across(settings)}",
        sample=common.sample(metrics, settings, count(candidates, "valid candidate")),
        caveat=common.caveat(settings),
        paint=paint,
        reading=[
            "Each mark is a tenth of the scale, sized by the candidates in it.",
            "A mark under the diagonal is overconfident.",
            "Recalibrated scores come from a map fitted on other problems.",
        ],
        limits=["Recalibration mends the scale. It can't make one model's scores rank any better."],
        counts={"candidates": candidates},
        height=1.2 + 2.9 * common.panel_rows(settings),
    )
