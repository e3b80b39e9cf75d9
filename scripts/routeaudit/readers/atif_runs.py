"""An agent's run in ATIF, Harbor's format for trajectories. One run may span several files."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from routeaudit.documents import at, encodable, objects_at, parsed
from routeaudit.errors import InputError
from routeaudit.files import Json, read_json
from routeaudit.readers.checked import Count, Dollars, Foreign, checked

# ATIF has no field for it. This is how Claude Code, Codex and mini-swe-agent print it.
_EXIT_CODE = re.compile(
    r'^(?:\[exit_code\] |Exit code:? |Process exited with code |<returncode>| *"returncode": )'
    r"(-?\d{1,9})",
    re.MULTILINE,
)
_TERMINUS_TASK = re.compile(r"\nTask Description:\n(.*)\n\nCurrent terminal state:", re.DOTALL)
_CACHE_WRITES = ("cache_creation_input_tokens", "cache_write_input_tokens")


def _without_media(content: Any) -> Any:
    if isinstance(content, list):
        return "\n".join(str(text) for part in content if (text := at(part, "text")))
    return content or ""


_Text = Annotated[str, BeforeValidator(_without_media)]


class _ToolCall(Foreign):
    function_name: str
    arguments: Json = {}


class _Subagent(Foreign):
    trajectory_path: str | None = None


class _Result(Foreign):
    content: _Text = ""
    subagent_trajectory_ref: list[_Subagent] | None = None


class _Observation(Foreign):
    results: list[_Result] = []


class _Metrics(Foreign):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    cached_tokens: Count | None = None
    cost_usd: Dollars | None = None
    extra: Json | None = None


class _Step(Foreign):
    source: Literal["system", "user", "agent"]
    timestamp: str | None = None
    model_name: str | None = None
    message: _Text = ""
    reasoning_content: _Text = ""
    tool_calls: list[_ToolCall] | None = None
    observation: _Observation | None = None
    metrics: _Metrics | None = None
    is_copied_context: bool | None = None
    llm_call_count: Count | None = None
    extra: Json | None = None

    @property
    def results(self) -> list[_Result]:
        return self.observation.results if self.observation else []


class _Agent(Foreign):
    name: str
    model_name: str | None = None


class _Totals(Foreign):
    total_prompt_tokens: Count | None = None
    total_completion_tokens: Count | None = None
    total_cached_tokens: Count | None = None
    total_cost_usd: Dollars | None = None


class _File(Foreign):
    agent: _Agent
    steps: list[_Step]
    final_metrics: _Totals | None = None
    continued_trajectory_ref: str | None = None


@dataclass(frozen=True)
class Run:
    parts: list[_File]
    """The first file, then its continuations."""

    @property
    def calls(self) -> list[_Step]:
        steps = (step for part in self.parts for step in part.steps if step.source == "agent")
        return [step for step in steps if not step.is_copied_context and step.llm_call_count != 0]

    @property
    def model(self) -> str | None:
        names = [self.parts[0].agent.model_name, *(call.model_name for call in self.calls)]
        return next(filter(None, names), None)

    @property
    def task_text(self) -> str | None:
        """The last thing said before the first reply: some agents hear of their setup first."""
        own = (step for step in self.parts[0].steps if not at(step.extra, "is_sidechain"))
        opening = takewhile(lambda step: step.source != "agent", own)
        if not (said := [step.message for step in opening if step.source == "user"]):
            return None
        wrapped = _TERMINUS_TASK.search(said[-1])
        return encodable(wrapped[1] if wrapped else said[-1]).strip() or None

    @property
    def stated_cost(self) -> float | None:
        return self.if_whole(self._totals.total_cost_usd)

    @property
    def cost(self) -> float | None:
        """None where a call that used tokens has no bill, and there is no total."""
        bills = self._bills
        return self.stated_cost or (sum(bills) if bills and all(bills) else None)

    def if_whole(self, total: float | None) -> float | None:
        """None for a total that counts as $0 a call that used tokens."""
        bills = self._bills
        return total if total and (all(bills) or total > sum(bills) + 1e-9) else None

    @property
    def _bills(self) -> list[float]:
        return [m.cost_usd or 0 for m in self._metrics if m.prompt_tokens or m.completion_tokens]

    @property
    def tokens(self) -> dict[str, int]:
        """Under the outcome table's names."""
        totals, metrics = self._totals, self._metrics
        writes = (at(m.extra, name) for m in metrics for name in _CACHE_WRITES)
        return {
            "input_tokens": totals.total_prompt_tokens
            or sum(m.prompt_tokens or 0 for m in metrics),
            "output_tokens": totals.total_completion_tokens
            or sum(m.completion_tokens or 0 for m in metrics),
            "cached_tokens": totals.total_cached_tokens
            or sum(m.cached_tokens or 0 for m in metrics),
            "written_tokens": sum(n for n in writes if isinstance(n, int)),
        }

    def row(self, call: _Step) -> dict[str, Any]:
        """One of its calls, under the step table's names."""
        metrics, output = call.metrics or _Metrics(), "\n".join(r.content for r in call.results)
        # For this agent Harbor shares the final total over the steps, so each knows the future.
        is_shared_out = self.parts[0].agent.name == "mini-swe-agent"
        return {
            "cost": None if is_shared_out else metrics.cost_usd,
            "output_tokens": metrics.completion_tokens,
            "message": f"{call.reasoning_content}\n{call.message}".strip(),
            "command": "\n".join(command.strip() for command in _commands(call)),
            "output": output,
            "exit_code": max(map(int, _EXIT_CODE.findall(output)), key=abs, default=None),
        }

    @property
    def _totals(self) -> _Totals:
        """A continuation's include those of the files before it, and of any subagents."""
        return self.parts[-1].final_metrics or _Totals()

    @property
    def _metrics(self) -> list[_Metrics]:
        return [call.metrics for call in self.calls if call.metrics]


