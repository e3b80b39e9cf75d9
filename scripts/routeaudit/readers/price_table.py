"""Published list prices, from the table that the genai-prices package carries."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import TieredPrices

from routeaudit.config.registry import LongPrompts, Price

_OWN_MACHINE = "ollama vllm sglang hf local llama-cpp llama-cpp-python mockllm".split()


def listed_price(model: str, url: str | None = None) -> Price | None:
    """At the provider with this address, or else at the model's maker."""
    return _price(model if url else model.rpartition("/")[2], None, url)


def price_by_name(model: str) -> Price | None:
    """For a name as eval tools write it, such as `openai:chat:gpt-4o` or `openai/o3 [seed=1]`."""
    provider, *rest = re.split(r"[/:]", model.partition(" [")[0].lower(), maxsplit=1)
    if not rest:
        price = _price(provider, None, None)
    elif provider in _OWN_MACHINE:
        price = None
    else:
        last = re.split(r"[/:]", rest[0])[-1]
        price = (
            _price(rest[0], provider, None)
            or _price(last, provider, None)
            or _price(last, None, None)
        )
    # A table of totals doesn't show which calls had long prompts.
    return price and price.model_copy(update={"long": None, "as_of": datetime.now(UTC).date()})


def _price(name: str, provider: str | None, url: str | None) -> Price | None:
    try:
        _, found = get_snapshot().find_provider_model(name, None, provider, url)
    except LookupError:
        return None
    # At noon, so that a night rate is never taken for the price.
    rates = found.get_prices(datetime.now(UTC).replace(hour=12))
    read, written = rates.input_mtok, rates.output_mtok
    if read is None or written is None:
        return None
    long = None
    if isinstance(read, TieredPrices) and read.tiers:
        long = LongPrompts(above=read.tiers[0].start, input=_top(read), output=_top(written))
    cache = {"cache_read": rates.cache_read_mtok, "cache_write": rates.cache_write_mtok}
    known = {name: _base(rate) for name, rate in cache.items() if rate is not None}
    return Price.model_validate(dict(known, input=_base(read), output=_base(written), long=long))


def _base(rate: Decimal | TieredPrices) -> float:
    return float(rate.base if isinstance(rate, TieredPrices) else rate)


def _top(rate: Decimal | TieredPrices) -> float:
    tiers = rate.tiers if isinstance(rate, TieredPrices) else []
    return max([_base(rate), *(float(tier.price) for tier in tiers)])
