"""Folders of mini-swe-agent runs (1.x and 2.x), with the grades from their SWE-bench reports."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import Json, read_json
from routeaudit.readers.agent_steps import OWN_EXITS, Trajectory, cost_of, steps_of, tokens_of
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.tables.outcomes import SCHEMA
from routeaudit.usage import Tokens
from routeaudit.words import count

SUFFIX = ".traj.json"
_SUMMARY_GRADES = {"empty_patch_ids": False, "unresolved_ids": False, "resolved_ids": True}


def read_runs(folder: Path, model: str | None = None) -> Iterator[Trajectory]:
    """One run at a time, so that memory doesn't grow with the folder."""
    paths = sorted(folder.rglob(f"*{SUFFIX}"))
    if not paths:
        problem = f"this is not a folder of *{SUFFIX} files"
        raise InputError(folder, problem, "Name mini-swe-agent's output folder, with its reports.")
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
            # SWE-bench writes no report of its own for a run that hands in no patch.
            is_empty = status == "Submitted" and "submission" in info and not submitted
            if passed is None and (is_empty or status in OWN_EXITS) and grades.cover(path):
                passed = False
            intact = False if grades.lists_tests and not submitted else intact
            yield Trajectory(
                path,
                task,
                name,
                passed,
                _cost(cost, calls, document["messages"]),
                calls,
                status,
                document["messages"],
                submitted,
                intact,
            )
        except (KeyError, TypeError, AttributeError):
            problem = "this is not a mini-swe-agent trajectory"
            raise InputError(path, problem, "Move it out of the folder.") from None


def _cost(total: float | None, calls: int | None, messages: list[Json]) -> float | None:
    """mini-swe-agent counts a call that it can't price as $0, and its total then falls short."""
    bills = [cost_of(message) for message in messages if tokens_of(message)]
    billed = sum(filter(None, bills))
    if bills and all(bills):
        return max(total or 0, billed)
    return None if (bills or calls) and (total or 0) <= billed + 1e-9 else total


def _batch_of(trajectory: Path) -> Path:
    """The output folder of the command that made the run."""
    folder = trajectory.parent
    return folder.parent if folder.name == _task_of(trajectory) else folder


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
        self._graded = {_batch_of(run) for run in trajectories if self.of(run).passed is not None}

    def cover(self, run: Path) -> bool:
        """Whether its batch was graded. If not, counting only its failures would be unfair."""
        return _batch_of(run) in self._graded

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


def steps(source: Source, wanted: Wanted, warnings: list[str]) -> Iterator[pl.DataFrame]:
    stepless = 0
    for run in read_runs(source.location, source.model):
        found = steps_of(run, str(run.path))
        stepless += found.is_empty()
        yield found
    if stepless:
        warnings.append(
            f"Left out for having no step: {count(stepless, 'run')} in {source.location}."
        )


def has_one_models_steps(source: Source) -> bool:
    if not source.location.is_dir():
        return False
    runs = read_runs(source.location)
    first = next(runs)
    return bool(first.messages) and all(run.model == first.model for run in runs)


def outcomes(source: Source, wanted: Wanted) -> Reading:
    folder, model = source.location, source.model
    table = pl.DataFrame([_cell(run) for run in read_runs(folder, model)], SCHEMA)
    ungraded = table.filter(pl.col("passed").is_null(), pl.col("stop_reason").is_null())
    note = f"{count(len(ungraded), 'run')} in {folder} had no SWE-bench report."
    return Reading(table, [note] if len(ungraded) else [])


def _cell(run: Trajectory) -> dict[str, Any]:
    used = [tokens for message in run.messages if (tokens := tokens_of(message))]
    totals = Tokens.total(used)._asdict() if used else {}
    reason = "error" if run.crashed else OWN_EXITS.get(run.exit_status or "")
    return {
        "task": run.task,
        "model": run.model,
        "passed": run.passed,
        "cost": run.cost,
        "stop_reason": None if run.passed else reason,
        **{f"{kind}_tokens": total for kind, total in totals.items()},
        "calls": run.calls,
        "submitted": run.submitted,
        "no_regression": run.no_regression,
        "file": str(run.path),
    }
