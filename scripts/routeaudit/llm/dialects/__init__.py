"""The APIs that providers speak. Each is translated from and to that of chat completions.

A reply's message may have `carried`: by dialect, what must go back with it in the next request,
such as signed reasoning. Only that dialect reads it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from routeaudit.config.registry import Api
from routeaudit.files import Json
from routeaudit.llm.dialects import chat, messages, responses


@dataclass(frozen=True)
class Dialect:
    path: str
    headers: Callable[[str], dict[str, str]]
    """From the key, which may be blank."""
    request: Callable[[Json], Json]
    choice: Callable[[object], Json | None]
    """From a response's document. None where it holds no reply."""


DIALECTS: dict[Api, Dialect] = {
    "chat": Dialect("chat/completions", chat.headers, chat.request, chat.choice),
    "responses": Dialect("responses", chat.headers, responses.request, responses.choice),
    "messages": Dialect("messages", messages.headers, messages.request, messages.choice),
}