def read_run(first: Path, files: Collection[Path]) -> Run:
    """`files` are those that it may continue in."""
    path, parts = first, {first: _read(first)}
    while reference := parts[path].continued_trajectory_ref:
        following = _resolved(path, reference, files)
        if not following or following in parts:
            problem = f"this run continues in {reference}, which is not a later file here"
            raise InputError(path, problem, "Put that file beside it, or remove the run.")
        path, parts[following] = following, _read(following)
    return Run([*parts.values()])


def first_files(files: list[Path]) -> list[Path]:
    """Those that neither continue another, nor are a subagent's."""
    known, later = set(files), set()
    for path in files:
        part = _read(path)
        results = (result for step in part.steps for result in step.results)
        names = [one.trajectory_path for r in results for one in r.subagent_trajectory_ref or []]
        names.append(part.continued_trajectory_ref)
        later |= {_resolved(path, name, known) for name in names if name} - {path}
    return [path for path in files if path not in later]


def _read(path: Path) -> _File:
    return checked(_File, read_json(path), path, "an ATIF trajectory")


def _resolved(path: Path, reference: str, files: Collection[Path]) -> Path | None:
    """Runs that were gathered into one folder have a prefix that their references lack."""
    prefix, name = path.name.rpartition("trajectory")[0], Path(reference).name
    candidates = (path.parent / one for one in (prefix + name, reference, name))
    return next((file for file in candidates if file in files), None)


def _commands(call: _Step) -> list[str]:
    if call.tool_calls:
        return [*map(_command, call.tool_calls)]
    # With `raw_content`, Terminus keeps its commands inside the reply.
    return [str(one.get("keystrokes", "")) for one in objects_at(parsed(call.message), "commands")]


def _command(call: _ToolCall) -> str:
    """What a shell was given, without the remarks beside it. Any other tool's call, whole."""
    given = call.arguments
    typed = given.get("command") or given.get("cmd") or given.get("keystrokes")
    if not typed or "path" in given:  # An editor's `command` is a verb, such as `create`.
        return f"{call.function_name}({json.dumps(given, ensure_ascii=False)})"
    return " ".join(map(str, typed)) if isinstance(typed, list) else str(typed)
