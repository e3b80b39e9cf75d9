"""Cumulative regret against the oracle."""

from routeaudit.figures.canvas import Canvas, label_ends
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.figures.style import short
from routeaudit.results.routing import (
    SINGLE,
    RoutingResult,
)


def draw(metrics: RoutingResult) -> Chart:
    if not (regret := metrics.cumulative_regret):
        raise NotDrawn("Regret needs costs in dollars, and every cell measured.")
    rows = [
        row
        for name, row in metrics.scored.items()
        if "hindsight" not in row.needs and not name.startswith(SINGLE)
    ]
    if not rows:
        raise NotDrawn("Only single models are scored.")
    best = min(rows, key=lambda row: row.regret.point)

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        for row in sorted(rows, key=lambda row: row is not best):
            curve = regret.by_strategy[row.strategy]
            color = common.KINDS[common.kind(row)][1]
            dashes = "--" if common.kind(row) == "cascade" else "-"
            axes.plot(regret.tasks, curve, dashes, color=color, lw=2.4 if row is best else 1)
        ends = {short(r.strategy): regret.by_strategy[r.strategy][-1] for r in rows}
        label_ends(axes, metrics.tasks, ends)
        axes.set_xlim(0, metrics.tasks)
        axes.set(xlabel="tasks, in a seeded order", ylabel="reward lost against the oracle")

    total, quality = best.regret.point, best.quality_regret.point
    return Chart(
        claim=f"{best.strategy} has the least regret, {total:z,.1f}: {quality:z,.1f} from "
        f"unsolved tasks and {total - quality:z,.1f} from cost",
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
