"""A usable reply: what it says, and what it took to get it."""

import math
from dataclasses import dataclass

from routeaudit.config.registry import Price
from routeaudit.files import Json
from routeaudit.llm.charge import Charge
from routeaudit.llm.turns import CARRIED, text_of

_ECHOED = [*"content tool_calls reasoning_content reasoning_details extra_content".split(), CARRIED]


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
    logprobs: list[float] | None = None
    """Of each token, where the request asked for them."""

    @property
    def text(self) -> str:
        return text_of(self.message)

    @property
    def turn(self) -> Json:
        """What stands for it in the next request, with the reasoning that providers want back."""
        echoed = {name: self.message[name] for name in _ECHOED if self.message.get(name)}
        return {"role": "assistant", "content": "", **echoed}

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
