"""Reading a provider's reply: first what it cost, then what it says."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from routeaudit.config.registry import Price
from routeaudit.files import Json

WORST_CASE = "worst_case"
# A chat template, and the text in which a provider explains tools to its model.
TEMPLATE_TOKENS = 1000
IMAGE_TOKENS = 50_000
# A gateway gave up waiting, so the model behind it may have finished and billed.
_GATEWAY_TIMEOUTS = (504, 524)


@dataclass(frozen=True)
class Reply:
    message: Json
    finish_reason: str | None
    seconds: float
    charges: list[Json]
    """The charge of every try that was answered. The last is this reply's own."""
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
        return math.fsum(c["cost"] for c in self.charges if c["basis"] != WORST_CASE)


def most_input(request: Json) -> int:
    """No token is shorter than a byte."""
    text = json.dumps(request, ensure_ascii=False).encode(errors="replace")
    return len(text) + TEMPLATE_TOKENS + IMAGE_TOKENS * text.count(b'"type": "image_url"')


def worst_case(request: Json, price: Price) -> float:
    """No input is dearer than uncached or newly cached input."""
    tokens, output = most_input(request), request["max_tokens"]
    return float(max(price.of(tokens, output), price.of(tokens, output, written=tokens)))


def charge_for(status: int, body: str, price: Price, worst: float) -> Json:
    """A journal's charge for any reply at all. Where its cost can't be known, it is the worst."""
    usage, status = _usage(body), status_of(status, body)
    billed, tokens = _billed(usage), _tokens(usage)
    estimated = price.of(*tokens.values()) if tokens else None
    if billed:
        cost, basis = billed, "billed"
    elif estimated is not None:
        cost, basis = estimated, "estimated"
    elif status >= 300 and status not in _GATEWAY_TIMEOUTS:
        cost, basis = 0.0, "refused"
    else:
        cost, basis = worst, WORST_CASE
    costs = {"cost": cost, "basis": basis, "billed": billed, "estimated": estimated}
    return costs | {"status": status} | tokens


def status_of(status: int, body: str) -> int:
    """A gateway that has sent 200 to keep the line open puts a later refusal's code in the body."""
    document = _parsed(body)
    code = str(at(document, "error", "code"))
    bare = not (at(document, "choices") or at(document, "usage"))
    return int(code) if status < 300 and bare and re.fullmatch(r"[45]\d\d", code) else status


def first_choice(body: str) -> Json | None:
    choice = at(_parsed(body), "choices", 0)
    usable = isinstance(at(choice, "message"), dict) and choice.get("finish_reason") != "error"
    return choice if usable else None


def error_message(body: str) -> str:
    """What a provider said was wrong, on one short line."""
    said = at(_parsed(body), "error", "message") or body
    return " ".join(str(said).split())[:300].rstrip(".")


def _usage(body: str) -> Any:
    if (document := _parsed(body)) is not None:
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


def _tokens(usage: Any) -> dict[str, int]:
    """The counts, in the order of `Price.of`. Cached and written tokens are part of the input."""
    prompt, output = _number(usage, "prompt_tokens"), _number(usage, "completion_tokens")
    if not prompt or output is None:
        return {}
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
    counts = {"input": prompt, "output": output, "cached": cached, "written": written}
    return {f"{name}_tokens": int(number) for name, number in counts.items()}


def _parsed(body: str) -> Any:
    try:
        return json.loads(body, parse_constant=lambda name: None)
    except ValueError:
        return None


def _number(usage: Any, path: str) -> float | None:
    value = at(usage, *path.split("."))
    return value if type(value) in (int, float) and 0 <= value < math.inf else None


def at(value: Any, *steps: str | int) -> Any:
    """What lies at this path in JSON of any shape, or None."""
    try:
        for step in steps:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
