"""Cost against pass rate, with the frontier and the zero router."""

from matplotlib.axes import Axes

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.lettering import shortened
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, FAINT, INK, SMALL
from routeaudit.results.labels import strategy_label
from routeaudit.results.routing import (
    CONDITIONAL,
    FRONTIER,
    ORACLE,
    SINGLE,
    RoutingResult,
    StrategyRow,
)
from routeaudit.words import percent


def draw(metrics: RoutingResult) -> Chart:
    if metrics.cost_basis == "none":
        raise NotDrawn("There are no costs to plot.")
    rows, by_name = common.distinct(metrics), metrics.scored
    rows = [row for row in rows if "hindsight" not in row.needs or row.strategy == ORACLE]
    frontier = by_name.get(FRONTIER)
    stressed = [SINGLE + metrics.frontier, *common.winners(metrics)]

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        line = common.mixed([common.point(by_name[SINGLE + m]) for m in metrics.zero_router])
        axes.plot(*line.T, color=BLUE, linewidth=1, label="random mix of single models")
        if frontier:
            level = frontier.pass_rate.point
            floor = max(level - metrics.margin, 0)
            axes.axhspan(floor, level, color=FAINT, alpha=0.7, lw=0, label="within the margin")
        _mark(canvas, axes, rows, stressed)
        common.cost_axis(axes, metrics, [row.cost.point for row in rows])
        percent_axis(axes.yaxis)
        axes.set_ylabel(common.quality_words(metrics))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=SMALL, borderpad=0)

    zeros = "Some cells cost exactly $0, so the cheap end is doubtful." * bool(metrics.zero_costs)
    return Chart(
        claim=_claim(metrics),
        sample=f"{common.operating_point(metrics)} · bars: 95% intervals",
        caveat=" ".join(filter(None, [common.verifier_caveat(metrics), zeros])) or None,
        paint=paint,
        reading=[
            "Up and to the left is better.",
            "The blue line is a random mix of single models: a router under it has learned "
            "nothing worth paying for.",
            "The grey band runs from the frontier's pass rate down to the margin.",
        ],
        limits=["The intervals resample tasks, not reruns."],
        counts={"tasks": metrics.tasks, "strategies": len(rows)},
        height=4.8 + 0.08 * max(len(rows) - 10, 0),
    )


def _mark(canvas: Canvas, axes: Axes, rows: list[StrategyRow], stressed: list[str]) -> None:
    for kind, (legend, color, marker) in common.KINDS.items():
        if points := [common.point(row) for row in rows if common.kind(row) == kind]:
            costs, rates = zip(*points, strict=True)
            axes.scatter(costs, rates, 34, color, marker=marker, label=legend, zorder=3)
    labels = shortened(strategy_label(row.strategy) for row in rows)
    for row in sorted(rows, key=lambda r: [*stressed, r.strategy].index(r.strategy)):
        (x, y), text = common.point(row), labels[strategy_label(row.strategy)]
        color = common.KINDS[common.kind(row)][1]
        if row.strategy in stressed:
            common.cross(axes, row, color)
            role = " (frontier)" * (row.strategy == stressed[0])
            canvas.label(axes, x, y, text + role, INK, weight="bold")
        else:
            canvas.label(axes, x, y, text)


def _claim(metrics: RoutingResult) -> str:
    """The verdict's finding. A cascade that needs an undescribed check is never the title."""
    verdict, frontier = metrics.verdict, metrics.frontier
    winner, control = metrics.scored.get(verdict.strategy or ""), metrics.scored.get(FRONTIER)
    if verdict.why == "non_inferior" and winner and control:
        return (
            f"{strategy_label(common.winners(metrics)[0])} "
            f"{common.achieves(metrics, winner.pass_rate.point, 'the tasks')} for "
            f"{percent(winner.relative_cost.point, 0)} of the cost of {frontier}, which "
            f"{common.achieves(metrics, control.pass_rate.point)}"
        )
    option = "option that needs no check" if metrics.verifier in CONDITIONAL else "option"
    option += ", and is fast enough," * bool(metrics.settings.max_p95_seconds)
    if verdict.why == "non_inferior" and verdict.strategy:
        return f"{strategy_label(verdict.strategy)} matches {frontier} for less"
    return {
        "sequential": f"{frontier} beside the other models that ran on all the tasks bought",
        "cheapest_is_best": f"{frontier} is the cheapest model, and matches all the others",
        "cheapest_may_be_best": f"{frontier} is the cheapest model, and solves the most so far",
        "none_cheaper": f"No {option} costs less than {frontier}",
        "inferior": f"Every cheaper {option} falls clearly short of {frontier}",
    }.get(verdict.why, f"No {option} is shown to match {frontier} for less")
