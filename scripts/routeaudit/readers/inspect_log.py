"""Outcomes from Inspect's logs. A log is one model on one task, which we call a benchmark."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from routeaudit.config.source import Source
from routeaudit.documents import at, objects_at
from routeaudit.files import Json
from routeaudit.readers.eval_outcomes import outcomes_of
from routeaudit.readers.eval_run import Run, Sample
from routeaudit.readers.formats import files_of
from routeaudit.readers.inspect_files import header_in, samples_in
from routeaudit.readers.inspect_sample import EVENTS, Record, sample_of, solver_calls
from routeaudit.readers.json_stream import typed
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.words import count


class _Spec(Struct):
    task: str
    task_id: str
    model: str
    created: str
    task_version: int | str = 0
    task_args: Json = {}
    model_args: Json = {}
    model_base_url: str | None = None
    model_generate_config: Json = {}
    model_roles: Json | None = None
    config: Json = {}
    shards: Json | None = None


class _Step(Struct):
    solver: str
    params: Json = {}


class _Plan(Struct):
    steps: list[_Step] = []
    config: Json = {}


class _Header(Struct):
    eval: _Spec
    status: str = "started"
    plan: _Plan = field(default_factory=_Plan)
    results: Json | None = None


def outcomes(source: Source, wanted: Wanted) -> Reading:
    headers = {
        path: typed(header_in(path), _Header, path, "an Inspect log")
        for path in files_of("inspect", source.location)
    }
    ledgers = (objects_at(header.eval.shards, "ledger") for header in headers.values())
    merged = {shard.get("log") for ledger in ledgers for shard in ledger}
    # A retry keeps its task's id. So does a copy that was scored again, under a longer name.
    attempts: dict[tuple[str, str], list[Path]] = {}
    for path in sorted(headers, key=lambda path: (headers[path].eval.created, len(path.name))):
        if path.name not in merged:
            spec = headers[path].eval
            attempts.setdefault((spec.task_id, spec.model), []).append(path)
    warnings: list[str] = []
    runs = [_run(paths, headers[paths[-1]], warnings) for paths in attempts.values()]
    reading = outcomes_of(runs, source, warnings)
    if earlier := sum(map(len, attempts.values())) - len(attempts):
        reading.choices.append(
            f"A sample is taken from its run's newest log, over {count(earlier, 'earlier log')}."
        )
    return reading


def _run(paths: list[Path], header: _Header, warnings: list[str]) -> Run:
    spec, headline = header.eval, at(header.results, "headline")
    scorer, score = at(headline, "scorer"), at(headline, "score")
    return Run(
        path=paths[-1],
        model=spec.model,
        benchmark=spec.task,
        settings=_settings(header),
        samples=_samples(paths, header, warnings),
        headline=f"{scorer}/{score}" if score not in (None, scorer) else scorer,
        groups=[spec.task.rpartition("/")[2]],  # Without its package.
    )


def _settings(header: _Header) -> Json:
    spec, plan = header.eval, header.plan
    return {
        "config": spec.model_generate_config | plan.config,
        "model": spec.model_args | {"base_url": spec.model_base_url},
        "task": spec.task_args | {"task_version": spec.task_version},
        "solver": "+".join(step.solver for step in plan.steps),
        "steps": {str(n): step.params for n, step in enumerate(plan.steps)},
        "limits": {key: value for key, value in spec.config.items() if key.endswith("_limit")},
        "roles": {
            role: given for role, given in (spec.model_roles or {}).items() if role != "grader"
        },
    }


def _samples(paths: list[Path], header: _Header, warnings: list[str]) -> Iterator[Sample]:
    model = header.eval.model
    found: dict[tuple[int, str], Sample] = {}
    others: set[str] = set()
    for path in paths:
        for number, given in enumerate(samples_in(path), 1):
            if events := objects_at(given, "events"):
                given["events"] = [event for event in events if event.get("event") in EVENTS]
            record = typed(given, Record, f"{path}, row {number}", "a sample of an Inspect log")
            where = f"{path}, sample {record.id}, epoch {record.epoch}"
            sample, key = sample_of(record, model, where), (record.epoch, str(record.id))
            # A retry that was itself cut short may hold less than the log before it.
            if sample.grades or key not in found or record.invalidation:
                found[key] = sample
            others.update(call.model for call in solver_calls(record))
    if header.status != "success":
        warnings.append(f"{paths[-1].name} is of a run that didn't finish ({header.status}).")
    for other in sorted(others - {model}):
        warnings.append(f"The solver of {model} also called {other}, whose cost isn't counted.")
    yield from (found[key] for key in sorted(found))
