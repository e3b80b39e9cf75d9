"""Outcomes from lm-evaluation-harness: a file of samples per benchmark, and one of results per run.

The harness counts no tokens and no time, and it stops at an error without writing anything.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment
from msgspec import Struct, field

from routeaudit.config.source import Source
from routeaudit.documents import at
from routeaudit.errors import InputError
from routeaudit.files import Json, digest
from routeaudit.readers.eval_outcomes import outcomes_of
from routeaudit.readers.eval_run import Run, Sample, chat_in
from routeaudit.readers.formats import FORMATS, LM_EVAL_NAME, files_of, lm_eval_time, suffix_of
from routeaudit.readers.json_stream import lines, members, typed
from routeaudit.readers.reading import Reading, Wanted
from routeaudit.words import listing

_PROMPT_SETTINGS = (
    "num_fewshot generation_kwargs description doc_to_text gen_prefix repeats".split()
)


class _Config(Struct):
    model: str = ""
    model_args: Json | str | None = None


class _Results(Struct):
    results: dict[str, Json]
    config: _Config = field(default_factory=_Config)
    configs: dict[str, Json] = {}
    group_subtasks: dict[str, list[str]] = {}
    higher_is_better: dict[str, dict[str, bool | None]] = {}
    model_name: str | None = None
    system_instruction: str | None = None
    chat_template: str | None = None
    fewshot_as_multiturn: bool | None = None


class _Row(Struct):
    doc_id: int | str
    doc: Json
    filtered_resps: list[Any]
    target: Any = None
    arguments: Any = None
    filter: str | None = None
    metrics: list[str] | None = None


def outcomes(source: Source, wanted: Wanted) -> Reading:
    path = source.location
    files = files_of("lm-eval", path) + FORMATS["lm-eval"].beside(path)
    results = {(file.parent, lm_eval_time(file)): file for file in files if not _is_samples(file)}
    samples = {file: (file.parent, lm_eval_time(file)) for file in files if _is_samples(file)}
    if not samples:
        remedy = "Run the harness with --log_samples, and keep its samples_*.jsonl beside this."
        raise InputError(path, "there are totals here, but no samples", remedy)
    about = {
        run: typed(dict(members(file)), _Results, file, "lm-evaluation-harness's results")
        for run, file in results.items()
        if run in samples.values()
    }
    warnings = []
    if bare := [file.name for run, file in results.items() if run not in about]:
        warnings.append(f"Left out, as run without --log_samples: {listing(bare, 3)}.")
    runs = [
        _run(file, about.get(samples[file]), source, warnings)
        for file in sorted(samples, key=lm_eval_time)
    ]
    return outcomes_of(runs, source, warnings)


def _is_samples(path: Path) -> bool:
    return suffix_of(path) == ".jsonl"


def _run(path: Path, about: _Results | None, source: Source, warnings: list[str]) -> Run:
    if not (about or source.model):
        problem = "the results_*.json that names this file's model isn't beside it"
        raise InputError(path, problem, f"Put it there, or write {{path: {path}, model: NAME}}.")
    about = about or _Results({})
    task = found["task"] if (found := LM_EVAL_NAME.fullmatch(path.name)) else path.stem
    arguments = about.config.model_args or {}
    if isinstance(arguments, str):
        arguments = dict(pair.partition("=")[::2] for pair in arguments.split(","))
    # Where no argument names the model, the harness makes up a name for each run.
    is_named = about.model_name in [str(value) for value in arguments.values()]
    settings = {
        "model": arguments | {"backend": about.config.model},
        **{key: about.configs.get(task, {}).get(key) for key in _PROMPT_SETTINGS},
        "system_instruction": about.system_instruction,
        "chat_template": about.chat_template is not None,
        "fewshot_as_multiturn": bool(about.fewshot_as_multiturn),
    }
    return Run(
        path=path,
        model=(about.model_name if is_named else None) or about.config.model,
        benchmark=task,
        settings=settings,
        samples=_samples(path, task, about, warnings),
        groups=[*_groups(task, about.group_subtasks)],
    )


def _groups(task: str, subtasks: dict[str, list[str]]) -> Iterator[str]:
    for group, names in subtasks.items():
        if task in names:
            yield group
            yield from _groups(group, {g: n for g, n in subtasks.items() if g != group})


def _samples(path: Path, task: str, about: _Results, warnings: list[str]) -> Iterator[Sample]:
    """A document has a row for each filter, and a scorer is named `metric,filter`."""
    # Older rows name neither their filter nor their metrics, but come in the order of the results.
    listed = [key.split(",", 1) for key in about.results.get(task, {}) if "," in key]
    metrics, filters = ([*dict.fromkeys(pair[side] for pair in listed)] for side in (0, 1))
    is_better = about.higher_is_better.get(task, {})
    text_of, found, seen = _asker(task, about), dict[str, Sample](), Counter[str]()
    for number, given in lines(path):
        where = f"{path}, row {number}"
        row = typed(given, _Row, where, "a sample of lm-evaluation-harness")
        if (name := str(row.doc_id)) not in found:
            question, target = digest(row.doc)[:16], digest(row.target)[:16]
            found[name] = Sample(where, name, question, target, text_of(row), {})
        sample, answers = found[name], found[name].answers or {}
        way = row.filter or at(filters, seen[name]) or "none"
        seen[name] += 1
        for metric in row.metrics or metrics:
            value = given.get(metric)
            # Such as BLEU and perplexity, which exist only for a whole benchmark.
            if isinstance(value, int | float) and is_better.get(metric) is not False:
                if not math.isnan(value):
                    sample.grades[f"{metric},{way}"] = float(value)
                answers[f"{metric},{way}"] = _answer(row, metric)
        sample.answers = answers
    if found and not any(sample.grades for sample in found.values()):
        warnings.append(f"{task} has no metric that grades each sample.")
    yield from found.values()


def _asker(task: str, about: _Results) -> Callable[[_Row], str | None]:
    """The question alone, since a prompt also has examples and its model's own chat template."""
    given, template = str(about.configs.get(task, {}).get("doc_to_text")), None
    if "{{" in given and not given.startswith("def "):
        with suppress(TemplateError):
            template = SandboxedEnvironment(undefined=StrictUndefined).from_string(given)

    def text_of(row: _Row) -> str | None:
        if isinstance(row.doc.get(given), str):
            return str(row.doc[given])
        if template:
            with suppress(TemplateError, TypeError, ValueError):
                return template.render(row.doc)
        prompt = at(row.arguments, "gen_args_0", "arg_0")
        chat = chat_in(str(at(prompt, 0) if isinstance(prompt, list) else prompt or ""))
        asked = next((message.text for message in reversed(chat) if message.role == "user"), "")
        return asked.replace(about.system_instruction or "", "", 1)

    return text_of


def _answer(row: _Row, metric: str) -> str | None:
    """What the filter took from the reply, or the position of the likeliest choice."""
    if len(row.filtered_resps) == 1:
        reply = row.filtered_resps[0]
        return reply if isinstance(reply, str) and reply != "[invalid]" else None
    # Other metrics weigh the choices in ways of their own.
    if metric == "acc" and "acc_mutual_info" not in (row.metrics or []):
        with suppress(LookupError, TypeError, ValueError):
            likelihoods = [float(reply[0]) for reply in row.filtered_resps]
            return str(likelihoods.index(max(likelihoods)))
    return None
