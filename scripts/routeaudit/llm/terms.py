"""How a model is asked and billed: what the registry says, completed by what is known of it.

None of this enters a cell's identity, so knowing more never makes a cell stale.
"""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from routeaudit.config.registry import Api, LongPrompts, Offer, Price
from routeaudit.documents import at
from routeaudit.files import Json
from routeaudit.llm.charge import most_input
from routeaudit.llm.dialects import DIALECTS, responses
from routeaudit.llm.serving import is_local
from routeaudit.llm.turns import CACHE_MARK, with_cache_marks

UNBOUNDED_REASONING = 131_072
# Past this, a model whose tiers aren't known is reserved for as if its prices doubled.
_MAY_BE_LONG = 200_000
_ONE_MAKER = re.compile(r"claude|gpt-\d|gemini|grok|\bo\d\b", re.I)
_TIERED = re.compile(r"gpt-[5-9]|gemini|grok", re.I)
_CLAUDE = re.compile(r"claude|anthropic|\b(opus|sonnet|haiku)\b", re.I)


@dataclass(frozen=True)
class Terms:
    offer: Offer
    api: Api
    limit_field: str
    """What chat completions call the limit on a reply."""
    price: Price
    marks_cache: bool
    is_flat: bool
    """Whether long prompts are known to cost no more."""

    @classmethod
    def of(cls, offer: Offer) -> Self:
        provider, request = offer.provider, offer.request
        host, name = urlsplit(provider.base_url or "").hostname, request["model"]
        openai_reasons = host == "api.openai.com" and not name.startswith(
            responses.WITHOUT_REASONING
        )
        usual: Api = "messages" if host == "api.anthropic.com" else "chat"
        if openai_reasons and not responses.LACKS & request.keys():
            usual = "responses"
        api = provider.api or usual
        is_claude = api == "messages" or bool(_CLAUDE.search(name))
        marks = is_claude and api != "responses" and offer.model.cache and CACHE_MARK not in request
        limit = "max_completion_tokens" if openai_reasons else provider.max_tokens_field
        listed = _listed(offer)
        # The makers with tiers are those for which the table's silence proves nothing.
        is_flat = not offer.price.list_price or bool(listed and not _TIERED.search(name))
        return cls(offer, api, limit, _completed(offer, listed, is_claude), marks, is_flat)

    def may_cost_more(self, tokens: int) -> bool:
        """Whether a prompt of this length may be in a tier whose price isn't known."""
        return tokens > _MAY_BE_LONG and not (self.price.long or self.is_flat)

    def body(self, request: Json, goes_on: bool) -> Json:
        """What is sent. `goes_on` says whether a later request will continue this one."""
        fields = dict(request)
        if self.marks_cache:
            fields["messages"] = with_cache_marks(fields["messages"], goes_on)
        if self.api == "chat":
            fields[self.limit_field] = fields.pop("max_tokens")
        return DIALECTS[self.api].request(fields)

    def worst_case(self, request: Json, unbounded: bool = False) -> float:
        """`unbounded` says that its reasoning has been seen to escape `max_tokens`."""
        name, reasoning = request["model"].lower(), self.offer.model.max_reasoning_tokens
        if reasoning is None:
            # Gemini counts its thinking apart, but within the limit.
            escapes = "grok" in name or (unbounded and "gemini" not in name)
            reasoning = UNBOUNDED_REASONING * escapes
        tokens, output = most_input(request), request["max_tokens"] + reasoning
        # No input is dearer than uncached or newly cached input.
        prices = self.price, self.price.for_prompt(tokens)
        worst = max(price.of(tokens, output, 0, w) for price in prices for w in (0, tokens))
        return float(worst * (2 if self.may_cost_more(tokens) else 1))


def _listed(offer: Offer) -> Price | None:
    url, name = offer.provider.base_url, offer.request["model"]
    if not (offer.price.list_price and url and (_ONE_MAKER.search(name) or not is_local(url))):
        return None
    from routeaudit.readers.price_table import listed_price  # Slow to import.

    return listed_price(name, url) or (listed_price(name) if _ONE_MAKER.search(name) else None)


def _completed(offer: Offer, listed: Price | None, is_claude: bool) -> Price:
    """The registry's price. What it leaves out is in the proportions of the published one."""
    own = offer.price
    if is_claude and not (listed and listed.cache_write):
        listed = Price(input=1, output=5, cache_read=0.1, cache_write=1.25)
    if not (listed and listed.input and listed.output):
        return own
    rates = {
        rate: getattr(listed, rate) * own.input / listed.input
        for rate in ("cache_read", "cache_write")
        if getattr(own, rate) is None and getattr(listed, rate) is not None
    }
    if own.cache_write is None and at(offer.request, CACHE_MARK, "ttl") == "1h":
        rates["cache_write"] = 2 * own.input
    if listed.long and not own.long:
        rates["long"] = LongPrompts(
            above=listed.long.above,
            input=listed.long.input * own.input / listed.input,
            output=listed.long.output * own.output / listed.output,
        )
    return own.model_copy(update=rates)
