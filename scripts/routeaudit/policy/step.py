"""One attempt to buy."""

from pydantic import PositiveFloat

from routeaudit.config.base import Settings
from routeaudit.words import dollars

NO_RUNG = -1


class Step(Settings):
    model: str
    arm: str | None = None
    """The reasoning arm. None is the model's default."""
    max_cost: PositiveFloat | None = None
    """Make no further call once the attempt has cost this many USD. If unfinished, it fails."""

    def __str__(self) -> str:
        arm = f" ({self.arm})" if self.arm else ""
        return self.model + arm + (f" for up to {dollars(self.max_cost)}" if self.max_cost else "")
