"""What the deliberation figures share: which settings to show, and their panels."""

from collections.abc import Callable, Iterator, Sized
from math import ceil

from matplotlib.axes import Axes

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import NotDrawn
from routeaudit.figures.lettering import shortened
from routeaudit.figures.style import BLUE, VERMILION
from routeaudit.results.deliberation import (
    DeliberationResult,
    Score,
    SettingAudit,
)
from routeaudit.results.estimate import Estimate
from routeaudit.words import count

MOST_PANELS, COLUMNS = 6, 3
SCORES: dict[Score, tuple[str, str]] = {"stated": (VERMILION, "o"), "calibrated": (BLUE, "s")}
SCORE_WORDS: dict[Score, str] = {"stated": "as stated", "calibrated": "recalibrated"}


def shown(
    metrics: DeliberationResult, has: Callable[[SettingAudit], object], otherwise: str
) -> list[SettingAudit]:
    """The largest settings that have what the figure needs."""
    settings = [setting for setting in metrics.settings if has(setting)]
    if not settings:
        raise NotDrawn(otherwise)
    largest = sorted(settings, key=lambda s: -s.counts.candidates)[:MOST_PANELS]
    return [setting for setting in settings if setting in largest]


def panel_rows(panels: Sized) -> int:
    return ceil(len(panels) / COLUMNS)


def title(setting: SettingAudit) -> list[str]:
    return [name for name in (setting.actor, setting.benchmark) if name != "all"]


def panels(
    canvas: Canvas, settings: list[SettingAudit], x: str, y: str = ""
) -> Iterator[tuple[Axes, SettingAudit]]:
    titles = [title(setting) * (len(settings) > 1) for setting in settings]
    return zip(titled_panels(canvas, titles, x, y), settings, strict=True)


def titled_panels(canvas: Canvas, titles: list[list[str]], x: str, y: str) -> Iterator[Axes]:
    """A panel for each title's lines, all on the same scales."""
    rows = panel_rows(titles)
    columns = ceil(len(titles) / rows)
    labels = shortened(line for lines in titles for line in lines)
    grid = canvas.panels(columns, rows, sharex=True, sharey=True)
    for spare in grid[len(titles) :]:
        spare.remove()
    for place, (axes, lines) in enumerate(zip(grid, titles, strict=False)):
        if lines:
            axes.set_title("\n".join(labels[line] for line in lines), size=9)
        if place + columns >= len(titles):
            axes.set_xlabel(x)
            axes.tick_params(labelbottom=True)
        if place % columns == 0:
            axes.set_ylabel(y)
        yield axes


def band(axes: Axes, xs: list[float], estimates: list[Estimate], color: str) -> None:
    """The intervals of a curve, as a bar at each point."""
    for x, estimate in zip(xs, estimates, strict=True):
        if estimate.low is not None and estimate.high is not None:
            axes.vlines(x, estimate.low, estimate.high, color=color, alpha=0.45, lw=1.2)


def legend(canvas: Canvas, axes: Axes) -> None:
    """Under the panels, where it covers no mark."""
    canvas.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def across(settings: list[SettingAudit]) -> str:
    """For the end of a claim, so that a span of settings isn't read as an interval."""
    return ", depending on the setting" if len(settings) > 1 else ""


def span(numbers: list[float], show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys([show(min(numbers)), show(max(numbers))]))


def span_of(settings: list[SettingAudit], metric: str, show: Callable[[float], str]) -> str:
    numbers = [number for s in settings if (number := s.metrics[metric].value) is not None]
    return span(numbers, show) if numbers else ""


def total(settings: list[SettingAudit], metric: str) -> int:
    return sum(setting.metrics[metric].n for setting in settings)


def caveat(settings: list[SettingAudit]) -> str | None:
    thin = any(setting.small for setting in settings)
    return "Too few independent problems for a verdict, or for sure intervals." if thin else None


def sample(metrics: DeliberationResult, settings: list[SettingAudit], size: str) -> str:
    everything = len(metrics.settings)
    some = f"{len(settings)} of {everything} settings · " * (len(settings) < everything)
    problems = sum(setting.counts.problems for setting in settings)
    return f"{some}{size} from {count(problems, 'trace')} · 95% intervals"
