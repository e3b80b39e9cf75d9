"""The kill gate, criterion by criterion."""

from matplotlib.patches import Rectangle

from routeaudit.figures.canvas import Canvas, name_rows, rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.lettering import short
from routeaudit.figures.routing import common
from routeaudit.figures.style import FAINT, ORANGE, SKY, SMALL
from routeaudit.results.labels import strategy_label
from routeaudit.results.routing import (
    FRONTIER,
    RoutingResult,
    StrategyGate,
)
from routeaudit.words import count, percent

_COLUMNS = ["quality", "cost", "mean\ntries", "worst\ntries", "cost\nspread", "gate"]
_SHADES = {"better": SKY, "PASS": SKY, "worse": ORANGE, "FAIL": ORANGE}
_WORDS = {"PASS": "pass", "FAIL": "fail", "UNDECIDED": "open", "UNTESTED": "n/a"}


def draw(metrics: RoutingResult) -> Chart:
    rows = sorted(common.without_idle_models(metrics), key=lambda row: row.cost.value or 0)
    gates = [
        gate
        for row in rows
        for gate in metrics.gate
        if gate.strategy == row.strategy != common.stands_for(metrics, gate.baseline)
    ]
    if not gates:
        raise NotDrawn("The kill gate needs costs, a fixed sample and a baseline with no gaps.")
    names = [*dict.fromkeys(gate.strategy for gate in gates)]
    baselines = sorted({gate.baseline for gate in gates}, key=lambda name: name != FRONTIER)
    against = {name: strategy_label(name) for name in baselines} | {FRONTIER: metrics.frontier}

    def paint(canvas: Canvas) -> None:
        for axes, baseline in zip(
            canvas.panels(len(baselines), sharey=True), baselines, strict=True
        ):
            for gate in (gate for gate in gates if gate.baseline == baseline):
                row = names.index(gate.strategy)
                for column, (text, result) in enumerate(_cells(gate)):
                    corner, shade = (column - 0.47, row - 0.44), _SHADES.get(result, FAINT)
                    axes.add_patch(Rectangle(corner, 0.94, 0.88, color=shade, alpha=0.55, lw=0))
                    axes.text(column, row, text, ha="center", va="center", size=SMALL)
            name_rows(axes, [*map(strategy_label, names)])
            axes.set_xticks(range(len(_COLUMNS)), _COLUMNS, size=SMALL)
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
            axes.set(xlim=(-0.5, len(_COLUMNS) - 0.5), title=f"against {short(against[baseline])}")

    first = [gate for gate in gates if gate.baseline == baselines[0]]
    cleared = sum(gate.status == "PASS" for gate in first)
    return Chart(
        claim=f"{cleared or 'None'} of {count(len(first), 'strategy', 'strategies')} "
        f"{'clears' if cleared < 2 else 'clear'} the kill gate against {against[baselines[0]]}",
        sample=f"{common.operating_point(metrics)} · ratios to the baseline, tolerance "
        f"{percent(metrics.settings.gate_tolerance, 0)}",
        caveat=common.verifier_caveat(metrics),
        paint=paint,
        reading=[
            "To clear the gate, a strategy must be shown to match the baseline's quality, be no "
            "worse on any criterion and be better on one.",
            "Blue is better, orange is worse, and open is undecided. Cost allows for caching, "
            "and its spread is the coefficient of variation per task. Worst tries is the number "
            "that 95% of tasks stay within.",
            "A cascade nearly always fails on tries against a single model: that is what its "
            "saving costs in operation. The gate doesn't change the verdict.",
        ],
        limits=[
            "Only quality is tested, with no correction for the number of strategies.",
            "The cost of a ladder that repeats a model is n/a without token counts and prices.",
        ],
        counts={"tasks": metrics.tasks, "strategies": len(names)},
        height=rows_height(len(names)) + 0.2,
    )


def _cells(gate: StrategyGate) -> list[tuple[str, str]]:
    quality = gate.quality.fixed_sample
    ratios = [
        (f"{(c.value or 0) / c.baseline:.2f}×" if c.baseline else "n/a", c.result)
        for c in gate.criteria.values()
    ]
    return [(_WORDS[quality], quality), *ratios, (_WORDS[gate.status], gate.status)]
