"""The messages of a conversation, in the shape of chat completions."""

from routeaudit.documents import at
from routeaudit.files import Json

CARRIED = "carried"
CACHE_MARK = "cache_control"


def parts_of(message: Json) -> list[Json]:
    content = message.get("content")
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content and isinstance(content, str) else []


def text_of(message: Json) -> str:
    return "".join(str(at(part, "text") or "") for part in parts_of(message))


def without_carried(message: Json) -> Json:
    return {name: value for name, value in message.items() if name != CARRIED}


def assistant_turn(texts: list[object], calls: list[Json], carried: Json) -> Json:
    content = "".join(text for text in texts if isinstance(text, str))
    turn: Json = {"role": "assistant", "content": content, CARRIED: carried}
    return turn | ({"tool_calls": calls} if calls else {})


def tool_call(call_id: object, name: object, arguments: object) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def with_cache_marks(messages: list[Json], goes_on: bool) -> list[Json]:
    """Writing to Claude's cache costs a quarter more, so only what will be read again is marked.

    That is the system prompt and, in a conversation that `goes_on`, its end. The last prompt's end
    is marked too, since the provider looks back only 20 blocks for it.
    """
    roles = [message["role"] for message in messages]
    marked = {0} if roles[:1] == ["system"] else set()
    if goes_on:
        replies = [place for place, role in enumerate(roles) if role == "assistant"]
        marked |= {len(messages) - 1, *(place - 1 for place in replies[-1:])}
    return [_marked(m) if place in marked else m for place, m in enumerate(messages)]


def _marked(message: Json) -> Json:
    mark = {CACHE_MARK: {"type": "ephemeral"}}
    if message["role"] == "tool":  # A mark inside a tool's result is refused.
        return message | mark
    parts = parts_of(message)
    return message | {"content": [*parts[:-1], parts[-1] | mark]} if parts else message
