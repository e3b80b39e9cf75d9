"""The result files of Harbor, and of the Terminal-Bench harness before it, as trials."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from routeaudit.documents import at
from routeaudit.errors import InputError
from routeaudit.files import Json, read_json
from routeaudit.readers.checked import Count, Dollars, Foreign, checked
from routeaudit.readers.formats import run_metadata_of


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One attempt of one agent at one task."""

    path: Path
    id: str | None
    name: str
    task: str
    dataset: str | None
    agent: str
    model: str | None
    effort: str | None
    rewards: dict[str, float]
    exceptions: list[str]
    tokens: dict[str, int]
    """Under the outcome table's names."""
    started: float
    seconds: float | None
    cost: float | None = None
    text: str | None = None
    checksum: str | None = None
    regrades: str | None = None
    """The id of the trial whose run this one grades again."""
    is_verified: bool = True
    logs: tuple[Path, ...] = ()
    """The agent's folder for each part of the task, in order."""


class _Usage(Foreign):
    n_input_tokens: Count | None = None
    n_cache_tokens: Count | None = None
    n_output_tokens: Count | None = None
    cost_usd: Dollars | None = None


class _Span(Foreign):
    started_at: datetime | None = None
    finished_at: datetime | None = None


class _Exception(Foreign):
    exception_type: str


class _Verdict(Foreign):
    rewards: dict[str, float] | None = None


class _Part(Foreign):
    step_name: str = ""
    agent_result: _Usage | None = None
    agent_execution: _Span | None = None
    exception_info: _Exception | None = None


class _Model(Foreign):
    name: str
    provider: str | None = None


class _AgentInfo(Foreign):
    name: str
    model_info: _Model | None = None


class _HarborTrial(_Part):
    id: str | None = None
    trial_name: str
    task_name: str
    task_checksum: str | None = None
    source: str | None = None
    config: Json = {}
    agent_info: _AgentInfo
    verifier_result: _Verdict | None = None
    started_at: datetime | None = None
    step_results: list[_Part] | None = None


class _BenchTrial(Foreign):
    id: str | None = None
    trial_name: str
    task_id: str
    instruction: str | None = None
    is_resolved: bool | None = None
    failure_mode: str = "unset"
    total_input_tokens: Count | None = None
    total_output_tokens: Count | None = None
    agent_started_at: datetime | None = None
    agent_ended_at: datetime | None = None


class _BenchRun(Foreign):
    agent_name: str = ""
    model_name: str | None = None
    dataset_name: str | None = None
    agent_kwargs: Json | None = None


def trials_in(path: Path) -> list[Trial]:
    """A trial's own file has one. A job's may list them all again, or none."""
    document = read_json(path)
    if at(document, "trial_name") is not None:
        return [_trial(document, path, path)]
    listed = at(document, "trial_results") or at(document, "results") or []
    if not isinstance(listed, list):
        raise InputError(path, "this is not the result of a job", "Move it out of the folder.")
    return [_trial(one, path, f"{path}, trial {n}") for n, one in enumerate(listed, 1)]


def _trial(document: object, path: Path, where: Path | str) -> Trial:
    if isinstance(at(document, "task_id"), str) and not at(document, "agent_info"):
        return _of_bench(checked(_BenchTrial, document, where, "a Terminal-Bench trial"), path)
    folder = path.parent if where == path else path.parent / str(at(document, "trial_name"))
    return _of_harbor(checked(_HarborTrial, document, where, "a Harbor trial"), path, folder)


def _of_harbor(trial: _HarborTrial, path: Path, folder: Path) -> Trial:
    # A task of several steps has a result for each, and its one reward at the top.
    parts, config = trial.step_results or [], trial.config
    used = (
        [trial.agent_result] if trial.agent_result else [p.agent_result or _Usage() for p in parts]
    )
    bills = [one.cost_usd for one in used if one.cost_usd or one.n_input_tokens]
    spans = [part.agent_execution for part in parts or [trial] if part.agent_execution]
    seconds = [_seconds(span.started_at, span.finished_at) for span in spans]
    info = trial.agent_info.model_info
    model = "/".join(filter(None, [info.provider, info.name])) if info else None
    return Trial(
        path=path,
        id=trial.id,
        name=trial.trial_name,
        task=trial.task_name,
        dataset=trial.source,
        agent=trial.agent_info.name,
        model=_word(config, "agent", "model_name") or model,
        effort=_word(config, "agent", "kwargs", "reasoning_effort"),
        rewards=(trial.verifier_result or _Verdict()).rewards or {},
        exceptions=[p.exception_info.exception_type for p in [trial, *parts] if p.exception_info],
        tokens={
            "input_tokens": sum(one.n_input_tokens or 0 for one in used),
            "output_tokens": sum(one.n_output_tokens or 0 for one in used),
            "cached_tokens": sum(one.n_cache_tokens or 0 for one in used),
        },
        started=trial.started_at.timestamp() if trial.started_at else 0,
        seconds=sum(filter(None, seconds)) or None,
        cost=sum(filter(None, bills)) if bills and all(bills) else None,
        checksum=trial.task_checksum,
        regrades=_word(config, "source_trial", "trial_id"),
        is_verified=not at(config, "verifier", "disable"),
        logs=tuple(folder / "steps" / p.step_name / "agent" for p in parts) or (folder / "agent",),
    )


def _of_bench(trial: _BenchTrial, path: Path) -> Trial:
    """Only the run's `run_metadata.json` names the agent and the model."""
    run = _BenchRun()
    for about in run_metadata_of(path):
        run = checked(_BenchRun, read_json(about), about, "a Terminal-Bench run")
    return Trial(
        path=path,
        id=trial.id,
        name=trial.trial_name,
        task=trial.task_id,
        dataset=run.dataset_name,
        agent=run.agent_name,
        model=run.model_name,
        effort=_word(run.agent_kwargs, "reasoning_effort"),
        rewards={} if trial.is_resolved is None else {"reward": float(trial.is_resolved)},
        exceptions=[] if trial.failure_mode in ("unset", "none") else [trial.failure_mode],
        tokens={
            "input_tokens": trial.total_input_tokens or 0,
            "output_tokens": trial.total_output_tokens or 0,
        },
        started=trial.agent_started_at.timestamp() if trial.agent_started_at else 0,
        seconds=_seconds(trial.agent_started_at, trial.agent_ended_at),
        text=trial.instruction,
    )


def _word(settings: Json | None, *path: str) -> str | None:
    return str(value) if (value := at(settings, *path)) else None


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    return max(end.timestamp() - start.timestamp(), 0) if start and end else None
