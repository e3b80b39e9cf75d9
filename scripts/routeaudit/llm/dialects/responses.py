"""OpenAI's Responses API. Nothing is stored there, so reasoning travels encrypted."""

from collections.abc import Iterator

from routeaudit.documents import at, objects_at
from routeaudit.files import Json
from routeaudit.llm.turns import CARRIED, assistant_turn, parts_of, text_of, tool_call

# A request with any of these has to go by chat completions.
LACKS = {"seed", "stop", "logit_bias", "logprobs", "frequency_penalty", "presence_penalty"}
WITHOUT_REASONING = ("gpt-3", "gpt-4", "chatgpt", "ft:gpt-3", "ft:gpt-4")


def request(given: Json) -> Json:
    fields: Json = {"store": False} | given
    fields["input"] = [item for message in fields.pop("messages") for item in _items(message)]
    fields["max_output_tokens"] = fields.pop("max_tokens")
    if not fields["model"].startswith(WITHOUT_REASONING):
        fields.setdefault("include", ["reasoning.encrypted_content"])
    if effort := fields.pop("reasoning_effort", None):
        fields["reasoning"] = {"effort": effort} | fields.get("reasoning", {})
    text = {"verbosity": fields.pop("verbosity", None)}
    if form := fields.pop("response_format", None):
        text["format"] = {"type": form["type"]} | form.get("json_schema", {})
    if text := {name: value for name, value in text.items() if value}:
        fields["text"] = text | fields.get("text", {})
    if "tools" in fields:
        tools = (tool["function"] for tool in fields["tools"])
        fields["tools"] = [{"type": "function", "strict": False} | tool for tool in tools]
    if name := at(fields, "tool_choice", "function", "name"):
        fields["tool_choice"] = {"type": "function", "name": name}
    return fields


def _items(message: Json) -> Iterator[Json]:
    if output := at(message, CARRIED, "responses"):
        yield from output
    elif message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": text_of(message)}
        yield {"type": "function_call_output"} | result
    elif message["role"] == "assistant":
        if text := text_of(message):
            yield {"role": "assistant", "content": text}
        for call in message.get("tool_calls", []):
            yield {"type": "function_call", "call_id": call["id"]} | call["function"]
    else:
        yield {"role": message["role"], "content": [*map(_part, parts_of(message))]}


def _part(part: Json) -> Json:
    if picture := part.get("image_url"):
        detail = picture.get("detail", "auto")
        return {"type": "input_image", "image_url": picture["url"], "detail": detail}
    return {"type": "input_text", "text": part["text"]}


def choice(document: object) -> Json | None:
    if at(document, "status") not in ("completed", "incomplete"):
        return None
    output = objects_at(document, "output")
    said = (item for item in output if item.get("type") == "message")
    parts = [part for item in said for part in objects_at(item, "content")]
    calls = [
        tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
        for item in output
        if item.get("type") == "function_call"
    ]
    texts = [part.get("text") or part.get("refusal") for part in parts]
    cut = {"max_output_tokens": "length", "content_filter": "content_filter"}
    reason = cut.get(str(at(document, "incomplete_details", "reason")))
    return {
        "message": assistant_turn(texts, calls, {"responses": output}),
        "finish_reason": reason or ("tool_calls" if calls else "stop"),
    }
