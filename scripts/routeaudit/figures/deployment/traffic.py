"""Spend and each model's share of the attempts, over time."""

import numpy as np

from routeaudit.figures.canvas import Canvas, dollar_axis, percent_axis
from routeaudit.figures.chart import Chart
from routeaudit.figures.deployment import common
from routeaudit.figures.lettering import shortened
from routeaudit.figures.style import SERIES
from routeaudit.results.deployment import DeploymentResult
from routeaudit.words import count, dollars, percent

NAMED = 6


def draw(metrics: DeploymentResult) -> Chart:
    timeline, spend = metrics.timeline, metrics.spend
    ranked = sorted(metrics.models, key=lambda m: (-(m.spend or 0), -m.attempts))
    labels = shortened(model.model for model in ranked[:NAMED])
    groups = [(labels[m.model], [m]) for m in metrics.models if m in ranked[:NAMED]]
    if rest := ranked[NAMED:]:
        groups.append((count(len(rest), "other"), rest))
    starts, ends = common.positions(timeline.starts), common.positions(timeline.ends)
    series = [[timeline.models[model.model] for model in group] for _, group in groups]
    spent = np.array([np.sum([one.spend for one in group], 0) for group in series])
    tried = np.array([np.sum([one.attempts for one in group], 0) for group in series])

    def paint(canvas: Canvas) -> None:
        money, share = canvas.panels(1, 2, sharex=True)
        for axes, layers in ((money, spent), (share, tried / tried.sum(axis=0))):
            floors, widths = layers.cumsum(axis=0) - layers, 0.9 * (ends - starts)
            for layer, floor, color in zip(layers, floors, SERIES, strict=False):
                axes.bar(starts, layer, widths, floor, align="edge", color=color)
        names = [name for name, _ in groups]
        money.legend(money.containers[::-1], names[::-1], loc="upper left", bbox_to_anchor=(1, 1))
        money.set(title=f"spend per {timeline.period}", ylim=(0, None))
        share.set(title="share of attempts", ylim=(0, 1))
        dollar_axis(money.yaxis)
        percent_axis(share.yaxis)
        common.time_axis(share, timeline)

    top, unknown = ranked[0], metrics.attempts_without_cost
    claim = f"{top.model} takes {percent(top.share, 0)} of the attempts"
    if spend:
        claim += f" and {percent((top.spend or 0) / spend, 0)} of the {dollars(spend)} spent"
    caveats = [f"Spend leaves out {count(unknown, 'attempt')} with no cost."] * bool(unknown)
    if doubted := metrics.attempts_in_doubt:
        caveats.append(f"Spend is as billed, with {count(doubted, 'bill')} in doubt.")
    return Chart(
        claim=claim,
        sample=common.sample(metrics),
        caveat=" ".join(caveats) or None,
        paint=paint,
        reading=["Models are stacked from the cheapest per attempt upward."],
        limits=["The first and last periods may be incomplete."],
        counts={"attempts": metrics.attempts, "models": len(ranked)},
    )
