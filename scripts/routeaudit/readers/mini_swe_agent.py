"""Folders of mini-swe-agent runs (1.x and 2.x), with the grades from their SWE-bench reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import Json, read_json
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.tables.outcomes import SCHEMA
from routeaudit.words import count

SUFFIX = ".traj.json"
_SUMMARY_GRADES = {"empty_patch_ids": False, "unresolved_ids": False, "resolved_ids": True}
_LIMITS = {"LimitsExceeded": "limit", "TimeExceeded": "wall_limit"}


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
        return self.exit_status not in (None, "Submitted", "ContextWindowExceededError", *_LIMITS)


def read_runs(folder: Path, model: str | None = None) -> Iterator[Trajectory]:
    """One run at a time, so that memory doesn't grow with the folder."""
    paths = sorted(folder.rglob(f"*{SUFFIX}"))
    if not paths:
        problem = f"there is no *{SUFFIX} file in this folder"
        raise InputError(folder, problem, "Name a table, or mini-swe-agent's output folder.")
    grades = _Grades(folder, paths)
    for path in paths:
        document = read_json(path)
        try:
            info, task = document["info"], _task_of(path)
            stats = info.get("model_stats") or {}
            name = model or info.get("config", {}).get("model", {}).get("model_name")
            cost, calls = stats.get("instance_cost"), stats.get("api_calls")
            if cost is not None and not 0 <= cost < float("inf"):
                raise InputError(path, f"instance_cost is {cost}", "Correct it, or remove the run.")
            # Through Portkey, the same model is written `@provider/model`.
            name = (name or folder.resolve().name).removeprefix("@")
            status = info.get("exit_status")
            submitted = status == "Submitted" and bool(str(info.get("submission") or "").strip())
            passed, intact = grades.of(path)
            intact = False if grades.lists_tests and not submitted else intact
            yield Trajectory(
                path,
                task,
                name,
                passed,
                cost,
                calls,
                status,
                document["messages"],
                submitted,
                intact,
            )
        except (KeyError, TypeError, AttributeError):
            problem = "this is not a mini-swe-agent trajectory"
            raise InputError(path, problem, "Move it out of the folder.") from None


def _task_of(trajectory: Path) -> str:
    return trajectory.name.removesuffix(SUFFIX)


class _Grade(NamedTuple):
    passed: bool | None
    no_regression: bool | None = None


class _Grades:
    """Matches reports to runs. Where several models share a folder, nearness decides."""

    def __init__(self, folder: Path, trajectories: list[Path]) -> None:
        self._reports: dict[str, list[tuple[Path, _Grade]]] = {}
        self._runs: dict[str, list[Path]] = {}
        for path in trajectories:
            self._runs.setdefault(_task_of(path), []).append(path)
        for path in sorted(folder.rglob("*.json")):
            if not path.name.endswith(SUFFIX):
                for task, grade in _grades_in(path).items():
                    self._reports.setdefault(task, []).append((path, grade))
        found = (grade for reports in self._reports.values() for _, grade in reports)
        self.lists_tests = any(grade.no_regression is not None for grade in found)

    def of(self, run: Path) -> _Grade:
        task = _task_of(run)
        own, intact = {}, None
        for report, grade in self._reports.get(task, []):
            nearness = {other: _shared_depth(report, other) for other in self._runs[task]}
            nearest = [
                other for other, depth in nearness.items() if depth == max(nearness.values())
            ]
            if len(nearest) > 1:
                remedy = "Keep each model's runs and reports in a folder of their own."
                raise InputError(report, f"this could grade {nearest[0]} or {nearest[1]}", remedy)
            if nearest == [run]:
                own[grade.passed] = report
                intact = intact if grade.no_regression is None else grade.no_regression
        if len(own) > 1:
            problem = f"this says that {task} passed, and {own[False]} that it failed"
            raise InputError(own[True], problem, "Remove the outdated report.")
        return _Grade(next(iter(own), None), intact)


def _shared_depth(first: Path, second: Path) -> int:
    return len(set(first.parents) & set(second.parents))


def _grades_in(path: Path) -> dict[str, _Grade]:
    """The grades in a summary of ids or in a task's `report.json`. Other JSON has none."""
    document = read_json(path)
    if not isinstance(document, dict):
        return {}
    if "resolved_ids" in document:
        return {
            t: _Grade(grade)
            for key, grade in _SUMMARY_GRADES.items()
            for t in document.get(key, [])
        }
    reports = {path.parent.name: document} if "resolved" in document else document
    return {
        task: _Grade(report["resolved"], _no_regression(report))
        for task, report in reports.items()
        if isinstance(report, dict) and isinstance(report.get("resolved"), bool)
    }


def _no_regression(report: Json) -> bool | None:
    if report.get("patch_successfully_applied") is False:
        return False
    try:
        return not report["tests_status"]["PASS_TO_PASS"]["failure"]
    except (KeyError, TypeError):
        return None


def usage(message: Json) -> Json:
    """The provider's token counts for a message, if it is a billed reply."""
    response = (message.get("extra") or {}).get("response")
    return (response.get("usage") if isinstance(response, dict) else None) or {}


def steps(source: Source, wanted: Wanted, warnings: list[str]) -> Iterator[pl.DataFrame]:
    from routeaudit.readers.agent_steps import steps_of

    stepless = 0
    for run in read_runs(source.location, source.model):
        found = steps_of(run, str(run.path))
        stepless += found.is_empty()
        yield found
    if stepless:
        warnings.append(
            f"Left out for having no step: {count(stepless, 'run')} in {source.location}."
        )


def outcomes(source: Source, wanted: Wanted) -> Reading:
    folder, model = source.location, source.model
    table = pl.DataFrame([_cell(run) for run in read_runs(folder, model)], SCHEMA)
    ungraded = table.filter(pl.col("passed").is_null(), pl.col("stop_reason").is_null())
    note = f"{count(len(ungraded), 'run')} in {folder} had no SWE-bench report."
    return Reading(table, [note] if len(ungraded) else [])


def _cell(run: Trajectory) -> dict[str, Any]:
    bills = [bill for message in run.messages if (bill := usage(message))]
    reason = "error" if run.crashed else _LIMITS.get(run.exit_status or "")

    def total(key: str) -> int | None:
        return sum(bill.get(key) or 0 for bill in bills) if bills else None

    cached = [(bill.get("prompt_tokens_details") or {}).get("cached_tokens") for bill in bills]
    return {
        "task": run.task,
        "model": run.model,
        "passed": run.passed,
        "cost": run.cost,
        "stop_reason": None if run.passed else reason,
        "input_tokens": total("prompt_tokens"),
        "output_tokens": total("completion_tokens"),
        "cached_tokens": sum(filter(None, cached)) if bills else None,
        "calls": run.calls,
        "submitted": run.submitted,
        "no_regression": run.no_regression,
        "file": str(run.path),
    }
