"""A usable reply: what it says, and what it took to get it."""

import math
from dataclasses import dataclass

from routeaudit.config.registry import Price
from routeaudit.files import Json
from routeaudit.llm.body import at
from routeaudit.llm.charge import Charge


@dataclass(frozen=True)
class Reply:
    message: Json
    finish_reason: str | None
    seconds: float
    charges: dict[str, Charge]
    """By call, the charge of every try that was answered. The last is this reply's own."""
    price: Price
    """The price at which it was bought."""
    replayed: bool
    """Whether it came from the ledger, at no new cost."""

    @property
    def text(self) -> str:
        content = self.message.get("content")
        if isinstance(content, list):
            return "".join(str(at(part, "text") or "") for part in content)
        return content if isinstance(content, str) else ""

    @property
    def cost(self) -> float:
        """What it is known to have cost when it was bought, unusable tries included."""
        return math.fsum(charge.cost for charge in self.charges.values() if charge.is_known)

    @property
    def call(self) -> str:
        return next(reversed(self.charges))

    @property
    def charge(self) -> Charge:
        return self.charges[self.call]
