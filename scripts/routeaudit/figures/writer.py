"""The one figure writer: a chart in, a PNG out, with no text clipped or overlapping."""

import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from routeaudit.figures.canvas import Canvas
from routeaudit.figures.chart import Chart
from routeaudit.figures.lettering import Lettering
from routeaudit.figures.style import GREY, INK, RC, RED
from routeaudit.words import SIMULATED, listing

WIDTH, MARGIN, DPI = 10.0, 0.18, 130
# Crowded text gets a larger sheet before any of it is left out.
SCALES = (1.0, 1.3, 1.7, 2.4)
_CROWDED = "Some labels are left out for lack of room"
_NO_FONT = "Numbers in brackets stand for words that no installed font can draw"


class Sheet(NamedTuple):
    figure: Figure
    heading: int
    """In pixels."""
    caveat: str | None
    """The chart's, and the words that the picture lacks."""


def save(chart: Chart, png: Path, simulated: bool) -> Sheet:
    # Starting from the defaults keeps a user's matplotlibrc out of the bytes.
    with matplotlib.style.context(["default", RC]):
        sheet = _fitted(chart, simulated)
        sheet.figure.savefig(png, metadata={"Software": None, "Title": chart.claim})
    return sheet


def _fitted(chart: Chart, simulated: bool) -> Sheet:
    for scale in SCALES:
        if not _in_the_way((sheet := _compose(chart, simulated, scale)).figure):
            return sheet
    sheet = _compose(chart, simulated, SCALES[-1], is_crowded=True)
    left_out = _in_the_way(sheet.figure)
    for text in left_out:
        text.set_visible(False)
    notice = f"{_CROWDED}: {listing(' '.join(text.get_text().split()) for text in left_out)}."
    return sheet._replace(caveat=" ".join(filter(None, [sheet.caveat, notice])))


def _compose(chart: Chart, simulated: bool, scale: float, is_crowded: bool = False) -> Sheet:
    width, plot_height = WIDTH * scale, chart.height * scale
    figure, lettering = Figure((width, plot_height), DPI), Lettering()
    FigureCanvasAgg(figure)
    canvas = Canvas(figure, lettering)
    chart.paint(canvas)
    lettering.mend_all(figure)

    def line(words: str | None, **style: Any) -> list[Text]:
        return [_wrapped(figure, lettering, words, style)] if words else []

    header = [
        *line(chart.claim, size=13, weight="bold", color=INK),
        *line(chart.sample, color=GREY),
        *line(SIMULATED * simulated, weight="bold", color=RED),
        *line(chart.caveat, color=RED),
        *line(f"{_NO_FONT}. The report has them." * bool(lettering.stand_ins), color=RED),
        *line(f"{_CROWDED}." * is_crowded, color=RED),
    ]
    heights = [text.get_window_extent().height / DPI + 0.09 for text in header]
    top = plot_height + sum(heights)
    figure.set_size_inches(width, top + MARGIN)
    for text, height in zip(header, heights, strict=True):
        text.set_position((MARGIN, top))
        top -= height

    if figure.axes:
        plot_area = (0, 0, 1, plot_height / figure.get_figheight())
        ConstrainedLayoutEngine(w_pad=MARGIN, h_pad=0.1, rect=plot_area).execute(figure)
        canvas.place_labels()
    key = "; ".join(f"{number} is {words}" for words, number in lettering.stand_ins.items())
    caveat = " ".join(filter(None, [chart.caveat, key and f"{_NO_FONT}: {key}."]))
    heading = figure.canvas.get_width_height()[1] - round(plot_height * DPI)
    return Sheet(figure, heading, caveat or None)


def _wrapped(figure: Figure, lettering: Lettering, words: str, style: dict[str, Any]) -> Text:
    text = figure.text(0, 0, words, va="top", transform=figure.dpi_scale_trans, **style)
    lettering.mend(text)
    words = text.get_text()
    room, letters = (figure.get_figwidth() - 2 * MARGIN) * DPI, len(words)
    while (taken := text.get_window_extent().width) > room:
        longest = max(map(len, text.get_text().splitlines()))
        letters = min(letters - 1, int(longest * room / taken))
        text.set_text(textwrap.fill(words, letters, break_on_hyphens=False))
    return text


def _in_the_way(figure: Figure) -> list[Text]:
    """The texts that run off the sheet, or into an earlier one."""
    figure.draw_without_rendering()
    sheet, faulty = figure.bbox.padded(1), []
    taken: list[Bbox] = []
    for text in shown_texts(figure):
        # Text's own extent, since an annotation's would include its leader line.
        box = Text.get_window_extent(text)
        is_whole = sheet.contains(*box.min) and sheet.contains(*box.max)
        if is_whole and not box.padded(-1).count_overlaps(taken):
            taken.append(box)
        else:
            faulty.append(text)
    return faulty


def shown_texts(figure: Figure) -> list[Text]:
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
