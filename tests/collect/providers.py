"""Providers on loopback that answer, refuse and bill as their docs say, by their own arithmetic.

Requests and replies in OpenAI's and Anthropic's own APIs are checked against their SDKs' types.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import get_type_hints

from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.responses import ResponseOutputItem
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from collect.live_study import KEY

COMMAND = {"command": "ls"}


class Refusal(Exception):
    pass


def require(holds, message, status=400):
    if not holds:
        raise Refusal(status, message)


def size(value):
    return len(json.dumps(value)) // 4


def conform(request, params):
    require(request.keys() <= get_type_hints(params).keys(), f"Extra inputs among {[*request]}")

    def exhaust(value):  # Lists in these types are checked only as they are read.
        if isinstance(value, dict | list | Iterator):
            for item in value.values() if isinstance(value, dict) else value:
                exhaust(item)

    exhaust((adapter := TypeAdapter(params)).validate_python(request))
    return adapter


class Provider:
    path, key_header, key_format = "/v1/chat/completions", "Authorization", "Bearer {}"

    def __init__(self):
        self.bill, self.requests, self.headers = 0.0, [], {}

    def chat_reply(self, usage, **message):
        function = {"name": "bash", "arguments": json.dumps(COMMAND)}
        call = {"id": f"c{len(self.requests)}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]} | message
        return {"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": usage}

    def turns(self, request):
        known = {"role", "content", "tool_calls", "tool_call_id", "cache_control", *self.echoes}
        require(all(m.keys() <= known for m in request["messages"]), "unknown field in a message")
        return [message for message in request["messages"] if message["role"] == "assistant"]

    echoes = ()


class Claude(Provider):
    """$3 and $15. A marked prefix is written at 1.25 times, and read at a tenth."""

    def __init__(self):
        super().__init__()
        self.cache, self.uncached_bill = set(), 0.0

    def read(self, blocks):
        marks = [n + 1 for n, block in enumerate(blocks) if "cache_control" in block]
        require(len(marks) <= 4, "A maximum of 4 blocks with cache_control may be provided")
        plain = [json.dumps({k: v for k, v in b.items() if k != "cache_control"}) for b in blocks]

        def tokens(end):
            return sum(len(block) // 4 for block in plain[:end])

        marks = [mark for mark in marks if tokens(mark) >= 1024]
        seen = (n for m in marks for n in range(m - 20, m + 1) if tuple(plain[:n]) in self.cache)
        read = tokens(max(seen, default=0))
        written = tokens(max(marks, default=0)) - read
        self.cache |= {tuple(plain[:mark]) for mark in marks}
        fresh = tokens(None) - read - written
        cost = (3 * fresh + 0.3 * read + 3.75 * written + 15 * 50) / 1e6
        self.bill += cost
        self.uncached_bill += (3 * tokens(None) + 15 * 50) / 1e6
        return fresh, read, written, cost


class Anthropic(Claude):
    path, key_header, key_format = "/v1/messages", "x-api-key", "{}"

    def answer(self, request):
        conform(request, MessageCreateParamsNonStreaming)
        roles = [message["role"] for message in request["messages"]]
        require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles alternate")
        for message in request["messages"][1::2]:
            require(message["content"][0].get("signature") == "signed", "Expected `thinking`")
        blocks = [
            *request.get("system", []),
            *(b for m in request["messages"] for b in m["content"]),
        ]
        require(all(b.get("text") != "" for b in blocks), "text content blocks must be non-empty")
        fresh, read, written, _ = self.read(blocks)
        content = [
            {"type": "thinking", "thinking": "Hm.", "signature": "signed"},
            {"type": "text", "text": ""},
            {"type": "tool_use", "id": f"t{len(self.requests)}", "name": "bash", "input": COMMAND},
        ]
        usage = {"input_tokens": fresh, "output_tokens": 50, "cache_read_input_tokens": read}
        reply = {"id": "m", "type": "message", "role": "assistant", "model": request["model"]}
        reply |= {"content": content, "stop_reason": "tool_use"}
        reply["usage"] = usage | {"cache_creation_input_tokens": written}
        Message.model_validate(reply)
        return reply


class OpenRouter(Claude):
    echoes, field = ("reasoning_details",), "reasoning_details"

    def answer(self, request):
        thought = [{"type": "thinking", "signature": "signed"}]
        require(all(t.get(self.field) == thought for t in self.turns(request)), "no reasoning")
        blocks = []
        for message in request["messages"]:
            parts = message["content"]
            parts = parts if isinstance(parts, list) else [{"type": "text", "text": parts}]
            blocks += [message] if message["role"] == "tool" else parts
        fresh, read, written, cost = self.read(blocks)
        usage = {"prompt_tokens": fresh + read + written, "completion_tokens": 50}
        return self.chat_reply(usage | self.details(read, written, cost), **{self.field: thought})

    def details(self, read, written, cost):
        details = {"cached_tokens": read, "cache_write_tokens": written}
        return {"prompt_tokens_details": details, "cost": cost}


class LiteLLM(OpenRouter):
    echoes, field = ("thinking_blocks",), "thinking_blocks"

    def details(self, read, written, cost):
        self.bill += cost / 10  # The proxy's margin shows only in its header.
        self.headers = {"x-litellm-response-cost": repr(1.1 * cost)}
        return {"prompt_tokens_details": {"cached_tokens": read, "cache_creation_tokens": written}}


class OpenAI(Provider):
    """$2.50 and $15. Past 272,000 tokens, $5 and $22.50. It caches unasked, at a tenth."""

    path = "/v1/responses"

    def answer(self, request):
        conform(request, ResponseCreateParamsNonStreaming)
        items = request["input"]
        for before, item in pairwise(items):
            if item.get("type") == "function_call":
                require(before.get("encrypted_content") == "sealed", "no reasoning item")
        thought = {"type": "reasoning", "id": "r", "summary": []}
        if "reasoning.encrypted_content" in request.get("include", []):
            thought["encrypted_content"] = "sealed"
        call = {"type": "function_call", "call_id": "c", "name": "bash"}
        output = [thought, call | {"arguments": json.dumps(COMMAND)}]
        TypeAdapter(list[ResponseOutputItem]).validate_python(output)
        prompt, cached = size(items), size(items[:-3]) * (len(items) > 3)
        rates = (5, 22.5) if prompt > 272_000 else (2.5, 15)
        self.bill += ((prompt - 0.9 * cached) * rates[0] + 50 * rates[1]) / 1e6
        usage = {"input_tokens": prompt, "output_tokens": 50, "total_tokens": prompt + 50}
        usage["input_tokens_details"] = {"cached_tokens": cached}
        return {"status": "completed", "output": output, "usage": usage}


class DeepSeek(Provider):
    echoes, field, thought = ("reasoning_content",), "reasoning_content", ""

    def answer(self, request):
        sent_back = (turn.get(self.field) == self.thought for turn in self.turns(request))
        require(all(sent_back), f"The `{self.field}` in the thinking mode must be passed back")
        prompt = size(request["messages"])
        self.bill += (3 * prompt + 15 * 50) / 1e6
        usage = {"prompt_tokens": prompt, "completion_tokens": 50}
        return self.chat_reply(usage, **{self.field: self.thought})


class VLLM(DeepSeek):
    echoes, field, thought = ("reasoning",), "reasoning", "Let me look."


class XAI(Provider):
    """Its limit leaves out reasoning, and a tick is a ten-billionth of a dollar."""

    reasoning = 20_000

    def answer(self, request):
        prompt = size(request["messages"])
        ticks = (3 * prompt + 15 * (50 + self.reasoning)) * 10_000
        self.bill += ticks / 1e10
        usage = {"prompt_tokens": prompt, "completion_tokens": 50, "cost_in_usd_ticks": ticks}
        return self.chat_reply(usage | {"total_tokens": prompt + 50 + self.reasoning})


@contextmanager
def serving(provider):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            provider.requests.append(request)
            try:
                require(self.path == provider.path, "no such path", 404)
                key = self.headers[provider.key_header]
                require(key == provider.key_format.format(KEY), "bad key", 401)
                status, reply = 200, provider.answer(request)
            except Refusal as refusal:
                status, reply = refusal.args[0], {"error": {"message": refusal.args[1]}}
            except ValueError as error:
                status, reply = 400, {"error": {"message": str(error)}}
            self.send_response(status)
            for name, value in provider.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
