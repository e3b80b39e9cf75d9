"""Reading the body of a response, which may be of any shape, or broken."""

import re

from routeaudit.documents import at, parsed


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
