"""The capability rank, and its bands."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, percent_axis, rows_height
from routeaudit.figures.chart import Chart
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, FAINT, GREY, SMALL
from routeaudit.results.routing import SINGLE, ModelRow, RoutingResult
from routeaudit.words import count, listing


def draw(metrics: RoutingResult) -> Chart:
    models = sorted(metrics.models, key=lambda model: model.rank)
    untrusted = [model.model for model in models if not model.rank_trusted]
    bands = {model.band for model in models} - {None}

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        for row, model in enumerate(models):
            hollow = {} if model.rank_trusted else {"markerfacecolor": "white"}
            interval_row(axes, row, model.pass_rate, GREY if hollow else BLUE, **hollow)
            if (model.band or 0) % 2:
                axes.axhspan(row - 0.5, row + 0.5, color=FAINT, alpha=0.5, linewidth=0)
            band = f"band {model.band}" if model.band else "by price"
            axes.text(
                1.01, row, band, transform=axes.get_yaxis_transform(), va="center", size=SMALL
            )
        name_rows(axes, [model.model for model in models])
        percent_axis(axes.xaxis)
        axes.set_xlabel(f"{common.quality_words(metrics)} where the model ran")

    return Chart(
        claim=_claim(metrics, models),
        sample=f"{count(metrics.all_tasks, 'task')} · strongest first · 95% intervals",
        caveat=f"Placed by price, and not measured on the same tasks: {listing(untrusted, 4)}."
        if untrusted
        else None,
        paint=paint,
        reading=[
            "The rank counts duels won on the tasks where both models ran.",
            "A band ends at the first model that its strongest clearly beats on the same tasks. "
            "Band 1 is the weakest.",
        ],
        limits=[
            "Bands compare models task by task, so they can differ where the bars overlap.",
            "Neighbours in two bands need not differ clearly.",
        ],
        counts={"models": len(models), "bands": len(bands)},
        height=rows_height(len(models)),
    )


def _claim(metrics: RoutingResult, ranked: list[ModelRow]) -> str:
    if len(ranked) == 1:
        return f"{ranked[0].model} is the only model"
    top = f"{ranked[0].model} ranks first"
    if not ranked[0].rank_trusted:
        return f"{top} by price alone"
    if beaten := [model for model in ranked if model.band not in (None, ranked[0].band)]:
        return f"{top}. The next model that it clearly beats is {beaten[0].model}"
    # Bands leave out the models placed by price, and may rest on other tasks than the table.
    gaps = [row.difference for name, row in metrics.scored.items() if name.startswith(SINGLE)]
    if any(gap.above(0) or gap.below(0) for gap in gaps) or not all(m.band for m in ranked):
        return top
    return f"{top}, but is not clearly ahead of any other"
