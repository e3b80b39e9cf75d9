"""A response's tokens and bill, under every spelling that providers are known to use."""

import json
import math
import re
from contextlib import suppress
from typing import Any, NamedTuple

from routeaudit.documents import at, parsed

_DETAILS = ("prompt_tokens_details", "input_tokens_details")
_READS = [
    *(f"{details}.cached_tokens" for details in _DETAILS),
    *("prompt_cache_hit_tokens", "cache_read_input_tokens", "cached_tokens", "num_cached_tokens"),
]
_WRITTEN = ("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")
_WRITES = [*_WRITTEN, *(f"{details}.{name}" for details in _DETAILS for name in _WRITTEN)]
# Each with its units in a dollar.
_BILLS = {
    "cost": 1,
    "cost.total_cost": 1,
    "total_cost": 1,
    "cost_in_usd_ticks": 1e10,
    "estimated_cost": 1,
}


class Tokens(NamedTuple):
    """Cached and written tokens are part of the input."""

    input: int
    output: int
    cached: int
    written: int

    @classmethod
    def total(cls, calls: "list[Tokens]") -> "Tokens":
        return cls(*map(sum, zip(*calls, strict=True)))


def usage_in(body: str) -> Any:
    if (document := parsed(body)) is not None:
        return at(document, "usage")
    # A broken reply may still hold its bill, whole.
    for found in reversed([*re.finditer(r'(?<!\\)"usage"\s*:\s*', body)]):
        with suppress(ValueError):
            return json.JSONDecoder().raw_decode(body, found.end())[0]
    return None


def bill_in(usage: Any) -> float | None:
    bills = ((_number(usage, name), units) for name, units in _BILLS.items())
    cost = next((bill / units for bill, units in bills if bill is not None), None)
    if cost is not None and at(usage, "is_byok"):  # The router's fee, without the model's bill.
        upstream = _number(usage, "cost_details.upstream_inference_cost")
        return None if upstream is None else cost + upstream
    return cost


def tokens_in(usage: Any) -> Tokens | None:
    prompt = _number(usage, "prompt_tokens", "input_tokens")
    output = _number(usage, "completion_tokens", "output_tokens")
    if prompt is None or output is None:
        return None
    cached, written = _number(usage, *_READS) or 0, _number(usage, *_WRITES) or 0
    # Anthropic counts the cache's tokens beside the prompt, and so do some who resell it.
    is_anthropics = all(at(usage, name) is None for name in ("prompt_tokens", *_DETAILS))
    adds_up = _number(usage, "total_tokens") == prompt + cached + written + output
    if is_anthropics or adds_up or cached > prompt:
        prompt += cached + written
    elif cached + written > prompt:  # OpenAI's spelling means that the reads are in the prompt.
        prompt += written + cached * (_number(usage, *_READS[:2]) is None)
    # Some providers count reasoning only in the total.
    output = max(output, (_number(usage, "total_tokens") or 0) - prompt)
    return Tokens(*map(int, (prompt, output, cached, written))) if prompt >= 1 else None


def counts_reasoning_apart(usage: Any) -> bool:
    """A provider that leaves reasoning out of the reply's tokens may leave it out of its limit."""
    tokens = tokens_in(usage)
    return bool(tokens and tokens.output > (_number(usage, "completion_tokens") or math.inf))


def amount(value: object) -> float | None:
    """A number of tokens or dollars, which may come as a string."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if 0 <= (number := float(value)) < math.inf:
                return number
    return None


def _number(usage: Any, *paths: str) -> float | None:
    """The largest under these paths, since a gateway may add its own spelling as a zero."""
    found = (amount(at(usage, *path.split("."))) for path in paths)
    return max((number for number in found if number is not None), default=None)
