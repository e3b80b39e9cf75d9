"""Each cascade's pass rate as its verifier accepts more failing attempts."""

import numpy as np

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.figures.style import FAINT, GREY, INK, SERIES, short
from routeaudit.results.routing import (
    RoutingResult,
    StrategyRow,
)
from routeaudit.words import count, percent

_DASHES = ["-", "--", "-.", ":"]


def draw(metrics: RoutingResult) -> Chart:
    level = common.frontier(metrics).pass_rate.point
    rows = [
        r for r in common.distinct(metrics) if r.by_false_accept and common.kind(r) == "cascade"
    ]
    if not rows:
        raise NotDrawn("No cascade is scored, so no result depends on a verifier.")
    rows.sort(key=lambda row: row.strategy != metrics.if_verified.strategy)
    curves: dict[tuple[float, ...], list[StrategyRow]] = {}
    for row in rows:
        curves.setdefault(tuple(row.by_false_accept or ()), []).append(row)
    rates = metrics.rates
    own = rates.false_accept if metrics.verifier == "set" else None
    own = metrics.check.false_accept.value if metrics.check else own

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        floor = max(level - metrics.margin, 0)
        axes.axhspan(floor, level, color=FAINT, alpha=0.7, linewidth=0)
        axes.axhline(level, color=INK, linewidth=1)
        canvas.label(axes, 0.85, level, f"{short(metrics.frontier)} alone")
        if own is not None:
            axes.axvline(own, color=GREY, linestyle=":")
            canvas.label(axes, own, min(map(min, curves)), "your verifier", GREY)
        for index, (curve, same) in enumerate(curves.items()):
            color, accepted = SERIES[index % len(SERIES)], np.linspace(0, 1, len(curve))
            axes.plot(accepted, curve, _DASHES[index % 4], color=color, lw=1.3 if index else 2.4)
            if 0 < (even := same[0].break_even_false_accept or 0) < 1:
                axes.plot(even, level, "o", color=color)
            at = round((len(curve) - 1) * (index + 1) / (len(curves) + 1))
            names = "\n".join(short(row.strategy) for row in same)
            canvas.label(axes, accepted[at], curve[at], names, color, weight="bold")
        axes.margins(x=0, y=0.12)
        percent_axis(axes.xaxis)
        percent_axis(axes.yaxis)
        axes.set(xlabel="failing attempts that the verifier accepts", ylabel="tasks solved")

    return Chart(
        claim=_claim(rows[0], short(metrics.frontier)),
        sample=f"{count(metrics.tasks, 'task')} · exact expectations · "
        f"{percent(rates.false_reject, 0)} of passing attempts rejected",
        paint=paint,
        reading=[
            "A cascade stops at the first attempt that your check accepts, right or wrong.",
            "A dot marks its break-even with the frontier, and the grey band is the margin.",
            "To find your rate, grade some failing attempts by other means and count how many "
            "your check accepted.",
        ],
        limits=["The verifier is taken to err independently of the task and the model."],
        counts={"tasks": metrics.tasks, "cascades": len(rows)},
    )


def _claim(row: StrategyRow, frontier: str) -> str:
    name, even, limit = row.strategy, row.break_even_false_accept or 0, row.margin_false_accept or 0
    if even == 1:
        return f"{name} keeps up with {frontier} however often the verifier errs"
    if limit == 1:
        return f"{name} stays within the margin of {frontier} however often the verifier errs"
    if limit == 0:
        return f"{name} is past the margin even if no failing attempt is accepted"
    return (
        f"{name} breaks even with {frontier} at {percent(even)} false accepts, and leaves the "
        f"margin at {percent(limit)}"
    )
