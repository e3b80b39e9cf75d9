"""The user's check of an attempt: how often it errs, and what it costs."""

import re
from typing import Annotated, Self

from pydantic import NonNegativeFloat, StringConstraints, field_validator, model_validator

from routeaudit.config.base import Settings, Share


class Verifier(Settings):
    """A check's rates of error."""

    false_accept: Share = 0.0
    false_reject: Share = 0.0


PERFECT = Verifier()


def counts(rate: str) -> tuple[int, int]:
    """The errors, and the attempts that could have been one."""
    errors, attempts = map(int, rate.split("/"))
    return errors, attempts


_COUNTS = r"^\d+ */ *\d+$"
Counts = Annotated[str, StringConstraints(pattern=_COUNTS)]


class CheckSettings(Settings):
    """The check that tells a cascade whether to stop, such as your test suite."""

    false_accept: Share | Counts | None = None
    """The share of failing attempts that it accepts: counted, as `7/19`, or assumed, as 0.1."""
    false_reject: Share | Counts | None = None
    """The share of passing attempts that it rejects, likewise. Default: 0."""
    cost: NonNegativeFloat | None = None
    """USD for one check, where there is no `check_cost` on record."""

    @field_validator("false_accept", "false_reject", mode="before")
    @classmethod
    def _is_a_share(cls, rate: object) -> object:
        if isinstance(rate, str) and "/" in rate:
            errors, attempts = counts(rate) if re.match(_COUNTS, rate) else (0, 0)
            if errors > attempts or not attempts:
                raise ValueError(f"{rate} is no share. Write the errors, then the attempts: 7/19.")
        return rate

    @model_validator(mode="after")
    def _counts_its_false_accepts(self) -> Self:
        if self.is_counted and self.false_accept is None:
            raise ValueError("false_accept is missing, and it matters most. Count it too.")
        return self

    @property
    def is_counted(self) -> bool:
        return isinstance(self.false_accept, str) or isinstance(self.false_reject, str)

    @property
    def has_rates(self) -> bool:
        """An empty setting is a perfect check, but a cost alone says nothing of errors."""
        return self.cost is None or (self.false_accept, self.false_reject) != (None, None)
