"""One look for every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

from typing import Any

INK, GREY, FAINT = "#1a1a1a", "#6b6b6b", "#e4e4e4"
BLUE, ORANGE, GREEN, PURPLE = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, VERMILION, RED = "#56B4E9", "#D55E00", "#B00020"
SERIES = [BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY, INK]
FONT = "DejaVu Sans"
SMALL = 8.5
"""In points. No label is smaller."""

RC: dict[Any, Any] = {
    "font.family": FONT,
    "font.size": 9.5,
    "text.parse_math": False,  # A model named a$b$c stays text.
    "text.color": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}
