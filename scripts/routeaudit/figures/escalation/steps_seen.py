"""How early each detector can tell."""

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.escalation import common
from routeaudit.figures.style import GREY
from routeaudit.results.escalation import EscalationResult
from routeaudit.results.labels import detector_words
from routeaudit.words import count


def draw(metrics: EscalationResult) -> Chart:
    # After a given number of steps, the step count is the same for every run.
    rows = [row for row in common.scored(metrics) if row.by_step and row.detector != "steps"]
    if not rows:
        raise NotDrawn("Too few failing and passing runs go on past their first step.")
    leader = next((row for row in rows if row.detector == metrics.verdict.detector), None)
    leader = leader or rows[-1]
    points = leader.by_step
    # Chosen by the runs' lengths alone, so that the title doesn't pick a lucky point.
    midway = min(reversed(points), key=lambda point: abs(point.auroc.n - leader.runs / 2))

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        for row in rows:
            seen, look = [p.steps for p in row.by_step], common.look(metrics, row.detector)
            skill = [point.auroc for point in row.by_step]
            axes.plot(seen, common.values(skill), marker=".", **look)
            if row is leader:
                common.band(axes, seen, skill, look["color"])
        axes.axhline(0.5, color=GREY, linewidth=0.8)
        axes.set(xscale="log", xlabel="steps seen (above), and runs still going (below)")
        axes.set_ylabel("AUROC (0.5 is chance)")
        ticks = {point.steps: f"{point.steps}\n{point.auroc.n:,}" for point in points}
        axes.set_xticks([*ticks], [*ticks.values()])
        axes.minorticks_off()
        common.legend(canvas, axes)

    return Chart(
        claim=f"After {count(midway.steps, 'step')}, {detector_words(leader.detector)} ranks "
        f"the runs still going with an AUROC of {midway.auroc.show('{:.2f}'.format)}",
        sample=f"{common.sample(metrics)} · the band is its 95% interval",
        caveat=common.caveat(metrics, rows),
        paint=paint,
        reading=[
            "Each point compares only the runs that go on past that step, by their highest score "
            "so far. Length can't help here: counting steps scores 0.5 throughout."
        ],
        counts=common.counts(metrics),
        height=4.2,
    )
