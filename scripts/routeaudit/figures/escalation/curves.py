"""ROC and precision-recall curves, against the baselines and the null."""

import numpy as np

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart
from routeaudit.figures.escalation import common
from routeaudit.figures.style import FAINT, GREY
from routeaudit.results.escalation import EscalationResult
from routeaudit.results.labels import (
    detector_words,
)
from routeaudit.words import count, listing


def draw(metrics: EscalationResult) -> Chart:
    rows = common.scored(metrics)
    skilled = [detector_words(row.detector) for row in rows if row.status.startswith("OK")]
    base_rate = metrics.failures / metrics.runs

    def paint(canvas: Canvas) -> None:
        roc, precision = panels = canvas.panels(2)
        grid = np.linspace(0, 1, len(rows[0].roc))
        if band := metrics.null_band:
            for axes, edges in zip(panels, [band.roc, band.precision], strict=True):
                axes.fill_between(
                    grid, *edges, color=FAINT, label="The learned detector, by luck alone"
                )
        roc.plot([0, 1], [0, 1], color=GREY, lw=0.8)
        precision.plot([0, 1], [base_rate] * 2, color=GREY, lw=0.8)
        for row in rows:
            look = common.look(metrics, row.detector)
            look["label"] += f": {row.auroc.point:.2f}"
            roc.plot(grid, row.roc, **look)
            precision.plot(grid, row.precision, **look)
        roc.set(xlabel="passing runs stopped (false alarms)", ylabel="failing runs caught")
        precision.set(xlabel="failing runs caught", ylabel="stopped runs that would have failed")
        for axes in panels:
            percent_axis(axes.xaxis)
            percent_axis(axes.yaxis)
            axes.set(xlim=(0, 1), ylim=(0, 1.01))
        common.legend(canvas, roc)

    claim = "No detector is shown to do better than chance"
    if skilled:
        named = listing(skilled)
        if len(skilled) == len(rows) > 2:
            named = f"all {len(rows)} detectors drawn here"
        claim = f"Better than chance at ranking failures: {named}"
    return Chart(
        claim=claim,
        sample=f"{common.sample(metrics)} · "
        f"{count(metrics.settings.permutations, 'shuffle')} of the grades · AUROCs in the key",
        caveat=common.caveat(metrics, rows),
        paint=paint,
        reading=[
            "A run's score is its highest before its last step. Higher curves are better, and "
            "dashed ones are the baselines.",
            "The band holds 95% of the learned detector's curves once grades are shuffled among "
            "runs of one repository and about one length. It can lie above the thin line of pure "
            "chance, because length and the repository themselves tell something.",
        ],
        limits=["The band is pointwise. A status comes from the whole curve's area."],
        counts=common.counts(metrics),
        height=5.0,
    )
