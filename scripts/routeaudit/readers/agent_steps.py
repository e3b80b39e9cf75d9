"""A mini-swe-agent run (1.x or 2.x) as rows of the step table."""

import re
from typing import Any

import polars as pl

from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.readers.mini_swe_agent import Trajectory, usage
from routeaudit.tables.steps import SCHEMA, conform

_ACTION = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)
_EXIT_CODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>\n?")
_TAGS = re.compile(r"<output(?:_head|_tail)?>\n?|</output(?:_head|_tail)?>")


def steps_of(run: Trajectory, name: str) -> pl.DataFrame:
    """A row per model call, numbered from 1. `name` tells this run from the task's others."""
    try:
        rows = [_step(*call) for call in _calls(run.messages)]
        steps = pl.DataFrame(rows, {column: SCHEMA[column] for column in _step({}, [])})
    except (KeyError, TypeError, AttributeError, ValueError, pl.exceptions.PolarsError):
        problem = "these are not mini-swe-agent's messages"
        raise InputError(run.path, problem, "Move the file out of the folder.") from None
    about = {
        "task": run.task,
        "run": name,
        "model": run.model,
        # A report fails a crashed run for its empty patch, which says nothing about the model.
        "passed": None if run.crashed and not run.passed else run.passed,
        "run_cost": run.cost,
        "file": str(run.path),
    }
    constants = {column: pl.lit(value) for column, value in about.items()}
    return conform(steps.with_row_index("step", 1).with_columns(**constants))


def _calls(messages: list[Json]) -> list[tuple[Json, list[Json]]]:
    """Each reply of the model, with the messages that answer it."""
    calls: list[tuple[Json, list[Json]]] = []
    for message in messages:
        extra = message.get("extra") or {}
        if extra.get("interrupt_type") == "FormatError":
            # 2.x bills a malformed reply, and keeps only the complaint about it.
            calls.append(({"extra": extra}, [message]))
        elif message.get("role") == "assistant" or "actions" in extra:
            calls.append((message, []))
        elif calls and message.get("role") != "exit":
            calls[-1][1].append(message)
    return calls


def _step(reply: Json, answers: list[Json]) -> dict[str, Any]:
    extra, bill, said = reply.get("extra") or {}, usage(reply), _text(reply)
    if "actions" in extra:
        commands = [action["command"] for action in extra["actions"]]
    else:
        # 1.x runs a reply's command only if it has exactly one.
        commands = found if len(found := _ACTION.findall(said)) == 1 else []
    output = "\n".join(map(_text, answers))
    codes = [int(code) for code in _EXIT_CODE.findall(output)]
    cost = extra.get("cost", bill.get("cost"))
    if cost is not None and not 0 <= cost < float("inf"):
        raise ValueError(cost)
    return {
        "cost": cost,
        "output_tokens": bill.get("completion_tokens", bill.get("output_tokens")),
        "message": _encodable(_ACTION.sub("", said)),
        "command": _encodable("\n".join(commands)),
        "output": _encodable(_TAGS.sub("", _EXIT_CODE.sub("", output))),
        "exit_code": max(codes, key=abs, default=None),
    }


def _text(message: Json) -> str:
    """Content is a string or a list of parts. The Responses API calls it `output`."""
    content = message.get("content") or message.get("output") or message.get("text") or ""
    return content if isinstance(content, str) else "\n".join(map(_text, content))


def _encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, and a table can't."""
    return text.encode(errors="replace").decode()
