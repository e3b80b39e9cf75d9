"""How often the user's check of an attempt errs."""

from routeaudit.config.base import Settings, Share


class Verifier(Settings):
    """The check that tells a cascade whether to stop, such as your test suite."""

    false_accept: Share = 0.0
    """The share of failing attempts that it accepts."""
    false_reject: Share = 0.0
    """The share of passing attempts that it rejects."""


PERFECT = Verifier()
