"""The capability rank, and its bands."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, percent_axis, rows_height
from routeaudit.figures.chart import Chart
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, FAINT, GREY, short
from routeaudit.results.routing import (
    RoutingResult,
)
from routeaudit.words import count, listing


def draw(metrics: RoutingResult) -> Chart:
    models = sorted(metrics.models, key=lambda model: model.rank)
    untrusted = [short(model.model) for model in models if not model.rank_trusted]
    bands = {model.band for model in models} - {None}

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        for row, model in enumerate(models):
            hollow = {} if model.rank_trusted else {"markerfacecolor": "white"}
            interval_row(axes, row, model.pass_rate, GREY if hollow else BLUE, **hollow)
            if (model.band or 0) % 2:
                axes.axhspan(row - 0.5, row + 0.5, color=FAINT, alpha=0.5, linewidth=0)
            band = f"band {model.band}" if model.band else "by price"
            axes.text(1.01, row, band, transform=axes.get_yaxis_transform(), va="center", size=8.5)
        name_rows(axes, [model.model for model in models])
        percent_axis(axes.xaxis)
        axes.set_xlabel(f"{common.quality_words(metrics)} where the model ran")

    top = f"{short(models[0].model)} ranks first"
    return Chart(
        claim=f"{top} by price alone"
        if not models[0].rank_trusted
        else f"{top}, but is not clearly ahead of any other"
        if len(bands) == 1
        else f"{top}, and clear gaps divide the models into {len(bands)} bands",
        sample=f"{count(metrics.all_tasks, 'task')} · strongest first · 95% intervals",
        caveat=f"Placed by price, and not measured on the same tasks: {listing(untrusted, 4)}."
        if untrusted
        else None,
        paint=paint,
        reading=[
            "The rank counts duels won on the tasks where both models ran.",
            "A band ends at the first model that its strongest clearly beats on the same tasks.",
        ],
        limits=["Neighbours in two bands need not differ clearly."],
        counts={"models": len(models), "bands": len(bands)},
        height=rows_height(len(models)),
    )
