"""The user's check of an attempt: how often it errs, and what it costs."""

from typing import Annotated

from pydantic import AfterValidator, NonNegativeFloat, StringConstraints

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


def _is_a_share(rate: str) -> str:
    errors, attempts = counts(rate)
    if errors > attempts or not attempts:
        raise ValueError(f"{rate} is no share. Write the errors, then the attempts, as in 7/19.")
    return rate


Counts = Annotated[str, StringConstraints(pattern=r"^\d+ */ *\d+$"), AfterValidator(_is_a_share)]


class CheckSettings(Settings):
    """The check that tells a cascade whether to stop, such as your test suite."""

    false_accept: Share | Counts | None = None
    """The share of failing attempts that it accepts: counted, as `7/19`, or assumed, as 0.1."""
    false_reject: Share | Counts | None = None
    """The share of passing attempts that it rejects, likewise. Default: 0."""
    cost: NonNegativeFloat | None = None
    """USD for one check, where there is no `check_cost` on record."""

    @property
    def is_counted(self) -> bool:
        return isinstance(self.false_accept, str) or isinstance(self.false_reject, str)

    @property
    def has_rates(self) -> bool:
        """An empty setting is a perfect check, but a cost alone says nothing of errors."""
        return self.cost is None or (self.false_accept, self.false_reject) != (None, None)
