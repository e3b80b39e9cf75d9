"""What a call can cost at the most, and what its response says that it did cost."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from routeaudit.config.registry import Price
from routeaudit.files import Json
from routeaudit.llm.body import status_of
from routeaudit.usage import bill_in, tokens_in, usage_in

Channel = Literal["paid", "free"] | None
WORST_CASE, REFUSED = "worst_case", "refused"
TOKENS = ["input_tokens", "output_tokens", "cached_tokens", "written_tokens"]
# A chat template, and the text in which a provider explains tools to its model.
TEMPLATE_TOKENS = 1000
IMAGE_TOKENS = 50_000
# A gateway lost the reply or gave up waiting, so the model behind it may have billed.
_GATEWAY_FAULTS = (502, 504, 520, 524)


@dataclass(frozen=True)
class Charge:
    cost: float
    basis: str
    """`billed`, `estimated`, `refused` or `worst_case`."""
    billed: float | None = None
    """The provider's own figure."""
    estimated: float | None = None
    """The tokens at the registry's price."""
    status: int | None = None
    """None where no response came."""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    written_tokens: int = 0
    unbounded: bool = False
    """Whether it shows that the model's reasoning may escape `max_tokens`."""

    @property
    def is_known(self) -> bool:
        return self.basis != WORST_CASE

    @property
    def has_tokens(self) -> bool:
        return self.estimated is not None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def as_json(self) -> Json:
        """As a journal keeps it: a count that never came is absent, not zero."""
        names = ["cost", "basis"]
        names += ["billed", "estimated", "status"] if self.status is not None else []
        names += TOKENS if self.has_tokens else []
        names += ["unbounded"] * self.unbounded
        return {name: getattr(self, name) for name in names}


def most_input(request: Json) -> int:
    """No token is shorter than a byte."""
    text = json.dumps(request, ensure_ascii=False).encode(errors="replace")
    return len(text) + TEMPLATE_TOKENS + IMAGE_TOKENS * text.count(b'"type": "image_url"')


def charge_for(
    status: int, body: str, price: Price, worst: float, header_cost: float | None = None
) -> Charge:
    """For any response at all. Where its cost can't be known, it is the worst."""
    usage, status = usage_in(body), status_of(status, body)
    billed, tokens = bill_in(usage), tokens_in(usage)
    billed = billed if header_cost is None else billed or header_cost
    estimated = price.for_prompt(tokens.input).of(*tokens) if tokens else None
    if billed:
        cost, basis = billed, "billed"
    elif estimated is not None:
        cost, basis = estimated, "estimated"
    elif status >= 300 and status not in _GATEWAY_FAULTS:
        cost, basis = 0.0, REFUSED
    else:
        cost, basis = worst, WORST_CASE
    return Charge(cost, basis, billed, estimated, status, *tokens or ())


def channel(billed: float | None) -> Channel:
    return None if billed is None else "paid" if billed else "free"


class Totals(NamedTuple):
    """The fields of a record that follow from its charges."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int
    written_tokens: int
    calls: int
    cost: float
    billed_cost: float | None
    estimated_cost: float
    channel: Channel


def totals(charges: Iterable[Charge]) -> Totals:
    """A call of unknown cost counts for the budget, but not for a model."""
    known = [charge for charge in charges if charge.is_known and charge.basis != REFUSED]
    bills = [charge.billed for charge in known if charge.billed is not None]
    billed = math.fsum(bills) if known and len(bills) == len(known) else None
    return Totals(
        input_tokens=sum(charge.input_tokens for charge in known),
        output_tokens=sum(charge.output_tokens for charge in known),
        cached_tokens=sum(charge.cached_tokens for charge in known),
        written_tokens=sum(charge.written_tokens for charge in known),
        calls=len(known),
        cost=math.fsum(charge.cost for charge in known),
        billed_cost=billed,
        estimated_cost=math.fsum(charge.estimated or 0 for charge in known),
        channel=channel(billed),
    )
