"""Looking into JSON that came from elsewhere, and so may be of any shape, or broken."""

import json
from typing import Any

from routeaudit.files import Json


def parsed(body: str) -> Any:
    try:
        return json.loads(body, parse_constant=lambda name: None)
    except ValueError:
        return None


def encodable(text: str) -> str:
    """JSON can hold half of a character, where a reply was cut short, and a table can't."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def objects_at(value: Any, *steps: str | int) -> list[Json]:
    items = at(value, *steps)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def at(value: Any, *steps: str | int) -> Any:
    """What lies at this path in JSON of any shape, or None."""
    try:
        for step in steps:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
