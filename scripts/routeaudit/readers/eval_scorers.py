"""Which of a benchmark's scorers is the grade. It is the same one for every model."""

import re

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.eval_run import Run
from routeaudit.words import listing


def scorers_of(run: Run) -> list[str]:
    """The headline first, then in the tool's order. Those that give no numbers come last."""
    is_number: dict[str, bool] = {}
    for sample in run.samples:
        for name, grade in sample.grades.items():
            is_number[name] = is_number.get(name, False) or not isinstance(grade, str)
    return sorted(is_number, key=lambda name: (not is_number[name], name != run.headline))


def chosen_scorers(runs: list[Run], source: Source, choices: list[str]) -> dict[str | None, str]:
    """By benchmark, for those that have any grade."""
    offered: dict[str | None, list[list[str]]] = {}
    for run in runs:
        if scorers := scorers_of(run):
            offered.setdefault(run.benchmark, []).append(scorers)
    chosen: dict[str | None, str] = {}
    alike: dict[tuple[str, ...], list[str]] = {}
    for benchmark, each in offered.items():
        shared = [name for name in each[0] if all(name in scorers for scorers in each)]
        if not shared:
            problem = f"the runs of {benchmark or 'these tests'} have no scorer in common"
            raise InputError(source.location, problem, "Score them alike, or read them apart.")
        chosen[benchmark] = scorer = _named(shared, benchmark, source)
        if (others := [name for name in shared if name != scorer]) and scorer != source.scorer:
            alike.setdefault((scorer, *others), []).append(benchmark or "each test")
    for (scorer, *others), benchmarks in alike.items():
        choices.append(
            f"The grade of {listing(benchmarks, 4)} is `{scorer}`. "
            f"`scorer:` can name another: {listing(f'`{name}`' for name in others)}."
        )
    return chosen


def _named(scorers: list[str], benchmark: str | None, source: Source) -> str:
    """A name in two parts, such as a metric and its filter, is also known by either."""
    if not source.scorer:
        return scorers[0]
    if source.scorer in scorers:
        return source.scorer
    for name in scorers:
        if source.scorer in re.split("[,/]", name):
            return name
    problem = f"not every run of {benchmark or 'these tests'} has a scorer '{source.scorer}'"
    remedy = f"Set `scorer:` to one of: {'; '.join(scorers)}."
    raise InputError(source.location, problem, remedy)
