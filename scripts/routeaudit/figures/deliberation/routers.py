"""Each router's paired gain over a random pick, and how much of argmax's hangs on ties."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, points_axis, rows_height
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.figures.style import BLUE, FAINT, GREY, INK, VERMILION
from routeaudit.results.deliberation import DeliberationResult
from routeaudit.results.deliberation_labels import ROUTERS
from routeaudit.words import count, points

_COLORS = {"argmax": VERMILION, "oracle": INK}
_BEST_MODEL = (
    "The best model alone ignores confidence. A fitted router that only matches it has learned "
    "which model to trust, and nothing from the scores."
)


def draw(metrics: DeliberationResult) -> Chart:
    settings = common.shown(
        metrics, lambda s: s.metrics["pcca"].n, "No turn has a right and a wrong candidate."
    )
    gains = [name for name in settings[0].metrics if name.startswith("gain_")]
    names = [gain.removeprefix("gain_") for gain in gains if common.total(settings, gain)]

    def paint(canvas: Canvas) -> None:
        for axes, setting in common.panels(canvas, settings, "points above a random pick"):
            found = setting.metrics
            worst, best, random = (
                found[name].point for name in ("ties_worst", "ties_best", "router_random")
            )
            axes.barh(names.index("argmax"), best - worst, 0.7, worst - random, color=FAINT)
            axes.use_sticky_edges = False
            axes.axvline(0, color=GREY, linewidth=0.8)
            for row, name in enumerate(names):
                interval_row(axes, row, found[f"gain_{name}"], _COLORS.get(name, BLUE))
            name_rows(axes, [ROUTERS[name] for name in names])
            points_axis(axes.xaxis)

    blocks = common.total(settings, "router_random")
    gain = settings[0].metrics["gain_argmax"].show(points)
    if len(settings) > 1:
        gain = common.span_of(settings, "gain_argmax", points)
    claim = f"Against a random pick, the most confident agent scores {gain} points"
    if best_model := common.span_of(settings, "gain_best_model", points):
        claim += f" and the best model alone {best_model}"
    return Chart(
        claim=claim + common.across(settings),
        sample=common.sample(metrics, settings, count(blocks, "turn")),
        caveat=common.caveat(settings),
        paint=paint,
        reading=[
            "Every router picks among the same valid candidates, and ties share the pick.",
            "The grey bar is how far the rule for ties can move the most confident agent.",
            "The oracle picks a right answer whenever there is one: it is the room for any router.",
            *[_BEST_MODEL] * ("best_model" in names),
        ],
        limits=["These picks are replayed turn by turn. Another speaker would change later turns."],
        counts={"blocks": blocks},
        height=rows_height(len(names)) * common.panel_rows(settings) + 0.3,
    )
