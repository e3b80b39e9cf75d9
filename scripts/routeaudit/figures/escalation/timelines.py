"""A sample of runs, step by step, as the hidden tests graded them."""

from itertools import groupby

from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from routeaudit.figures.canvas import Canvas, name_rows, rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.style import BLUE, FAINT, GREY, INK, ORANGE, SMALL
from routeaudit.results.escalation import EscalationResult
from routeaudit.words import count

_STATES = {
    "untouched": ("source untouched", FAINT),
    "failure": ("tests fail", ORANGE),
    "success": ("tests pass", BLUE),
    "infra": ("sandbox broke or timed out", INK),
    "unstamped": ("not graded", GREY),
}


def draw(metrics: EscalationResult) -> Chart:
    if not (stamps := metrics.timelines):
        raise NotDrawn("Timelines take stamps: the hidden tests' grade after each step.")
    by_grade = {
        title: runs
        for title, passed in {"Runs that failed": False, "Runs that passed": True}.items()
        if (runs := [run for run in stamps.sample if run.passed == passed])
    }
    seen = {state for run in stamps.sample for state in run.states}
    mixed = len({run.model for run in stamps.sample}) > 1

    def paint(canvas: Canvas) -> None:
        panels = canvas.panels(len(by_grade), sharex=True)
        for axes, (title, runs) in zip(panels, by_grade.items(), strict=True):
            for row, run in enumerate(runs):
                spans, colors, start = [], [], 0
                for state, same in groupby(run.states):
                    spans.append((start, len([*same])))
                    colors.append(_STATES[state][1])
                    start += spans[-1][1]
                axes.broken_barh(spans, (row - 0.35, 0.7), facecolors=colors)
            name_rows(axes, [run.task + f": {run.model}" * mixed for run in runs])
            axes.set(title=title, xlabel="steps", xlim=(0, None))
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        key = [
            Patch(color=c, label=words) for state, (words, c) in _STATES.items() if state in seen
        ]
        canvas.figure.legend(handles=key, loc="outside lower center", ncols=5, fontsize=SMALL)

    claim = "No run that was graded at each step failed"
    if failures := stamps.failures:
        once = stamps.failures_that_once_passed
        claim = f"{once or 'None'} of {count(failures, 'failing run')} passed the tests on the way"
    return Chart(
        claim=claim,
        sample=f"{len(stamps.sample)} drawn from {count(stamps.runs, 'run')} graded at each step",
        paint=paint,
        reading=[
            "Each bar is a run, coloured by the hidden tests' grade of its working tree after "
            "each step. Blue that turns orange is a fix that the agent lost again."
        ],
        counts={"runs": stamps.runs, "failures": stamps.failures},
        height=rows_height(max(map(len, by_grade.values()))) + 0.3,
    )
