"""The four catalogues' formats. Each function reads one entry, and gives its listings' fields."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from routeaudit.config.lanes import Catalogue
from routeaudit.files import Json
from routeaudit.tables.listings import model_name

PER_TOKEN, PER_MILLION = 10**6, 1


def entries(catalogue: Catalogue, page: Any) -> list[Any]:
    if catalogue != "models_dev":
        return list(page["data"])
    return [
        {"served_by": name, "entry": entry}
        for name, provider in page.items()
        for entry in provider["models"].values()
    ]


def _price(scale: int, **listed: Any) -> Json | None:
    """OpenRouter gives -1 where the price depends on the model that it picks."""
    rates = {k: float(Decimal(str(v)) * scale) for k, v in listed.items() if v not in (None, "")}
    return rates if {"input", "output"} <= rates.keys() and min(rates.values()) >= 0 else None


def _writes_text(modalities: list[str] | None) -> bool:
    """Pictures and sound are billed by the piece, whatever the price of tokens."""
    return not modalities or modalities == ["text"]


def _openrouter(entry: Json) -> Iterator[Json]:
    if not _writes_text((entry.get("architecture") or {}).get("output_modalities")):
        return
    pricing, parameters = entry["pricing"], entry.get("supported_parameters")
    price = _price(
        PER_TOKEN,
        input=pricing.get("prompt"),
        output=pricing.get("completion"),
        cache_read=pricing.get("input_cache_read"),
        cache_write=pricing.get("input_cache_write"),
    )
    yield {
        "provider": "openrouter",
        "id": entry["id"],
        "model": model_name(entry["id"]),
        "price": None if float(pricing.get("request") or 0) else price,
        "context": entry.get("context_length") or None,
        "max_tokens": (entry.get("top_provider") or {}).get("max_completion_tokens") or None,
        "tools": "tools" in parameters if parameters else None,
    }


def _requesty(entry: Json) -> Iterator[Json]:
    yield {
        "provider": "requesty",
        "id": entry["id"],
        "model": model_name(entry["id"]),
        "price": _price(
            PER_TOKEN,
            input=entry.get("input_price"),
            output=entry.get("output_price"),
            # A model with no cache has a zero here, which is no discount.
            cache_read=entry.get("cached_price") or None,
            cache_write=entry.get("caching_price") or None,
        ),
        "context": entry.get("context_window") or None,
        "max_tokens": entry.get("max_output_tokens") or None,
        "tools": entry.get("supports_tool_calling"),
    }


def _huggingface(entry: Json) -> Iterator[Json]:
    for host in entry["providers"]:
        pricing = host.get("pricing") or {}
        yield {
            "provider": "huggingface",
            "id": f"{entry['id']}:{host['provider']}",
            "model": model_name(entry["id"]),
            "price": _price(PER_MILLION, input=pricing.get("input"), output=pricing.get("output")),
            "context": host.get("context_length") or None,
            "tools": host.get("supports_tools"),
            "available": host["status"] == "live",
        }


def _models_dev(served: Json) -> Iterator[Json]:
    entry = served["entry"]
    if not _writes_text((entry.get("modalities") or {}).get("output")):
        return
    cost, limit = entry.get("cost") or {}, entry.get("limit") or {}
    cache = {kind: cost.get(kind) or None for kind in ("cache_read", "cache_write")}
    yield {
        "provider": served["served_by"],
        "id": entry["id"],
        "model": model_name(entry["id"]),
        "price": _price(PER_MILLION, input=cost.get("input"), output=cost.get("output"), **cache),
        "context": limit.get("context") or None,
        "max_tokens": limit.get("output") or None,
        "tools": entry.get("tool_call"),
        "available": entry.get("status") != "deprecated",
    }


READERS: dict[Catalogue, Callable[[Json], Iterator[Json]]] = {
    "openrouter": _openrouter,
    "requesty": _requesty,
    "huggingface": _huggingface,
    "models_dev": _models_dev,
}
