"""What each strategy cost then, and would cost at the sheet's prices."""

from routeaudit.figures.canvas import Canvas, dollar_axis, interval_row, name_rows, rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.style import BLUE, GREY
from routeaudit.results.labels import strategy_label
from routeaudit.results.repricing import Repricing
from routeaudit.results.routing import FRONTIER
from routeaudit.words import count, dollars


def draw(repricing: Repricing) -> Chart:
    rows = [row for row in repricing.strategies if row.today.value is not None]
    if not rows:
        raise NotDrawn("No strategy has token counts and a price for every attempt that it makes.")
    rows.sort(key=lambda row: row.today.point)
    sheet, missing = repricing.sheet, len(repricing.strategies) - len(rows)
    lead = next((row for row in rows if row.strategy == FRONTIER), rows[-1])

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        for place, row in enumerate(rows):
            then, today = (None, None) if place else ("as recorded", "repriced")
            interval_row(axes, place - 0.16, row.then, GREY, label=then)
            interval_row(axes, place + 0.16, row.today, BLUE, label=today)
        name_rows(axes, [strategy_label(row.strategy) for row in rows])
        axes.set(xlabel="total cost", xlim=(0, None))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        dollar_axis(axes.xaxis)

    name = strategy_label(lead.strategy)
    claim = f"{name} would cost {dollars(lead.today.point)} at the sheet's prices"
    if lead.then.value is not None:
        claim += f", against {dollars(lead.then.value)} as recorded"
    caveats = []
    if missing:
        caveats.append(f"Not shown: {count(missing, 'strategy', 'strategies')} with no new cost.")
    if blind := sum(model.cells_without_cached_tokens for model in repricing.models):
        caveats.append(f"No cache discount on {count(blind, 'cell')} without cached-token counts.")
    return Chart(
        claim=claim,
        sample=f"{count(repricing.tasks, 'task')} · price sheet of {sheet.date}, "
        f"SHA-256 {sheet.sha256[:12]} · 95% intervals",
        caveat=" ".join(caveats) or None,
        paint=paint,
        reading=["Each strategy makes the same attempts as before. Only the prices differ."],
        limits=[
            "A cheaper host may serve a slower or quantised model under the same name.",
            "Fees, premiums for writing to the cache and long-context rates are left out.",
        ],
        counts={"tasks": repricing.tasks, "strategies": len(rows)},
        height=1.2 * rows_height(len(rows)),
    )
