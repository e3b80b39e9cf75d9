"""What the routing figures share: which rows to show, under which name, in which colour."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from routeaudit.figures.canvas import (
    Canvas,
    dollar_axis,
    format_axis,
    interval_row,
    name_rows,
    percent_axis,
    points_axis,
)
from routeaudit.figures.chart import NotDrawn
from routeaudit.figures.style import BLUE, GREEN, GREY, PURPLE, VERMILION
from routeaudit.results.diagnostics import Control, Diagnostics, ExplorationEffect, TextChecks
from routeaudit.results.routing import (
    CHEAPEST,
    CONDITIONAL,
    FRONTIER,
    SINGLE,
    ArmRow,
    LearnedLadder,
    RoutingResult,
    StrategyRow,
)
from routeaudit.words import count, percent

KINDS = {
    "single": ("single model", BLUE, "o"),
    "router": ("one attempt per task", GREEN, "D"),
    "signals": ("several attempts, no check", PURPLE, "P"),
    "cascade": ("cascade: needs a check", VERMILION, "s"),
    "hindsight": ("needs hindsight", GREY, "^"),
}


def distinct(metrics: RoutingResult) -> list[StrategyRow]:
    """One row for each play, as in the page's table."""
    return [
        row
        for name, row in metrics.scored.items()
        if name not in metrics.same_play and name not in (CHEAPEST, FRONTIER)
    ]


def stands_for(metrics: RoutingResult, strategy: str) -> str:
    """The name under which `distinct` has its play."""
    singles = {CHEAPEST: SINGLE + metrics.cheapest, FRONTIER: SINGLE + metrics.frontier}
    return metrics.same_play.get(strategy, singles.get(strategy, strategy))


def without_idle_models(metrics: RoutingResult) -> list[StrategyRow]:
    """Less the single models that no strategy comes to, and that no statement names."""
    kept = {stands_for(metrics, name) for name in metrics.scored if not name.startswith(SINGLE)}
    return [row for row in distinct(metrics) if row.strategy in {*kept, *winners(metrics)}]


def frontier(metrics: RoutingResult) -> StrategyRow:
    if FRONTIER not in metrics.scored:
        raise NotDrawn(f"{metrics.frontier}, the model to beat, is too thinly measured.")
    return metrics.scored[FRONTIER]


def winners(metrics: RoutingResult) -> list[str]:
    """The strategies that the statements name, the verdict's first, as `distinct` names them."""
    stated = {statement.sentence for statement in metrics.statements}
    verdicts = [v for v in (metrics.verdict, metrics.if_verified) if v.sentence in stated]
    return [*dict.fromkeys(stands_for(metrics, v.strategy) for v in verdicts if v.strategy)]


def kind(row: StrategyRow) -> str:
    if "hindsight" in row.needs:
        return "hindsight"
    if "verifier" in row.needs:
        return "cascade"
    if "answers" in row.needs or "signals" in row.needs:
        return "signals"
    return "single" if row.strategy.startswith(SINGLE) else "router"


def quality_words(metrics: RoutingResult) -> str:
    return "mean score" if metrics.has_scores else "tasks solved"


def achieves(metrics: RoutingResult, quality: float, tasks: str = "") -> str:
    if metrics.has_scores:
        return f"scores {percent(quality)}{tasks and ' on '}{tasks}"
    return f"solves {percent(quality)}{tasks and ' of '}{tasks}"


def point(row: StrategyRow | LearnedLadder) -> tuple[float, float]:
    return row.cost.point, row.pass_rate.point


def cross(axes: Axes, row: StrategyRow | LearnedLadder, color: str) -> None:
    """A row's intervals on cost and on pass rate."""
    (x, y), cost, rate = point(row), row.cost, row.pass_rate
    axes.plot([x, x], [*rate.ends], color=color, linewidth=0.8)
    axes.plot([cost.low or x, cost.high or x], [y, y], color=color, linewidth=0.8)


def mixed(corners: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    """Points along the straight lines between corners, which bend on a log axis."""
    ends = np.array(corners)
    return np.vstack([np.linspace(ends[:-1], ends[1:], 20, axis=1).reshape(-1, 2), ends[-1:]])


def cost_axis(axes: Axes, metrics: RoutingResult, costs: list[float]) -> None:
    logarithmic = min(costs) > 0 and max(costs) > 3 * min(costs)
    axes.set_xscale("log" if logarithmic else "linear")
    axes.margins(x=0.18, y=0.1)
    axes.set_ylim(max(axes.get_ylim()[0], -0.04), min(axes.get_ylim()[1], 1.04))
    if metrics.cost_basis == "list_price":
        unit = "in attempts by the priciest model"
        format_axis(axes.xaxis, "{:,.10g}".format)
    else:
        unit = "USD"
        dollar_axis(axes.xaxis)
    axes.set_xlabel(f"total cost, {unit}{', log scale' * logarithmic}")


def verifier_words(metrics: RoutingResult) -> str:
    if metrics.verifier != "set":
        sources = {"measured": "as measured", "grader": "the grader's tests", "unknown": "perfect"}
        return f"check: {sources[metrics.verifier]}"
    accept, reject = percent(metrics.rates.false_accept, 0), percent(metrics.rates.false_reject, 0)
    counted = metrics.settings.verifier and metrics.settings.verifier.is_counted
    source = "counted" if counted else "assumed"
    return (
        f"the check accepts {accept} of wrong answers and rejects {reject} of right ones ({source})"
    )


def operating_point(metrics: RoutingResult) -> str:
    needs = {need for row in distinct(metrics) for need in row.needs}
    parts = [count(metrics.tasks, "task")]
    parts += [verifier_words(metrics)] if "verifier" in needs else []
    parts += [control_stamp(metrics.control)] if "embedder" in needs else []
    return " · ".join(parts)


def control_stamp(control: Control | None) -> str:
    status = control.status if control else "NOT_RUN"
    return f"instrument control: {status.replace('_', ' ').lower()}"


def control_caveat(control: Control | None) -> str | None:
    if not control or control.status == "PASSED":
        return None
    return f"The instrument is unproven ({control.reason}), so a null result here says nothing."


def verifier_caveat(metrics: RoutingResult) -> str | None:
    if metrics.verifier in CONDITIONAL and any(kind(r) == "cascade" for r in distinct(metrics)):
        check = "a perfect check" if metrics.verifier == "unknown" else "the grader's own tests"
        return f"Cascades are drawn with {check}, which no deployment has."
    return None


def text_checks(diagnostics: Diagnostics) -> TextChecks:
    if not diagnostics.text:
        raise NotDrawn(f"This check {diagnostics.reasons['text']}.")
    return diagnostics.text


def trade_off(
    names: list[str], rows: Sequence[ArmRow | ExplorationEffect], baseline: str
) -> Callable[[Canvas], None]:
    """Paints each row's `difference` in pass rate beside its `relative_cost`."""

    def paint(canvas: Canvas) -> None:
        quality, cost = canvas.panels(2, sharey=True)
        for place, row in enumerate(rows):
            interval_row(quality, place, row.difference, BLUE)
            interval_row(cost, place, row.relative_cost, VERMILION)
        name_rows(quality, names)
        cost.tick_params(axis="y", length=0)
        quality.axvline(0, color=GREY, linewidth=0.8)
        cost.axvline(1, color=GREY, linewidth=0.8)
        points_axis(quality.xaxis)
        percent_axis(cost.xaxis)
        for axes in (quality, cost):
            axes.locator_params("x", nbins=6)
        quality.set_xlabel("change in pass rate, in points")
        cost.set_xlabel(f"cost, as a share of {baseline}")

    return paint
