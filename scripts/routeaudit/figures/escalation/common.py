"""What the escalation figures share: a look for each detector, and the line about the sample."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import NotDrawn
from routeaudit.figures.lettering import shortened
from routeaudit.figures.style import SERIES, SMALL
from routeaudit.results.escalation import (
    EscalationResult,
    ScoredDetector,
)
from routeaudit.results.estimate import Estimate
from routeaudit.results.labels import (
    detector_label,
)
from routeaudit.words import count

HIDDEN_TESTS = "The dotted lines read the hidden tests, which no deployment has."
# Of failing runs and of passing ones. Fewer make no curve.
MIN_RUNS = 5


def scored(metrics: EscalationResult) -> list[ScoredDetector]:
    """The detectors that enough runs stand behind."""
    rows = [r for r in metrics.scored if min(r.failures, r.runs - r.failures) >= MIN_RUNS]
    if not rows:
        raise NotDrawn(
            f"A curve takes {MIN_RUNS} failing and {MIN_RUNS} passing runs with a score."
        )
    return rows


def look(metrics: EscalationResult, name: str) -> dict[str, Any]:
    """Baselines are dashed, and detectors that read stamps are dotted."""
    place, row = next((i, r) for i, r in enumerate(metrics.detectors) if r.detector == name)
    return {
        "label": label(metrics, name),
        "color": SERIES[place % len(SERIES)],
        "linestyle": "--" if row.baseline else "-" if row.deployable else ":",
        "linewidth": 2.4 if name == metrics.verdict.detector else 1.4,
    }


def label(metrics: EscalationResult, name: str) -> str:
    labels = shortened(detector_label(row.detector) for row in metrics.detectors)
    return labels[detector_label(name)]


def sample(metrics: EscalationResult) -> str:
    held_out = "repositories" if metrics.held_out == "groups" else "tasks"
    return f"{count(metrics.runs, 'run')}, {metrics.failures:,} failing · {held_out} held out"


def counts(metrics: EscalationResult) -> dict[str, int]:
    return {"runs": metrics.runs, "failures": metrics.failures}


def caveat(metrics: EscalationResult, rows: list[ScoredDetector]) -> str | None:
    fewer = [row for row in rows if row.runs < metrics.runs]
    notes = [HIDDEN_TESTS] if any(not row.deployable for row in rows) else []
    notes += [
        f"{detector_label(row.detector)} covers only {count(row.runs, 'run')}." for row in fewer
    ]
    if metrics.verdict.status == "INSUFFICIENT_DATA":
        notes.insert(0, "Too little data for a verdict: these curves may be chance.")
    elif metrics.verdict.status == "NO_SKILL":
        notes.insert(0, "No skill is shown: this may be chance, or how repositories differ.")
    elif metrics.verdict.status == "OK_OFFLINE_ONLY":
        notes.append("No other detector is shown to have skill.")
    return " ".join(notes) or None


def band(axes: Axes, across: Sequence[float], estimates: list[Estimate], color: str) -> None:
    low, high = _line(e.low for e in estimates), _line(e.high for e in estimates)
    axes.fill_between(across, low, high, color=color, alpha=0.15, linewidth=0)


def legend(canvas: Canvas, axes: Axes) -> None:
    entries = axes.get_legend_handles_labels()
    canvas.figure.legend(*entries, loc="outside lower center", ncols=3, fontsize=SMALL)


def values(estimates: Iterable[Estimate]) -> list[float]:
    return _line(estimate.value for estimate in estimates)


def _line(numbers: Iterable[float | None]) -> list[float]:
    """A line breaks where a number is undefined."""
    return [float("nan") if number is None else number for number in numbers]
