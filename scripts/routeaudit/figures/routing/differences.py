"""Each strategy's paired difference from the frontier, against the margin."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, points_axis, rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, GREY, INK, ORANGE, SMALL, VERMILION
from routeaudit.results.labels import strategy_label
from routeaudit.results.recommendation import Verdict
from routeaudit.results.routing import (
    CONDITIONAL,
    SINGLE,
    RoutingResult,
)
from routeaudit.words import count, percent

_LOOKS = {
    "PASS": (BLUE, "o"),
    "UNDECIDED": (ORANGE, "D"),
    "FAIL": (VERMILION, "X"),
    "UNTESTED": (GREY, "."),
}


def draw(metrics: RoutingResult) -> Chart:
    common.frontier(metrics)
    if metrics.verdict.why == "sequential":
        raise NotDrawn("The sequential test alone decides this study.")
    rows = [r for r in common.distinct(metrics) if r.strategy != SINGLE + metrics.frontier]
    if len(metrics.models) < 2:
        raise NotDrawn("There is no other model to compare.")
    rows.sort(key=lambda row: -row.difference.point)
    tests = {name: found.comparison for name, found in metrics.assessments.items()}
    margin = metrics.margin

    def paint(canvas: Canvas) -> None:
        axes, captions = canvas.axes(), []
        for place, row in enumerate(rows):
            test = tests.get(row.strategy)
            color, marker = _LOOKS[test.status if test else "UNTESTED"]
            words = test.label if test else "not tested"
            interval_row(axes, place, row.difference, color, marker=marker)
            cost = row.relative_cost.value
            share = [] if cost is None else [f"{percent(cost, 0)} of the cost"]
            captions.append(", ".join([*share, words]))
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.axvline(-margin, color=INK, linestyle="--", linewidth=1)
        axes.annotate(
            "margin", (-margin, 1), (0, 3), ("data", "axes fraction"), "offset points", ha="center"
        )
        name_rows(axes, [strategy_label(row.strategy) for row in rows])
        right = axes.secondary_yaxis("right")
        right.set_ticks(range(len(rows)), captions, size=SMALL)
        right.tick_params(length=0)
        right.spines.right.set_visible(False)
        points_axis(axes.xaxis)
        axes.set_xlabel("points from the frontier")

    return Chart(
        claim=_claim(metrics),
        sample=f"{common.operating_point(metrics)} · paired 95% intervals",
        caveat=common.verifier_caveat(metrics),
        paint=paint,
        reading=[
            "Each row compares a strategy with the frontier on the same tasks.",
            "One is tested if it needs no hindsight and has few gaps.",
            "It matches if it is shown to be at most the margin worse.",
            "An interval that holds zero doesn't show that the two are equal.",
        ],
        limits=[
            "The words come from a one-sided score test, corrected for the number of candidates, "
            "so they can differ from what an interval suggests."
        ],
        counts={"tasks": metrics.tasks, "candidates": len(tests)},
        height=rows_height(len(rows)),
    )


def _claim(metrics: RoutingResult) -> str:
    def tally(verdict: Verdict, noun: str) -> str:
        passing = sum(test.status == "PASS" for test in verdict.tests.values())
        return f"{passing or 'none'} of {count(len(verdict.tests), noun)}"

    verdict, goal = metrics.verdict, f"match {metrics.frontier} for less"
    unchecked = ", without a check," * (metrics.verifier in CONDITIONAL)
    claim = f"No cheaper option{unchecked} could be tested against {metrics.frontier}"
    if verdict.tests:
        claim = f"Shown{unchecked} to {goal}: {tally(verdict, 'cheaper option')}"
    if unchecked and metrics.if_verified.tests:
        check = "the grader's check" if metrics.verifier == "grader" else "a perfect check"
        claim += f". With {check}: {tally(metrics.if_verified, 'cascade')}"
    return claim
