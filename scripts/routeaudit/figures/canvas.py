"""What a figure paints on: axes, their usual formats, and labels that find their own place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from routeaudit.figures.lettering import Lettering, font_for, shortened
from routeaudit.figures.style import GREY, INK, SMALL
from routeaudit.results.estimate import Estimate

ROW_HEIGHT = 0.26
# Offsets to try, in points: right of the mark first, then around it, then farther out.
_ANGLES = np.radians([0, 180, 30, -30, 150, 210, 90, 270, 60, -60, 120, 240])
_RADII = [7, 14, 22, 32, 44, 58, 76, 100, 130]
_LEADER_FROM = 14
_LEADER = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 3}


@dataclass(frozen=True)
class _Label:
    axes: Axes
    point: tuple[float, float]
    text: str
    style: dict[str, Any]


class Canvas:
    def __init__(self, figure: Figure, lettering: Lettering) -> None:
        self.figure = figure
        self._lettering = lettering
        self._labels: list[_Label] = []

    def axes(self) -> Axes:
        return self.figure.add_subplot()

    def panels(self, columns: int, rows: int = 1, **options: Any) -> list[Axes]:
        return list(self.figure.subplots(rows, columns, squeeze=False, **options).flat)

    def label(
        self, axes: Axes, x: float, y: float, text: str, color: str = INK, **style: Any
    ) -> None:
        """Name a point. Earlier labels get the better places."""
        text = self._lettering.drawable(text)
        style = {"color": color, "size": SMALL} | style | font_for(text)
        self._labels.append(_Label(axes, (x, y), text, style))

    def place_labels(self) -> None:
        """Call once the layout is final."""
        texts = [text.get_window_extent() for axes in self.figure.axes for text in axes.texts]
        texts += [box.get_window_extent() for a in self.figure.axes if (box := a.get_legend())]
        points = [label.axes.transData.transform(label.point) for label in self._labels]
        marks = [Bbox([point, point]).padded(4 * self.figure.dpi / 72) for point in points]
        for label in self._labels:
            texts.append(self._place(label, texts, marks))

    def _place(self, label: _Label, texts: list[Bbox], marks: list[Bbox]) -> Bbox:
        """The nearest free place, counting what would mislead or be crossed as extra distance."""
        axes, pixels = label.axes, self.figure.dpi / 72
        probe = Text(0, 0, label.text, figure=self.figure, **label.style)
        size = np.array(probe.get_window_extent().size)
        anchor, frame = axes.transData.transform(label.point), axes.get_window_extent()
        lines = [line.get_transform().transform_path(line.get_path()) for line in axes.lines]
        strangers = [mark for mark in marks if not mark.contains(*anchor)]
        options: list[tuple[int, int, int, NDArray[np.float64], Bbox]] = []
        for radius in _RADII:
            for direction in np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]):
                start = anchor + direction * radius * pixels
                centre = start + np.sign(direction.round(6)) * size / 2
                box = Bbox([centre - size / 2, centre + size / 2]).padded(pixels)
                outside = not (frame.contains(*box.min) and frame.contains(*box.max))
                clashes = box.count_overlaps(texts + marks) + outside
                if any((clashes, radius) >= option[:2] for option in options):
                    continue  # It can't win, and its detour is slow to count.
                leader = Path([anchor, start])
                detour = (
                    15 * sum(line.intersects_bbox(box, filled=False) for line in lines)
                    + 40 * box.padded(8 * pixels).count_overlaps(strangers)
                    + 40 * sum(leader.intersects_bbox(other, False) for other in texts + strangers)
                )
                options.append((clashes, radius + detour, radius, centre, box))
            if any(not clashes and distance <= radius for clashes, distance, *_ in options):
                break
        _, _, radius, centre, box = min(options, key=lambda option: option[:2])
        axes.add_artist(
            Annotation(
                label.text,
                label.point,
                tuple((centre - anchor) / pixels),
                textcoords="offset points",
                ha="center",
                va="center",
                arrowprops=_LEADER if radius >= _LEADER_FROM else None,
                path_effects=[withStroke(linewidth=2.5, foreground="white")],
                **label.style,
            )
        )
        return box


def label_ends(axes: Axes, x: float, ends: Mapping[str, float]) -> None:
    """Name lines in the right margin, in the order in which they end."""
    low, high = axes.get_ylim()
    names, step = sorted(ends, key=ends.__getitem__), min(0.05, 1 / len(ends))
    steps = step * np.arange(len(names))
    wanted = np.array([(ends[name] - low) / (high - low) for name in names])
    heights = np.minimum(np.maximum.accumulate(wanted - steps), 1 - steps[-1]) + steps
    labels = shortened(names)
    for name, height in zip(names, heights, strict=True):
        leader = _LEADER | {"relpos": (0, 0.5)}
        place = (1.04, height), "data", "axes fraction"
        axes.annotate(labels[name], (x, ends[name]), *place, leader, va="center", size=SMALL)


def rows_height(rows: int) -> float:
    """The height of a plot with this many labelled rows."""
    return 1.0 + ROW_HEIGHT * max(rows, 3)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    labels = shortened(names)
    axes.set_yticks(range(len(names)), [labels[name] for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def interval_row(axes: Axes, row: float, estimate: Estimate, color: str, **mark: Any) -> None:
    """An estimate as a dot, on the line of its interval."""
    if estimate.low is not None:
        axes.hlines(row, *estimate.ends, color=color, linewidth=1.6)
    if estimate.value is not None:
        mark.setdefault("marker", "o")
        axes.plot(estimate.value, row, color=color, markersize=5.5, **mark)


def format_axis(axis: Axis, show: Callable[[float], str]) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: show(value)))
    axis.set_minor_formatter(NullFormatter())
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        steps = (1,) if high / low > 3000 else (1, 2, 5) if high / low > 8 else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps))


def percent_axis(axis: Axis) -> None:
    format_axis(axis, lambda share: f"{round(100 * share, 6) + 0:g}%".replace("-", "−"))


def points_axis(axis: Axis) -> None:
    format_axis(axis, lambda gap: f"{100 * gap:+g}".replace("-", "−") if abs(gap) > 1e-9 else "0")


def dollar_axis(axis: Axis) -> None:
    def show(amount: float) -> str:
        digits = f"{abs(round(amount, 9)):,.10g}"
        return f"{'−' if amount < -1e-12 else ''}${digits}{'0' * (digits[-2:-1] == '.')}"

    format_axis(axis, show)
