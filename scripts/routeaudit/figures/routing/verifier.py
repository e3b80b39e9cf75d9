"""Each cascade's pass rate as its check accepts more wrong answers, and the verdict's limit."""

import numpy as np

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.lettering import short
from routeaudit.figures.routing import common
from routeaudit.figures.style import FAINT, GREY, INK, SERIES, SMALL
from routeaudit.results.labels import strategy_label
from routeaudit.results.routing import (
    RoutingResult,
    StrategyRow,
)
from routeaudit.words import count, exact_percent, percent

_DASHES = [":", "--", "-."]
_ABOUT_THE_LIMIT = (
    "The limit is for the thick curve. It allows for chance in the sample of tasks, so it comes "
    "before that curve falls out of the band. With a worse check, another ladder may still pay."
)


def draw(metrics: RoutingResult) -> Chart:
    level = common.frontier(metrics).pass_rate.point
    rows = [
        r for r in common.distinct(metrics) if r.by_false_accept and common.kind(r) == "cascade"
    ]
    if not rows:
        raise NotDrawn("No cascade is scored, so no result depends on a check.")
    # The limit is the verdict's own, and only the cascade that it names has one.
    verdict = metrics.if_verified
    named = common.stands_for(metrics, verdict.strategy or "")
    rows.sort(key=lambda row: (row.strategy != named, -row.pass_rate.point))
    limit = verdict.proven_false_accept if rows[0].strategy == named else None
    curves: dict[tuple[float, ...], list[str]] = {}
    for row in rows:
        curves.setdefault(tuple(row.by_false_accept or ()), []).append(strategy_label(row.strategy))
    own = metrics.rates.false_accept if metrics.verifier == "set" else None
    own = metrics.check.false_accept.value if metrics.check else own

    def paint(canvas: Canvas) -> None:
        axes, lowest = canvas.axes(), min(map(min, curves))
        floor = max(level - metrics.margin, 0)
        axes.axhspan(floor, level, color=FAINT, alpha=0.7, linewidth=0)
        axes.axhline(level, color=INK, linewidth=1)
        canvas.label(axes, 0.85, level, f"{short(metrics.frontier)} alone")
        if limit is not None and limit < 1:
            axes.axvline(limit, color=SERIES[0])
            words = f"the limit, allowing\nfor chance: {exact_percent(limit)}"
            canvas.label(axes, limit, (lowest + floor) / 2, words, SERIES[0], weight="bold")
        if own is not None:
            axes.axvline(own, color=GREY, linestyle=":")
            canvas.label(axes, own, lowest, "your check", GREY)
        for index, (curve, names) in enumerate(curves.items()):
            color, accepted = SERIES[index % len(SERIES)], np.linspace(0, 1, len(curve))
            dashes, width = (_DASHES[index % 3], 1.2) if index else ("-", 2.6)
            label = "\n".join(map(short, names))
            axes.plot(accepted, curve, dashes, color=color, linewidth=width, label=label)
        axes.margins(x=0, y=0.12)
        percent_axis(axes.xaxis)
        percent_axis(axes.yaxis)
        axes.set(xlabel="wrong answers that the check accepts", ylabel="tasks solved")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=SMALL, borderpad=0)

    return Chart(
        claim=_claim(rows[0], limit),
        sample=f"{count(metrics.tasks, 'task')} · the check rejects "
        f"{exact_percent(metrics.rates.false_reject)} of right answers",
        paint=paint,
        reading=[
            "A cascade stops at the first attempt that your check accepts, right or wrong.",
            "The grey band is the margin.",
            *[_ABOUT_THE_LIMIT] * (limit is not None and limit < 1),
            "To find your rate, grade some attempts by other means, and count the wrong ones that "
            "your check accepted.",
        ],
        limits=["The curves take the check to err independently of the task and the model."],
        counts={"tasks": metrics.tasks, "cascades": len(rows)},
    )


def _claim(row: StrategyRow, limit: float | None) -> str:
    name, curve = strategy_label(row.strategy), row.by_false_accept or []
    if limit is None:
        return (
            f"{name} solves {percent(curve[0])} if the check accepts no wrong answer, and "
            f"{percent(curve[-1])} if it accepts them all"
        )
    if limit == 1:
        return f"{name} is shown to pay however many wrong answers your check accepts"
    if limit == 0:
        return f"{name}, as saved, is shown to pay only if your check accepts no wrong answer"
    return (
        f"{name}, as saved, is shown to pay as long as your check accepts at most "
        f"{exact_percent(limit)} of wrong answers"
    )
