"""Anthropic's Messages API, which unlike its chat completions has caching and reasoning effort."""

import json
import re
from itertools import groupby

from routeaudit.documents import at, objects_at, parsed
from routeaudit.files import Json
from routeaudit.llm.turns import CACHE_MARK, CARRIED, assistant_turn, parts_of, text_of, tool_call

# Anthropic's own chat completions ignore these too.
_IGNORED = (
    "seed user store logit_bias logprobs top_logprobs frequency_penalty presence_penalty "
    "parallel_tool_calls"
).split()
# Up to 4.5, a model thinks within a budget, which is here a share of the reply. Later ones adapt.
_BUDGETED = re.compile(r"claude-3|claude-[a-z]+-4([-.][0-5])?(-\d{8}|-latest)?$")
_THINKING_SHARES = {"minimal": 0.1, "low": 0.2, "medium": 0.5}
_MOST_THINKING, _LEAST_BUDGET = 0.8, 1024
_FINISH_REASONS = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


def headers(key: str) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def request(given: Json) -> Json:
    fields = {name: value for name, value in given.items() if name not in _IGNORED}
    instructs = ("system", "developer")
    if system := [b for m in given["messages"] if m["role"] in instructs for b in _blocks(m)]:
        fields["system"] = system
    turns = (message for message in given["messages"] if message["role"] not in instructs)
    fields["messages"] = [
        {"role": role, "content": [block for message in same for block in _blocks(message)]}
        for role, same in groupby(turns, lambda m: m["role"].replace("tool", "user"))
    ]
    if "tools" in fields:
        fields["tools"] = [_tool(tool["function"]) for tool in fields["tools"]]
    if isinstance(wish := fields.get("tool_choice"), str):
        fields["tool_choice"] = {"type": wish.replace("required", "any")}
    elif name := at(wish, "function", "name"):
        fields["tool_choice"] = {"type": "tool", "name": name}
    if stop := fields.pop("stop", None):
        fields["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    output = {}
    if schema := at(fields.pop("response_format", None), "json_schema", "schema"):
        output["format"] = {"type": "json_schema", "schema": schema}
    if (effort := fields.pop("reasoning_effort", "none")) != "none":
        if _BUDGETED.search(fields["model"]):
            budget = int(fields["max_tokens"] * _THINKING_SHARES.get(effort, _MOST_THINKING))
            thinking = {"type": "enabled", "budget_tokens": max(budget, _LEAST_BUDGET)}
        else:
            thinking, output["effort"] = {"type": "adaptive"}, effort.replace("minimal", "low")
        fields.setdefault("thinking", thinking)
    if output:
        fields["output_config"] = output | fields.get("output_config", {})
    return fields


def _tool(function: Json) -> Json:
    about = {name: function[name] for name in ("name", "description") if name in function}
    return about | {"input_schema": function["parameters"]}


def _blocks(message: Json) -> list[Json]:
    if blocks := at(message, CARRIED, "messages"):
        return list(blocks)
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "content": text_of(message)}
        return [{"type": "tool_result"} | result | _mark_of(message)]
    calls = [
        {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
        | {"input": parsed(call["function"]["arguments"]) or {}}
        for call in message.get("tool_calls", [])
    ]
    return [*map(_part, parts_of(message)), *calls]


def _part(part: Json) -> Json:
    if not (url := at(part, "image_url", "url")):
        return part
    source = {"type": "url", "url": url}
    if inline := re.fullmatch(r"data:(.+?);base64,(.*)", url, re.DOTALL):
        source = {"type": "base64", "media_type": inline[1], "data": inline[2]}
    return {"type": "image", "source": source} | _mark_of(part)


def _mark_of(item: Json) -> Json:
    return {CACHE_MARK: item[CACHE_MARK]} if CACHE_MARK in item else {}


def choice(document: object) -> Json | None:
    if not isinstance(at(document, "content"), list):
        return None
    # It may write an empty block of text, and refuses to read one.
    blocks = [block for block in objects_at(document, "content") if block.get("text") != ""]
    calls = [
        tool_call(block.get("id"), block.get("name"), json.dumps(block.get("input")))
        for block in blocks
        if block.get("type") == "tool_use"
    ]
    texts = [block.get("text") for block in blocks]
    return {
        "message": assistant_turn(texts, calls, {"messages": blocks}),
        "finish_reason": _FINISH_REASONS.get(str(at(document, "stop_reason")), "stop"),
    }
