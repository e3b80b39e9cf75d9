"""The held-out cost-quality curves of the strategies that need no check."""

from itertools import cycle

import numpy as np

from routeaudit.figures.canvas import Canvas, percent_axis, points_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.lettering import short
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, FAINT, GREEN, GREY, INK, PURPLE, SMALL, VERMILION
from routeaudit.results.labels import strategy_label
from routeaudit.results.routing import SINGLE, RoutingResult, StrategyRow
from routeaudit.words import count, listing, percent

_STYLES = [(GREEN, "-."), (BLUE, ":"), (VERMILION, "--"), (PURPLE, "-")]


def draw(metrics: RoutingResult) -> Chart:
    if not metrics.trade_offs:
        raise NotDrawn("This needs the tasks' text or segments, or the attempts' answers.")
    mix = common.mixed([_point(metrics.scored[SINGLE + model]) for model in metrics.zero_router])
    lowest = min(min(curve.difference) for curve in metrics.trade_offs.values())

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        axes.axhspan(-metrics.margin, 0, color=FAINT, alpha=0.7, lw=0)
        axes.plot(1, 0, "o", color=INK, zorder=3)
        canvas.label(axes, 1, 0, f"{short(metrics.frontier)} alone", weight="bold")
        for (name, curve), (color, dashes) in zip(metrics.trade_offs.items(), cycle(_STYLES)):
            row, line = metrics.scored[name], (curve.relative_cost, curve.difference)
            axes.plot(*line, dashes, color=color, lw=1.8, label=strategy_label(name))
            axes.plot([row.relative_cost.point] * 2, row.difference.ends, color=color, lw=0.8)
            axes.plot(*_point(row), "o", color=color, zorder=3)
        axes.plot(*mix.T, color=GREY, linewidth=1, label="random mix of single models")
        axes.set_ylim(bottom=max(axes.get_ylim()[0], min(lowest, -metrics.margin) - 0.005))
        axes.set_xlim(left=0)
        percent_axis(axes.xaxis)
        points_axis(axes.yaxis)
        axes.set(xlabel="cost, as a share of the frontier's", ylabel="points from the frontier")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, fontsize=SMALL, borderpad=0)

    return Chart(
        claim=_claim(metrics),
        sample=f"{count(metrics.tasks, 'task')} · {metrics.held_out} held out · "
        "dots: the saved policies, with 95% intervals",
        paint=paint,
        reading=[
            "Each point of a curve sets the strategy for another aim, on inner folds, and scores "
            "it on tasks that it never saw.",
            "The grey band is the margin.",
            "To get another point, set routing.target_pass_rate or routing.budget_per_task.",
        ],
        limits=["The curves are estimates. Only the saved policies are tested."],
        counts={"tasks": metrics.tasks, "strategies": len(metrics.trade_offs)},
    )


def _point(row: StrategyRow) -> tuple[float, float]:
    return row.relative_cost.point, row.difference.point


def _passes(metrics: RoutingResult, name: str) -> bool:
    return name in metrics.assessments and metrics.assessments[name].status == "PASS"


def _claim(metrics: RoutingResult) -> str:
    frontier, curves = metrics.frontier, metrics.trade_offs
    matching = {n: c.matching_cost for n, c in curves.items() if c.matching_cost is not None}
    name = min(matching, key=matching.__getitem__, default=None)
    if name is None or matching[name] > 0.995:
        passing = [strategy_label(n) for n in curves if _passes(metrics, n)]
        if passing:
            return f"Shown to come within the margin of {frontier} for less: {listing(passing)}"
        return f"None of these reaches the quality of {frontier} for less"
    claim = (
        f"{strategy_label(name)} is estimated to reach the quality of {frontier} at "
        f"{percent(matching[name], 0)} of its cost"
    )
    best = int(np.argmax(curves[name].difference))
    if (gain := curves[name].difference[best]) < 0.005:
        return claim
    cost = percent(curves[name].relative_cost[best], 0)
    return f"{claim}, and {100 * gain:.1f} points more at {cost}"
