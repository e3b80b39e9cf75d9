"""Where changed answers come from, and what each kind of change does to accuracy."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, percent_axis, rows_height
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.figures.style import GREY, INK, SKY, SMALL
from routeaudit.results.deliberation import DeliberationResult
from routeaudit.results.deliberation_labels import ORIGINS
from routeaudit.words import count, percent


def draw(metrics: DeliberationResult) -> Chart:
    settings = common.shown(
        metrics,
        lambda setting: setting.metrics["class_novel"].n,
        "This takes public answers on record, of which some differ from their poll.",
    )

    def paint(canvas: Canvas) -> None:
        for axes, setting in common.panels(canvas, settings, "share of changed answers"):
            for row, name in enumerate(ORIGINS):
                first, any_order = (setting.metrics[f"{m}_{name}"] for m in ("class", "matches"))
                if first.value is None:
                    axes.text(0.02, row, "not on record", color=GREY, va="center", size=SMALL)
                    continue
                axes.barh(row, first.value, 0.6, color=SKY)
                axes.barh(row, any_order.point, 0.6, fill=False, edgecolor=INK, linewidth=0.6)
                interval_row(axes, row, first, INK)
            name_rows(axes, [*ORIGINS.values()])
            axes.set_xlim(0, 1.02)
            percent_axis(axes.xaxis)

    # A setting in which no answer changed has no panel, but it counts.
    spoken = [s for s in metrics.settings if s.metrics["divergence"].value is not None]
    changed, novel = (
        common.span_of(spoken, metric, lambda share: percent(share, 0))
        for metric in ("divergence", "class_novel")
    )
    pairs = common.total(settings, "class_novel")
    return Chart(
        claim=f"{changed} of public answers differ from the poll, and {novel} of those are new"
        + common.across(spoken),
        sample=common.sample(metrics, settings, count(pairs, "changed answer")),
        caveat=common.caveat(settings),
        paint=paint,
        reading=[
            "A changed answer takes the first class that fits: the speaker's own earlier answer, "
            "the approved one, a peer's earlier public one, or none of these.",
            "The outline counts every answer that fits a class, whatever else it fits.",
        ],
        limits=["A match doesn't show that the speaker copied: few answers are plausible."],
        counts={"pairs": pairs},
        height=(rows_height(len(ORIGINS)) + 0.3) * common.panel_rows(settings),
    )
