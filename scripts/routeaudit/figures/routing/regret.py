"""Cumulative regret against the oracle."""

from routeaudit.figures.canvas import Canvas, label_ends
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.results.labels import strategy_label
from routeaudit.results.routing import (
    RoutingResult,
)


def draw(metrics: RoutingResult) -> Chart:
    if not (regret := metrics.cumulative_regret):
        raise NotDrawn("Regret needs costs in dollars, and every cell measured.")
    deployable = [row for row in common.distinct(metrics) if "hindsight" not in row.needs]
    if len(deployable) < 2:
        raise NotDrawn("Only one strategy is scored.")
    best = min(deployable, key=lambda row: row.regret.point)
    rows = [r for r in deployable if r is best or r in common.without_idle_models(metrics)]

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        for row in sorted(rows, key=lambda row: row is not best):
            curve = regret.by_strategy[row.strategy]
            color = common.KINDS[common.kind(row)][1]
            dashes = "--" if common.kind(row) == "cascade" else "-"
            axes.plot(regret.tasks, curve, dashes, color=color, lw=2.4 if row is best else 1)
        ends = {strategy_label(r.strategy): regret.by_strategy[r.strategy][-1] for r in rows}
        label_ends(axes, metrics.tasks, ends)
        axes.set_xlim(0, metrics.tasks)
        axes.set(xlabel="tasks, in a seeded order", ylabel="reward lost against the oracle")

    return Chart(
        claim=f"{strategy_label(best.strategy)} loses the least reward against the oracle: "
        f"{best.quality_regret.point:z,.1f} from quality and {best.cost_regret.point:z,.1f} "
        "from cost",
        sample=f"{common.operating_point(metrics)} · reward: a pass, less "
        f"{metrics.settings.cost_weight:g} per dollar",
        caveat=common.verifier_caveat(metrics),
        paint=paint,
        reading=[
            "The oracle knows every outcome beforehand, and lies flat at zero.",
            "Lower is better. Dashed lines are cascades.",
        ],
        limits=["The order depends on how much a dollar weighs, which is routing.cost_weight."],
        counts={"tasks": metrics.tasks},
    )
