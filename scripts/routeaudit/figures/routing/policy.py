"""The learned ladder's held-out cost-quality curve, against both baselines."""

import numpy as np

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.lettering import short
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, FAINT, GREY, INK, SMALL, VERMILION
from routeaudit.results.labels import strategy_label
from routeaudit.results.routing import (
    LEARNED,
    LearnedLadder,
    RoutingResult,
    StrategyRow,
)
from routeaudit.words import count, dollars

_CURVES = {
    "held_out": ("learned ladder, held out", VERMILION, "-", 2.2),
    "simple": ("price-order ladders, in sample", BLUE, "--", 1.2),
    "published": ("cascades that end on the frontier, in sample", GREY, ":", 1.5),
}


def draw(metrics: RoutingResult) -> Chart:
    if not (learned := metrics.learned):
        raise NotDrawn("The learned ladder is not scored.")
    policy, frontier = learned.policies[0], common.frontier(metrics)
    level = frontier.pass_rate.point
    costs = [cost for curve in learned.curves.values() for cost, _ in curve]

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        axes.axhspan(max(level - metrics.margin, 0), level, color=FAINT, alpha=0.7, lw=0)
        marks: list[tuple[StrategyRow | LearnedLadder, str, str]] = [
            (policy, strategy_label(LEARNED), VERMILION),
            (frontier, f"{short(metrics.frontier)} alone", INK),
        ]
        for row, text, color in marks:
            common.cross(axes, row, color)
            axes.plot(*common.point(row), "o", color=color, zorder=3)
            canvas.label(axes, *common.point(row), text, color, weight="bold")
        for name, corners in learned.curves.items():
            (words, color, dashes, width), line = _CURVES[name], common.mixed(corners)
            axes.plot(*np.transpose(line), dashes, color=color, linewidth=width, label=words)
        common.cost_axis(axes, metrics, [*costs, frontier.cost.point])
        percent_axis(axes.yaxis)
        axes.set_ylabel(common.quality_words(metrics))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=SMALL, borderpad=0)

    def bill(row: StrategyRow | LearnedLadder) -> str:
        amount = row.cost.point
        return f"{amount:,.1f} units" if metrics.cost_basis == "list_price" else dollars(amount)

    assumed = metrics.verifier == "unknown" and not metrics.has_scores
    return Chart(
        claim=f"{'With a perfect check, a' if assumed else 'A'} learned ladder "
        f"{common.achieves(metrics, policy.pass_rate.point, 'held-out tasks')} for "
        f"{bill(policy)}, where {metrics.frontier} {common.achieves(metrics, level)} for "
        f"{bill(frontier)}",
        sample=f"{count(metrics.tasks, 'task')} · {metrics.held_out} held out · "
        f"{common.verifier_words(metrics)} · bars: 95% intervals",
        caveat=common.verifier_caveat(metrics),
        paint=paint,
        reading=[
            "Each point of the solid curve reruns the whole search for another target, and scores "
            "it on tasks that it never saw.",
            "Compare costs at equal height. The baselines are chosen on the tasks that score them, "
            "which flatters them.",
        ],
        limits=["A run that a spend cap stops is taken to fail."] * metrics.settings.spend_caps,
        counts={"tasks": metrics.tasks, "folds": policy.folds},
    )
