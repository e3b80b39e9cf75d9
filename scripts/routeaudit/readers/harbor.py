"""A Harbor or Terminal-Bench job, or a folder of them, as outcomes and as steps."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from routeaudit.config.source import Source
from routeaudit.documents import encodable
from routeaudit.errors import InputError, suggest
from routeaudit.readers.atif_runs import Run, read_run
from routeaudit.readers.formats import FORMATS, files_of
from routeaudit.readers.harbor_grades import error_of, grade_of, scorer_of
from routeaudit.readers.harbor_trials import Trial, trials_in
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.tables.outcomes import QUALITY, SCHEMA
from routeaudit.tables.steps import one_run
from routeaudit.words import count, listing

# One replays the task's own solution, and the other does nothing.
_NO_MODELS = ("oracle", "nop")


def outcomes(source: Source, wanted: Wanted) -> Reading:
    warnings: list[str] = []
    trials = _trials(source, warnings)
    scorer, unread, cells = scorer_of(trials, source), [], []
    for trial in trials:
        try:
            runs = _runs(trial)
        except InputError as fault:  # The trial's own result is enough for an outcome.
            runs = []
            unread.append(fault)
        grade = grade_of(trial, scorer, source, takes_scores=True)
        cells.append(_cell(trial, runs, source) | grade._asdict())
    if unread:
        warnings.append(f"Read without a trajectory: {count(len(unread), 'trial')}. {unread[0]}")
    table = _arranged(pl.DataFrame(cells, SCHEMA | {"agent": pl.String}))
    if not table.select(QUALITY.count()).item():
        remedy = " ".join([*warnings, "Run the job again, with its verifier."])
        raise InputError(source.location, "no trial has a grade", remedy)
    choices = []
    if len({name for trial in trials for name in trial.rewards}) > 1 and not source.scorer:
        choices.append(f"The reward `{scorer}` is read as the grade. Name another as `scorer:`.")
    if table["segment"].count():
        datasets = listing(table["segment"].drop_nulls().unique().sort())
        choices.append(f"The tasks of {datasets} are pooled. Choose one as `benchmark:`.")
    return Reading(table, warnings, choices)


def steps(source: Source, wanted: Wanted, warnings: list[str]) -> Iterator[pl.DataFrame]:
    trials = _trials(source, warnings)
    scorer, stepless = scorer_of(trials, source), 0
    agents = Counter(model for model, _ in {(source.model or t.model, t.agent) for t in trials})
    for trial in trials:
        runs = _runs(trial)
        if not (calls := _calls(runs)):
            stepless += 1
            continue
        model = _model(trial, runs, source)
        yield one_run(
            calls,
            task=trial.task,
            run=str(trial.logs[0].parent),
            # Agents differ too much in their steps to share a threshold.
            model=f"{model} ({trial.agent})" if agents[model] > 1 else model,
            passed=grade_of(trial, scorer, source, takes_scores=False).passed,
            run_cost=_cost(trial, runs),
            file=str(trial.path),
        )
    if stepless == len(trials):
        remedy = "Use an agent for which Harbor writes one, or keep this job under `outcomes:`."
        raise InputError(source.location, "no trial has steps in agent/trajectory.json", remedy)
    if stepless:
        warnings.append(
            f"Left out for having no steps in agent/trajectory.json: {count(stepless, 'trial')} "
            f"in {source.location}."
        )


def has_one_models_steps(source: Source) -> bool:
    trials = _trials(source, [])
    firsts = (logs / "trajectory.json" for trial in trials for logs in trial.logs)
    is_alone = len({trial.model or trial.agent for trial in trials}) == 1
    return is_alone and any(map(FORMATS["atif"].claims, firsts))


def _trials(source: Source, warnings: list[str]) -> list[Trial]:
    """Those of a model, each once, the earliest first."""
    where = source.location
    # A trial's own file lies deeper than its job's, and wins over the copy there.
    files = sorted(files_of("harbor", where), key=lambda path: len(path.parts))
    found = {(t.id, t.name, t.task, t.model): t for path in files for t in trials_in(path)}
    if not found:
        raise InputError(where, "there is no trial's result here", "Name the job's whole folder.")
    if lost := _without_a_result([*found.values()], where):
        warnings.append(
            f"Left out for having no whole result: {count(len(lost), 'trial')}, such as {lost[0]}."
        )
    regraded = {trial.regrades for trial in found.values() if trial.regrades and trial.rewards}
    given = [trial for trial in found.values() if trial.id not in regraded]
    if replaced := len(found) - len(given):
        warnings.append(f"Replaced by their regrades: {count(replaced, 'trial')} in {where}.")
    trials = [trial for trial in given if trial.agent not in _NO_MODELS]
    agents = listing(sorted({f"`{trial.agent}`" for trial in given if trial.agent in _NO_MODELS}))
    if not trials:
        remedy = "Name a job that was run with a model: `harbor run --agent AGENT --model MODEL`."
        raise InputError(where, f"every trial is of {agents}, which is no model", remedy)
    if agents:
        left_out = count(len(given) - len(trials), "trial")
        warnings.append(f"Left out as no model: {left_out} of {agents} in {where}.")
    trials = _of_the_benchmark(trials, source)
    if errors := Counter(filter(None, map(error_of, trials))):
        kinds = listing(f"{n:,} in {name}" for name, n in errors.most_common())
        warnings.append(
            f"An error is no failure of the model, so {count(errors.total(), 'trial')} in {where} "
            f"got no grade: {kinds}."
        )
    return sorted(trials, key=lambda trial: (trial.started, trial.name, trial.path))


def _without_a_result(trials: list[Trial], where: Path) -> list[Path]:
    """The folders of trials that still run, or were cut off. Harbor names each `task__id`."""
    done = {trial.name for trial in trials}
    jobs = {trial.path.parent.parent for trial in trials if trial.path.parent.name == trial.name}
    started = (folder for job in jobs for folder in job.glob("*__*/") if where in folder.parents)
    return sorted(folder for folder in started if folder.name not in done)


def _of_the_benchmark(trials: list[Trial], source: Source) -> list[Trial]:
    """Datasets are pooled, unless they use one name for different tasks."""
    datasets = {trial.dataset for trial in trials if trial.dataset}
    if source.benchmark and source.benchmark not in datasets:
        problem = f"no trial is of the dataset '{source.benchmark}'"
        raise InputError(source.location, problem, suggest(source.benchmark, datasets))
    kept = [trial for trial in trials if source.benchmark in (None, trial.dataset)]
    firsts: dict[str, Trial] = {}
    for trial in (trial for trial in kept if trial.dataset):
        first = firsts.setdefault(trial.task, trial)
        if first.dataset != trial.dataset and first.checksum != trial.checksum:
            problem = (
                f"'{trial.task}' is one task in {first.dataset} and another in {trial.dataset}"
            )
            remedy = f"Choose one: {{path: {source.location}, benchmark: {first.dataset}}}."
            raise InputError(trial.path, problem, remedy)
    return kept


def _runs(trial: Trial) -> list[Run]:
    """One for each part of the task. Some agents keep a file of their own under this name."""
    firsts = filter(FORMATS["atif"].claims, (logs / "trajectory.json" for logs in trial.logs))
    return [read_run(first, set(first.parent.glob("*.json"))) for first in firsts]


def _calls(runs: list[Run]) -> list[dict[str, Any]]:
    """An agent that resumes its session for a later part repeats the earlier parts' steps."""
    rows: list[dict[str, Any]] = []
    earlier: set[str] = set()
    for run in runs:
        rows += [run.row(call) for call in run.calls if call.timestamp not in earlier]
        earlier |= {call.timestamp for call in run.calls if call.timestamp}
    return rows


