"""The one shape of every estimate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import hypot
from typing import NamedTuple


class Reach(NamedTuple):
    """How far a 95% interval extends on either side, from one source of error."""

    down: float = 0
    up: float = 0


EXACT = Reach()


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, from `n` units. An undefined one says why."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None = None

    @classmethod
    def of(cls, value: float, low: float, high: float, n: int) -> "Estimate":
        value = float(value)
        return cls(value, min(float(low), value), max(float(high), value), int(n))

    @classmethod
    def without_interval(cls, value: float, n: int, reason: str) -> "Estimate":
        return cls(float(value), None, None, int(n), reason)

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> "Estimate":
        return cls(None, None, None, int(n), reason)

    @property
    def point(self) -> float:
        """The value, for a caller that knows it to be defined."""
        if self.value is None:
            raise ValueError(f"the estimate is undefined: {self.reason}")
        return self.value

    @property
    def ends(self) -> tuple[float, float]:
        """The interval, or the value twice where there is none."""
        if self.low is None or self.high is None:
            return self.point, self.point
        return self.low, self.high

    def above(self, level: float) -> bool:
        """Whether there is an interval, and all of it lies above the level."""
        return self.low is not None and self.low > level

    def below(self, level: float) -> bool:
        return self.high is not None and self.high < level

    def scaled(self, factor: float) -> "Estimate":
        """Times a positive factor, such as a mean as a total."""
        value, low, high = (
            None if part is None else part * factor for part in (self.value, self.low, self.high)
        )
        return replace(self, value=value, low=low, high=high)

    def widened(self, reach: Reach, limits: tuple[float, float]) -> "Estimate":
        """By another, independent source of error."""
        if self.low is None or self.high is None or not any(reach):
            return self
        low = self.point - hypot(self.point - self.low, reach.down)
        high = self.point + hypot(self.high - self.point, reach.up)
        return replace(self, low=max(low, limits[0]), high=min(high, limits[1]))

    def columns(self, name: str) -> dict[str, object]:
        """As cells of a table."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def show(self, number: Callable[[float], str]) -> str:
        if self.value is None:
            return "n/a"
        if self.low is None or self.high is None:
            return number(self.value)
        return f"{number(self.value)} ({number(self.low)} to {number(self.high)})"
