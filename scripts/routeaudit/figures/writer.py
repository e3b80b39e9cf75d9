"""The one figure writer: a chart in, a PNG out, with no text clipped or overlapping."""

import textwrap
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import Chart
from routeaudit.figures.style import GREY, INK, RC, RED
from routeaudit.words import SIMULATED

WIDTH, MARGIN, DPI = 10.0, 0.18, 130
# Crowded text gets a larger sheet before it is refused.
SCALES = (1.0, 1.3, 1.7, 2.4)


class LayoutError(Exception):
    """Text would overlap, or run off the sheet."""


class Sheet(NamedTuple):
    """In pixels."""

    size: tuple[int, int]
    heading: int


def save(chart: Chart, png: Path, simulated: bool) -> Sheet:
    # Starting from the defaults keeps a user's matplotlibrc out of the bytes.
    with matplotlib.style.context(["default", RC]):
        for scale in SCALES:
            figure = _compose(chart, simulated, scale)
            if not (fault := next(_layout_faults(figure), None)):
                figure.savefig(png, metadata={"Software": None, "Title": chart.claim})
                width, height = figure.canvas.get_width_height()
                return Sheet((width, height), height - round(chart.height * scale * DPI))
    raise LayoutError(f"{png.name}: {fault}")


def _compose(chart: Chart, simulated: bool, scale: float) -> Figure:
    width = WIDTH * scale
    figure = Figure((width, 1), DPI)
    FigureCanvasAgg(figure)
    lines = [
        (chart.claim, {"size": 13, "weight": "bold", "color": INK}),
        (chart.sample, {"size": 9.5, "color": GREY}),
        (SIMULATED if simulated else None, {"size": 9.5, "weight": "bold", "color": RED}),
        (chart.caveat, {"size": 9.5, "color": RED}),
    ]
    header = [_wrapped(figure, words, style) for words, style in lines if words]
    heights = [text.get_window_extent().height / DPI + 0.09 for text in header]
    plot_height = chart.height * scale
    top = plot_height + sum(heights)
    figure.set_size_inches(width, top + MARGIN)
    for text, height in zip(header, heights, strict=True):
        text.set_position((MARGIN, top))
        top -= height

    canvas = Canvas(figure)
    chart.paint(canvas)
    if figure.axes:
        plot_area = (0, 0, 1, plot_height / figure.get_figheight())
        ConstrainedLayoutEngine(w_pad=MARGIN, h_pad=0.1, rect=plot_area).execute(figure)
        canvas.place_labels()
    return figure


def _wrapped(figure: Figure, words: str, style: dict[str, Any]) -> Text:
    text = figure.text(0, 0, words, va="top", transform=figure.dpi_scale_trans, **style)
    room, letters = (figure.get_figwidth() - 2 * MARGIN) * DPI, len(words)
    while (taken := text.get_window_extent().width) > room:
        longest = max(map(len, text.get_text().splitlines()))
        letters = min(letters - 1, int(longest * room / taken))
        text.set_text(textwrap.fill(words, letters, break_on_hyphens=False))
    return text


def _layout_faults(figure: Figure) -> Iterator[str]:
    figure.draw_without_rendering()
    # Text's own extent, since an annotation's would include its leader line.
    boxes = [(text.get_text(), Text.get_window_extent(text)) for text in _shown_texts(figure)]
    sheet = figure.bbox.padded(1)
    for words, box in boxes:
        if not (sheet.contains(*box.min) and sheet.contains(*box.max)):
            yield f"{words!r} is clipped"
    for (first, one), (second, other) in combinations(boxes, 2):
        if one.padded(-1).overlaps(other):
            yield f"{first!r} overlaps {second!r}"


def _shown_texts(figure: Figure) -> list[Text]:
    """Matplotlib keeps labels for ticks that are out of view, and doesn't draw them."""
    hidden: set[Text] = set()
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            slack, shown = 1e-9 * (high - low), axes.axison and axis.get_visible()
            used = axis.get_major_ticks() if shown else []
            in_view = [tick for tick in used if low - slack <= tick.get_loc() <= high + slack]
            for tick in {*axis.majorTicks, *axis.minorTicks} - {*in_view}:
                hidden |= {tick.label1, tick.label2}
    texts = dict.fromkeys(figure.findobj(Text))
    return [t for t in texts if t.get_visible() and t.get_text().strip() and t not in hidden]
