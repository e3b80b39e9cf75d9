"""What a call can cost at the most, and what its response says that it did cost."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from routeaudit.config.registry import Price
from routeaudit.files import Json
from routeaudit.llm.body import at, parsed, status_of

WORST_CASE, REFUSED = "worst_case", "refused"
TOKENS = ["input_tokens", "output_tokens", "cached_tokens", "written_tokens"]
# A chat template, and the text in which a provider explains tools to its model.
TEMPLATE_TOKENS = 1000
IMAGE_TOKENS = 50_000
# A gateway gave up waiting, so the model behind it may have finished and billed.
_GATEWAY_TIMEOUTS = (504, 524)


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
        return {name: getattr(self, name) for name in names}


def most_input(request: Json) -> int:
    """No token is shorter than a byte."""
    text = json.dumps(request, ensure_ascii=False).encode(errors="replace")
    return len(text) + TEMPLATE_TOKENS + IMAGE_TOKENS * text.count(b'"type": "image_url"')


def worst_case(request: Json, price: Price) -> float:
    """No input is dearer than uncached or newly cached input."""
    tokens, output = most_input(request), request["max_tokens"]
    return float(max(price.of(tokens, output), price.of(tokens, output, written=tokens)))


def charge_for(status: int, body: str, price: Price, worst: float) -> Charge:
    """For any response at all. Where its cost can't be known, it is the worst."""
    usage, status = _usage(body), status_of(status, body)
    billed, tokens = _billed(usage), _tokens(usage)
    estimated = price.of(*tokens) if tokens else None
    if billed:
        cost, basis = billed, "billed"
    elif estimated is not None:
        cost, basis = estimated, "estimated"
    elif status >= 300 and status not in _GATEWAY_TIMEOUTS:
        cost, basis = 0.0, REFUSED
    else:
        cost, basis = worst, WORST_CASE
    return Charge(cost, basis, billed, estimated, status, *tokens)


def _usage(body: str) -> Any:
    if (document := parsed(body)) is not None:
        return at(document, "usage")
    # A broken reply may still hold its bill, whole.
    for found in reversed([*re.finditer(r'(?<!\\)"usage"\s*:\s*', body)]):
        try:
            return json.JSONDecoder().raw_decode(body, found.end())[0]
        except ValueError:
            continue
    return None


def _billed(usage: Any) -> float | None:
    cost = _number(usage, "cost")
    if cost is not None and at(usage, "is_byok"):  # The router's fee, without the model's bill.
        return cost + (_number(usage, "cost_details.upstream_inference_cost") or 0)
    return cost


def _tokens(usage: Any) -> list[int]:
    """The counts, in the order of `TOKENS`. Cached and written tokens are part of the input."""
    prompt, output = _number(usage, "prompt_tokens"), _number(usage, "completion_tokens")
    if not prompt or output is None:
        return []
    details = "prompt_tokens_details"
    reads = f"{details}.cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"
    writes = f"{details}.cache_write_tokens", "cache_creation_input_tokens"
    cached, written = (
        max(_number(usage, name) or 0 for name in names) for names in (reads, writes)
    )
    if cached + written > prompt:  # This provider counts them beside the prompt.
        prompt += cached + written
    # Some providers count reasoning only in the total.
    output = max(output, (_number(usage, "total_tokens") or 0) - prompt)
    return [*map(int, (prompt, output, cached, written))]


def _number(usage: Any, path: str) -> float | None:
    value = at(usage, *path.split("."))
    return value if type(value) in (int, float) and 0 <= value < math.inf else None
