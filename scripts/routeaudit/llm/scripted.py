"""A real OpenAI-compatible server on loopback, whose replies come from a function.

It keeps its own bill, by its own arithmetic, for the ledger to be checked against.
"""

import json
import math
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from routeaudit.config.registry import Price
from routeaudit.files import Json

BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Answer:
    text: str = ""
    command: str | None = None
    """Sent as a call to the tool `bash`."""
    status: int = 200
    """Any other status is an error with `text` as its message, and isn't billed."""
    headers: Mapping[str, str] = field(default_factory=dict)
    reasoning_tokens: int = 0
    mangle: Callable[[Json], Json | str | None] = lambda reply: reply
    """Changes the reply after it is billed. Returning None hangs up."""


Responder = Callable[[Json], Answer]


def say_ok(request: Json) -> Answer:
    return Answer("OK")


class ScriptedServer(ThreadingHTTPServer):
    """Serves within a `with` block. `prices` are by model id, and `key` is the one it accepts."""

    request_queue_size = 128

    def __init__(self, respond: Responder, prices: Mapping[str, Price], key: str = "") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.prices, self.key = respond, prices, key
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Json] = []
        self.charges: list[tuple[Json, float]] = []
        """Each billed request, and its cost."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def bill(self) -> float:
        return math.fsum(cost for _, cost in self.charges)

    def answer(self, request: Json, authorization: str) -> tuple[Answer, Json | str | None]:
        self.requests.append(request)
        if self.key and authorization != f"Bearer {self.key}":
            answer = Answer(f"Incorrect key: {authorization}", status=401)
        elif request["model"] not in self.prices:
            answer = Answer(f"No model {request['model']}", status=404)
        else:
            answer = self.respond(request)
        if answer.status != 200:
            return answer, {"error": {"message": answer.text}}
        message: Json = {"role": "assistant", "content": answer.text}
        if answer.command is not None:
            function = {"name": "bash", "arguments": json.dumps({"command": answer.command})}
            name = f"call_{len(request['messages'])}"
            message["tool_calls"] = [{"id": name, "type": "function", "function": function}]
        reason = "stop" if answer.command is None else "tool_calls"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        usage = self._bill(request, _tokens([message]) + answer.reasoning_tokens)
        return answer, answer.mangle(
            {"model": request["model"], "choices": [choice], "usage": usage}
        )

    def _bill(self, request: Json, output: int) -> Json:
        """All of a conversation up to its latest reply counts as cached."""
        messages, price = request["messages"], self.prices[request["model"]]
        output = min(
            output, request.get("max_tokens") or request.get("max_completion_tokens", output)
        )
        replies = [i for i, message in enumerate(messages) if message["role"] == "assistant"]
        prompt, cached = _tokens(messages), _tokens(messages[: max(replies, default=0)])
        read = price.input if price.cache_read is None else price.cache_read
        cost = ((prompt - cached) * price.input + cached * read + output * price.output) / 1e6
        self.charges.append((request, cost))
        return {
            "prompt_tokens": prompt,
            "completion_tokens": output,
            "total_tokens": prompt + output,
            "prompt_tokens_details": {"cached_tokens": cached},
            "cost": cost,
        }


def _tokens(messages: list[Json]) -> int:
    texts = (json.dumps(message, ensure_ascii=False) for message in messages)
    return sum(len(text.encode(errors="replace")) // BYTES_PER_TOKEN for text in texts)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedServer

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        with suppress(ConnectionError):
            if len(sent := self.rfile.read(size)) < size:
                return
            answer, reply = self.server.answer(json.loads(sent), self.headers["Authorization"])
            if reply is None:
                return
            body = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            self.send_response(answer.status)
            for name, value in {"Content-Length": str(len(body)), **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