def _model(trial: Trial, runs: list[Run], source: Source) -> str:
    names = [source.model, trial.model, *(run.model for run in runs), trial.agent]
    if name := next(filter(None, names), None):
        return name
    remedy = (
        f"Add the run's run_metadata.json, or name it: {{path: {source.location}, model: NAME}}."
    )
    raise InputError(trial.path, "nothing names this trial's model", remedy)


def _cost(trial: Trial, runs: list[Run]) -> float | None:
    if len(runs) == len(trial.logs) == 1:
        return runs[0].if_whole(trial.cost) or runs[0].cost
    return trial.cost


def _cell(trial: Trial, runs: list[Run], source: Source) -> dict[str, Any]:
    # An agent that is stopped may leave its counts only in its trajectory.
    tokens = runs[0].tokens if len(runs) == len(trial.logs) == 1 else {}
    tokens |= trial.tokens if any(trial.tokens.values()) else {}
    text = trial.text or (runs[0].task_text if runs else None)
    return {
        "task": trial.task,
        "model": _model(trial, runs, source),
        "agent": trial.agent,
        "arm": trial.effort,
        "cost": _cost(trial, runs),
        **(tokens if any(tokens.values()) else {}),
        "calls": len(_calls(runs)) or None,
        "seconds": trial.seconds,
        "segment": trial.dataset,
        "text": text and encodable(text),
        "file": str(trial.path),
    }


def _arranged(cells: pl.DataFrame) -> pl.DataFrame:
    """With what depends on the other trials: arms, replicates, and one text for each task."""
    agent = pl.when(pl.col("agent").n_unique().over("model") > 1).then("agent")
    arm = pl.concat_str(agent, "arm", separator=" ", ignore_nulls=True).replace("", None)
    has_scores, dataset = pl.col("score").count() > 0, pl.col("segment").min().over("task")
    # Each agent wraps the task in its own prompt, so the shortest text has least besides.
    text = pl.col("text").sort_by(pl.col("text").str.len_chars(), "text", nulls_last=True)
    cells = cells.with_columns(
        arm=arm,
        text=text.first().over("task"),
        segment=pl.when(dataset.drop_nulls().n_unique() > 1).then(dataset),
        score=pl.when(has_scores).then(QUALITY),
        passed=pl.when(~has_scores).then("passed"),
    )
    # A retry of a trial that broke takes its place as the first replicate.
    cells = cells.sort(QUALITY.is_null(), maintain_order=True)
    return cells.with_columns(replicate=pl.int_range(pl.len()).over("task", "model", "arm"))
