"""The guard for local servers, which can drop part of a conversation and still answer 200."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from routeaudit.files import Json
from routeaudit.llm.charge import Charge
from routeaudit.llm.turns import CARRIED, text_of

_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
# A token never spans two words in common tokenizers. The slack is for the others.
_FEWEST_TOKENS_PER_WORD = 0.6
_USUAL_CHARACTERS_PER_TOKEN = 3
# No server cuts a prompt down to fewer tokens, so such a count is a stub's.
_SMALLEST_CONTEXT = 128
_REASONING = ("reasoning", "reasoning_content", "reasoning_details", CARRIED)


def is_local(url: str) -> bool:
    """From the address alone. Whatever isn't plainly public gets the guard."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def shifts_context(url: str) -> bool:
    """Whether a llama-server of this machine, on this port, was started with context shift."""
    port = urlsplit(url).port or 80
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if process.info["name"] == "llama-server" and any(
                socket.status == psutil.CONN_LISTEN and socket.laddr.port == port
                for socket in process.net_connections("tcp")
            ):
                flags = [word for word in process.cmdline() if word.endswith("-context-shift")]
                if flags:
                    return flags[-1] == "--context-shift"
                setting = process.environ().get("LLAMA_ARG_CONTEXT_SHIFT", "")
                return setting.lower() in ("1", "true", "on", "enabled")
    return False


def truncation(
    messages: list[Json], charge: Charge, context: int | None, before: Charge | None
) -> str | None:
    """The sign, if any, that a server dropped tokens.

    `before` is the charge of the last prompt, where these messages continue it.
    """
    read, written = charge.input_tokens, charge.output_tokens
    if context and read + written > context:
        return f"a call took {read + written:,} tokens in a context of {context:,}"
    earlier = before.input_tokens if before else 0
    if before and (read, written) == (earlier, before.output_tokens):
        return None  # A stub or a simple gateway, which gives every reply the same counts.
    visible = [_visible(message) for message in messages]
    words = sum(len(message["content"].split()) for message in visible)
    if read < words * _FEWEST_TOKENS_PER_WORD and (before or read >= _SMALLEST_CONTEXT):
        return f"it read {read:,} tokens of a prompt of {words:,} words"
    has_shrunk = read <= earlier - _droppable(messages)
    if has_shrunk and read < len(str(visible)) / _USUAL_CHARACTERS_PER_TOKEN:
        return f"a conversation grew, yet its prompt went from {earlier:,} tokens to {read:,}"
    return None


def _visible(message: Json) -> Json:
    """Without its reasoning, which a chat template may leave out."""
    text = text_of(message).rpartition("</think>")[2]
    return {name: value for name, value in message.items() if name not in _REASONING} | {
        "content": text
    }


def _droppable(messages: list[Json]) -> int:
    """The most tokens of reasoning that the last prompt may have had, and this one rightly lacks.

    Templates keep the reasoning since the user last spoke, if any.
    """
    roles = [message["role"] for message in messages]
    reply = max((place for place, role in enumerate(roles) if role == "assistant"), default=0)
    if "user" not in roles[reply:]:
        return 0
    start = max((place for place in range(reply) if roles[place] == "user"), default=0)
    return sum(len(str(m).encode()) - len(str(_visible(m)).encode()) for m in messages[start:reply])
