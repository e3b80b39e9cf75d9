"""Where changed answers come from, and what each kind of change does to accuracy."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, percent_axis, rows_height
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.figures.style import GREY, INK, SKY
from routeaudit.results.deliberation import (
    DeliberationMetrics,
)
from routeaudit.words import count, percent

_CLASSES = ["self_revert", "incumbent_pull", "peer_echo", "novel"]


def draw(metrics: DeliberationMetrics) -> Chart:
    settings = common.shown(
        metrics,
        lambda setting: setting.metrics["class_novel"].n,
        "This takes public answers on record, of which some differ from their poll.",
    )

    def paint(canvas: Canvas) -> None:
        for axes, setting in common.panels(canvas, settings, "share of changed answers"):
            for row, name in enumerate(_CLASSES):
                first, any_order = (setting.metrics[f"{m}_{name}"] for m in ("class", "matches"))
                if first.value is None:
                    axes.text(0.02, row, "not on record", color=GREY, va="center", size=8.5)
                    continue
                axes.barh(row, first.value, 0.6, color=SKY)
                axes.barh(row, any_order.point, 0.6, fill=False, edgecolor=INK, linewidth=0.6)
                interval_row(axes, row, first, INK)
            name_rows(axes, [name.replace("_", "-") for name in _CLASSES])
            axes.set_xlim(0, 1.02)
            percent_axis(axes.xaxis)

    changed, novel = (
        common.span_of(settings, metric, lambda share: percent(share, 0))
        for metric in ("divergence", "class_novel")
    )
    pairs = common.total(settings, "class_novel")
    return Chart(
        claim=f"{changed} of public answers differ from the poll, and {novel} of those are new"
        + common.across(settings),
        sample=common.sample(metrics, settings, count(pairs, "divergent pair")),
        caveat=common.caveat(settings),
        paint=paint,
        reading=[
            "A changed answer takes the first class that fits: the speaker's own earlier answer, "
            "the approved one, a peer's earlier public one, or none of these.",
            "The outline counts every answer that fits a class, whatever else it fits.",
        ],
        limits=["A match doesn't show that the speaker copied: few answers are plausible."],
        counts={"pairs": pairs},
        height=(rows_height(len(_CLASSES)) + 0.3) * common.panel_rows(settings),
    )
