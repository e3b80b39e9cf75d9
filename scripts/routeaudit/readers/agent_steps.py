"""A mini-swe-agent run (1.x or 2.x) as rows of the step table."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from routeaudit.documents import at
from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.tables.steps import one_run
from routeaudit.usage import Tokens, bill_in, tokens_in

# The exits without a patch that are the model's own doing, each with the limit that it met.
OWN_EXITS = {
    "LimitsExceeded": "limit",
    "TimeExceeded": "wall_limit",
    "ContextWindowExceededError": "context_limit",
    "RepeatedFormatError": None,
    "FormatError": None,
    "ContentPolicyViolationError": None,
}
_ACTION = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)
_EXIT_CODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>\n?")
_TAGS = re.compile(r"<output(?:_head|_tail)?>\n?|</output(?:_head|_tail)?>")


@dataclass(frozen=True)
class Trajectory:
    path: Path
    task: str
    model: str
    passed: bool | None
    """None where no report grades the run."""
    cost: float | None
    calls: int | None
    exit_status: str | None
    messages: list[Json]
    submitted: bool = False
    """Whether it ended by handing in a patch."""
    no_regression: bool | None = None
    """Whether its report has no failure among the tests that passed before. None without one."""

    @property
    def crashed(self) -> bool:
        """Any other exit is an exception's name: the provider or sandbox broke, not the model."""
        return self.exit_status not in (None, "Submitted", *OWN_EXITS)


def steps_of(run: Trajectory, name: str) -> pl.DataFrame:
    """A row per model call, numbered from 1. `name` tells this run from the task's others."""
    try:
        return one_run(
            [_step(*call) for call in _calls(run.messages)],
            task=run.task,
            run=name,
            model=run.model,
            # A report fails a crashed run for its empty patch, which says nothing about the model.
            passed=None if run.crashed and not run.passed else run.passed,
            run_cost=run.cost,
            file=str(run.path),
        )
    except (KeyError, TypeError, AttributeError, ValueError, pl.exceptions.PolarsError):
        problem = "these are not mini-swe-agent's messages"
        raise InputError(run.path, problem, "Move the file out of the folder.") from None


def tokens_of(message: Json) -> Tokens | None:
    """The provider's counts, if the message is a billed reply."""
    return tokens_in(_usage(message))


def cost_of(message: Json) -> float | None:
    """mini-swe-agent's figure, or the provider's where that is $0 or absent."""
    own: float | None = at(message, "extra", "cost")
    return own or bill_in(_usage(message)) or own


def _usage(message: Json) -> Any:
    """Through the Responses API, the message is the response itself."""
    return at(message, "extra", "response", "usage") or at(message, "usage")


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
    extra, tokens, said = reply.get("extra") or {}, tokens_of(reply), _text(reply)
    if "actions" in extra:
        commands = [action["command"] for action in extra["actions"]]
    else:
        # 1.x runs a reply's command only if it has exactly one.
        commands = found if len(found := _ACTION.findall(said)) == 1 else []
    output = "\n".join(map(_text, answers))
    codes = [int(code) for code in _EXIT_CODE.findall(output)]
    cost = cost_of(reply)
    if cost is not None and not 0 <= cost < float("inf"):
        raise ValueError(cost)
    return {
        "cost": cost,
        "output_tokens": tokens.output if tokens else None,
        "message": _ACTION.sub("", said),
        "command": "\n".join(commands),
        "output": _TAGS.sub("", _EXIT_CODE.sub("", output)),
        "exit_code": max(codes, key=abs, default=None),
    }


def _text(message: Json) -> str:
    """Content is a string or a list of parts. The Responses API calls it `output`."""
    content = message.get("content") or message.get("output") or message.get("text") or ""
    return content if isinstance(content, str) else "\n".join(map(_text, content))
