"""What it takes for a candidate's quality to match a reference's."""

from dataclasses import dataclass
from typing import NamedTuple

ALPHA = 0.05
NEXT_LOOK = 0.2
"""Each look at a growing study is one more chance of a wrong PASS, so the next gets this share."""


class Bound(NamedTuple):
    """The candidate's mean must be above `ratio` times the reference's, plus `offset`."""

    ratio: float
    offset: float


@dataclass(frozen=True)
class Margin:
    """All its bounds must hold, so their tests need no correction among themselves."""

    bounds: tuple[Bound, ...]
    alpha: float = ALPHA
    """The chance that a candidate which is past it may pass."""

    @classmethod
    def of(cls, setting: float | None, alpha: float = ALPHA) -> "Margin":
        return cls(DEFAULT.bounds if setting is None else (Bound(1, -setting),), alpha)

    def at(self, quality: float) -> float:
        """How far under a reference of this quality the tightest bound lies."""
        return round(min((1 - ratio) * quality - offset for ratio, offset in self.bounds), 12)


# Five points alone would let a model that solves nothing match one at 4%, and one with five times
# the failures match one at 99%.
DEFAULT = Margin(
    (
        Bound(1, -0.05),  # At most 5 points under.
        Bound(0.9, 0),  # At least 90% of its passes.
        Bound(1.5, -0.505),  # At most 1.5 times its failures, plus half a point.
    )
)
