"""Reading the body of a response, which may be of any shape, or broken."""

import json
import re
from typing import Any

from routeaudit.files import Json


def status_of(status: int, body: str) -> int:
    """A gateway that has sent 200 to keep the line open puts a later refusal's code in the body."""
    document = parsed(body)
    code = str(at(document, "error", "code"))
    if at(document, "status") == "failed":  # The Responses API, whose codes are words.
        code = "429" if "rate_limit" in code else "502" if "server" in code else "400"
    bare = not (at(document, "choices") or at(document, "usage"))
    return int(code) if status < 300 and bare and re.fullmatch(r"[45]\d\d", code) else status


def error_message(body: str) -> str:
    """What a provider said was wrong, on one short line."""
    said = at(parsed(body), "error", "message") or body
    return " ".join(str(said).split())[:300].rstrip(".")


def parsed(body: str) -> Any:
    try:
        return json.loads(body, parse_constant=lambda name: None)
    except ValueError:
        return None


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
