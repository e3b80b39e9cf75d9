"""Chat completions, as OpenAI defined them and most providers speak them."""

from routeaudit.documents import at
from routeaudit.files import Json
from routeaudit.llm.turns import CARRIED, without_carried


def headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def request(fields: Json) -> Json:
    messages = [without_carried(m) | (at(m, CARRIED, "chat") or {}) for m in fields["messages"]]
    if any("reasoning_content" in message for message in messages):
        # DeepSeek wants it on every turn, even one in which it didn't think.
        blank = {"reasoning_content": ""}
        messages = [blank | m if m["role"] == "assistant" else m for m in messages]
    return fields | {"messages": messages}


def choice(document: object) -> Json | None:
    first = at(document, "choices", 0)
    if not isinstance(message := at(first, "message"), dict):
        return None
    if first.get("finish_reason") == "error":
        return None
    # OpenRouter's `reasoning` only repeats its `reasoning_details`.
    names = ["thinking_blocks", *([] if message.get("reasoning_details") else ["reasoning"])]
    carried = {name: message[name] for name in names if message.get(name)}
    if "reasoning_content" in message and not message["reasoning_content"]:
        carried["reasoning_content"] = ""
    return dict(first, message=message | ({CARRIED: {"chat": carried}} if carried else {}))
