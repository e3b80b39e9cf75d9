"""Ranking and calibration, tier by tier."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, rows_height
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.figures.style import BLUE, GREY, VERMILION
from routeaudit.results.deliberation import (
    DeliberationResult,
    SettingAudit,
)
from routeaudit.words import count

_ECE = "ece_within_models"
_SERIES = {_ECE: (-0.14, VERMILION, "o"), "pcca": (0.14, BLUE, "s")}
_LABELS = {
    _ECE: "calibration error: lower is better",
    "pcca": "a right answer outbids a wrong one: higher is better",
}


def draw(metrics: DeliberationResult) -> Chart:
    settings = common.shown(metrics, _errors, "No problem with a valid candidate has a tier.")
    names = [*dict.fromkeys(tier.tier for setting in settings for tier in setting.tiers)]

    def paint(canvas: Canvas) -> None:
        for axes, setting in common.panels(canvas, settings, "from 0 to 1", "tier"):
            axes.axvline(0.5, color=GREY, linestyle="--", linewidth=0.8)
            for tier in setting.tiers:
                for metric, (offset, color, marker) in _SERIES.items():
                    row = names.index(tier.tier) + offset
                    fill = "white" if tier.small else color
                    interval_row(axes, row, tier.metrics[metric], color, marker=marker, mfc=fill)
            name_rows(axes, names)
            axes.set_xlim(-0.02, 1.02)
        for metric, (_, color, marker) in _SERIES.items():
            axes.plot([], [], marker, color=color, label=_LABELS[metric])
        common.legend(canvas, axes)

    errors = common.span([error for s in settings for error in _errors(s)], "{:.2f}".format)
    return Chart(
        claim=f"Tier by tier, the calibration error is {errors}",
        sample=common.sample(metrics, settings, count(len(names), "tier")),
        caveat=common.caveat(settings),
        paint=paint,
        reading=[
            "Orange is the calibration error (ECE), as the mean of the models' own errors.",
            "Blue is how often a right answer outbids a wrong one in the same turn; the dashed "
            "line is chance. A hollow mark has too few clusters to trust.",
        ],
        limits=["A small tier's ECE is biased upward. Its interval allows for that."],
        counts={"tiers": len(names)},
        height=(rows_height(len(names)) + 0.5) * common.panel_rows(settings) + 0.3,
    )


def _errors(setting: SettingAudit) -> list[float]:
    errors = (tier.metrics[_ECE].value for tier in setting.tiers)
    return [error for error in errors if error is not None]
