"""Users' names as labels: short enough to fit, still distinct, and in a font that can draw them."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby, takewhile
from typing import Any

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from routeaudit.figures.style import FONT

MAX_LABEL = 44
_AROUND = 9
# Matplotlib ships it, and it has a box for every letter.
_BOXES = "Last Resort"


def short(name: str) -> str:
    """A name that fits a label. Long names tend to differ at their ends, so the middle goes."""
    name, half = " ".join(name.split()), MAX_LABEL // 2
    return name if len(name) <= MAX_LABEL else f"{name[: half - 1]}…{name[-half:]}"


def shortened(names: Iterable[str]) -> dict[str, str]:
    """Labels for names that are shown together, which keep what tells them apart."""
    labels = {name: short(name) for name in names}
    if len({*labels.values()}) == len(labels):
        return labels
    return {
        name: _at_forks(name, labels) if len(name) > MAX_LABEL else label
        for name, label in labels.items()
    }


def _at_forks(name: str, others: Iterable[str]) -> str:
    """Its two ends, and each place where it first departs from another name."""
    forks = {0, len(name), *(_fork(name, other) for other in others)}
    spans = groupby(enumerate(name), lambda at: any(abs(at[0] - f) <= _AROUND for f in forks))
    pieces = ("".join(letter for _, letter in span) if kept else "…" for kept, span in spans)
    return " ".join("".join(pieces).split())


def _fork(one: str, other: str) -> int:
    return len([*takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))])


class Lettering:
    """Finds a font for each letter. Words that no font has become [1], [2] and so on."""

    def __init__(self) -> None:
        self.stand_ins: dict[str, str] = {}

    def mend_all(self, figure: Figure) -> None:
        # A tick takes its words from the axis whenever it is drawn.
        for axis in figure.findobj(Axis):
            words = [label.get_text() for label in axis.get_majorticklabels()]
            if (mended := [*map(self.drawable, words)]) != words:
                axis.set_ticklabels(mended)
        for text in figure.findobj(Text):
            self.mend(text)

    def mend(self, text: Text) -> None:
        text.set_text(self.drawable(text.get_text()))
        text.set(**font_for(text.get_text()))

    def drawable(self, words: str) -> str:
        if not (lacking := "".join({letter for letter in words if not _font_with(letter)})):
            return words
        run = f"[{re.escape(lacking)}]+"
        return re.sub(f"{run}( {run})*", lambda found: self._stand_in(found[0]), words)

    def _stand_in(self, words: str) -> str:
        return self.stand_ins.setdefault(words, f"[{len(self.stand_ins) + 1}]")


def font_for(words: str) -> dict[str, Any]:
    """The text properties that these words need. A bold face may lack a font's rarer letters."""
    if {*map(ord, words.replace("\n", ""))} <= _letters_of(_face(FONT, "bold")):
        return {}
    others = {_font_with(letter) or FONT for letter in words} - {FONT}
    return {"family": [FONT, *sorted(others)], "weight": "normal"}


@cache
def _font_with(letter: str) -> str | None:
    if letter == "\n" or ord(letter) in _letters_of(_face(FONT)):
        return FONT
    if not letter.isprintable():
        return None
    names = {font.name for font in fontManager.ttflist if ord(letter) in _letters_of(font.fname)}
    usable = (name for name in sorted(names) if not name.startswith(_BOXES))
    return next((name for name in usable if ord(letter) in _letters_of(_face(name))), None)


@cache
def _face(family: str, weight: str = "normal") -> str:
    return findfont(FontProperties(family=[family], weight=weight))


@cache
def _letters_of(file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(file).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list outlives a font that is uninstalled.
        return frozenset()
