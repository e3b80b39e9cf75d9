"""What a figure declares. A figure module has one function: `draw(metrics) -> Chart`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from routeaudit.figures.canvas import Canvas


class NotDrawn(Exception):
    """The evidence can't support this figure. The message says why, in a sentence."""


@dataclass(frozen=True)
class Chart:
    claim: str
    """The title: what the data shows, computed from it. It wraps, so names stay whole."""
    sample: str
    """The subtitle: sample, units and operating point."""
    paint: Callable[[Canvas], None]
    reading: list[str]
    """How to read it. Shown on the page, not in the picture."""
    limits: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    caveat: str | None = None
    """Shown in red. Only for what would otherwise mislead."""
    height: float = 4.6
    """Of the plot, in inches. The writer adds room for the text above it."""
