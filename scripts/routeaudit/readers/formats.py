"""The one registry of readers: each format, how it is told from the others, and what it gives.

A format's module has a function named after each kind of evidence that it gives. Telling formats
apart reads only the start of a file and imports no reader, since Snakemake does it at every start.
"""

import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import IO, Any, Literal

from routeaudit.config.source import FormatName, Source
from routeaudit.errors import InputError
from routeaudit.files import files_under
from routeaudit.words import count, listing

Kind = Literal["outcomes", "steps", "attempts", "traces"]
TABLE_SUFFIXES = (
    ".csv .tsv .tab .txt .psv .json .jsonl .ndjson .parquet .pq .xlsx .xlsm .xls .ods".split()
)
START_BYTES, SAMPLED_FILES = 2**18, 40
COPY_AGAIN = "Copy the file again, or remove it."
# The time in their names is all that ties the harness's samples to their results.
LM_EVAL_NAME = re.compile(
    r"(?:samples_)?(?P<task>.*?)(?:_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+))?\.\w+(?:\.gz)?"
)


@dataclass(frozen=True)
class Format:
    title: str
    module: str
    gives: tuple[Kind, ...]
    claims: Callable[[Path], bool]
    """Of one file. A folder is of the first format that claims a file in it."""
    has_text: bool = False
    """Whether its outcomes come with their tasks' text."""
    beside: Callable[[Path], list[Path]] = lambda path: []
    """The files outside a source that its reader also opens."""


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def opened(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


@contextmanager
def text_of(path: Path) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(opened(path), "utf-8-sig") as text:
            yield text
    except UnicodeDecodeError:
        if suffix_of(path) in TABLE_SUFFIXES:
            raise InputError(path, "this is not UTF-8 text", "Save it again as UTF-8.") from None
        readable = "; ".join(known.title for known in FORMATS.values())
        remedy = f"Unpack it if it is an archive. These can be read: {readable}."
        raise InputError(path, "this is of no known format, nor UTF-8 text", remedy) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(path, f"can't be read ({error})", COPY_AGAIN) from None


def start_of(path: Path) -> bytes:
    with suppress(OSError, EOFError, zlib.error), opened(path) as file:
        return file.read(START_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    return b""


def _json_with(*keys: str, opening: str = "{") -> Callable[[Path], bool]:
    """JSON that has all of these keys early on. Each is a pattern."""
    patterns = [re.compile(rf'"(?<!\\")(?:{key})"\s*:'.encode()) for key in keys]

    def claims(path: Path) -> bool:
        start = start_of(path)
        is_json = bool(start) and start[:1] in opening.encode()
        return is_json and all(pattern.search(start) for pattern in patterns)

    return claims


def _is_harbor(path: Path) -> bool:
    """The result of a trial, or of a whole job."""
    is_trial, is_job = (
        _json_with("trial_name", "agent_info|is_resolved"),
        _json_with("n_total_trials"),
    )
    is_named = path.name.startswith("result") and path.suffix == ".json"
    return is_named and (is_trial(path) or is_job(path))


def run_metadata_of(path: Path) -> list[Path]:
    """The file that names a Terminal-Bench run's model, if there is one near above this."""
    above = (Path(path, *[os.pardir] * up, "run_metadata.json") for up in (1, 2, 3))
    return [file for file in map(Path, map(os.path.normpath, above)) if file.is_file()][:1]


def _beside_harbor(path: Path) -> list[Path]:
    logs = path.parent.glob("**/agent/*.json") if path.is_file() else []
    return [*sorted(logs), *run_metadata_of(path)]


def _is_atif(path: Path) -> bool:
    version = rb'"schema_version"\s*:\s*"ATIF'
    return path.suffix == ".json" and bool(re.search(version, start_of(path)))


def _is_inspect(path: Path) -> bool:
    """An eval set's list of its logs has the same keys, but under each log's name."""
    if path.suffix.lower() == ".eval":
        return True
    is_log = _json_with("eval", "task_id", "run_id")
    return is_log(path) and bool(re.match(rb'\{\s*"(version|status|eval)"', start_of(path)))


def _is_lm_eval(path: Path) -> bool:
    """A long document may push a sample's other keys out of the file's start."""
    is_samples = _json_with(
        "doc_id", "doc" if path.name.startswith("samples_") else "filtered_resps"
    )
    is_results = _json_with("results", "group_subtasks|n-shot|lm_eval_version")
    return (is_samples if suffix_of(path) == ".jsonl" else is_results)(path)


def lm_eval_time(path: Path) -> str:
    return (found["time"] or "") if (found := LM_EVAL_NAME.fullmatch(path.name)) else ""


def _beside_lm_eval(path: Path) -> list[Path]:
    """A file of results' samples, or a file of samples' results."""
    time = lm_eval_time(path)
    of_the_run = path.parent.glob(f"*_{time}.json*") if time and path.is_file() else []
    return sorted(file for file in of_the_run if suffix_of(file) != suffix_of(path))


def _is_promptfoo(path: Path) -> bool:
    has_result = _json_with("promptIdx", "testIdx", "provider", "testCase")
    return _json_with("evalId", "results", "version", "prompts")(path) or has_result(path)


def _is_traces(path: Path) -> bool:
    """JSON Lines may also be a flat table, whose records have neither of these keys."""
    first = start_of(path).partition(b"\n")[0]
    has_turns = re.search(rb'"turns"\s*:\s*\[|"format"\s*:\s*\d', first)
    return suffix_of(path) in (".jsonl", ".ndjson") and bool(has_turns)


# A folder of one tool may hold files of the formats after it.
FORMATS: dict[FormatName, Format] = {
    "harbor": Format(
        "a Harbor or Terminal-Bench job",
        "harbor",
        ("outcomes", "steps"),
        _is_harbor,
        has_text=True,
        beside=_beside_harbor,
    ),
    "atif": Format(
        "ATIF trajectories",
        "atif",
        ("steps",),
        _is_atif,
    ),
    "mini-swe-agent": Format(
        "mini-swe-agent's runs",
        "mini_swe_agent",
        ("outcomes", "steps"),
        lambda path: path.name.endswith(".traj.json"),
    ),
    "inspect": Format("Inspect's logs", "inspect_log", ("outcomes",), _is_inspect, has_text=True),
    "lm-eval": Format(
        "lm-evaluation-harness's output",
        "lm_eval",
        ("outcomes",),
        _is_lm_eval,
        has_text=True,
        beside=_beside_lm_eval,
    ),
    "promptfoo": Format(
        "promptfoo's JSON results", "promptfoo", ("outcomes",), _is_promptfoo, has_text=True
    ),
    "swe-bench-leaderboard": Format(
        "SWE-bench's leaderboards.json", "leaderboard", ("outcomes",), _json_with("leaderboards")
    ),
    "policy-log": Format(
        "a policy's own log",
        "policy_log",
        ("attempts",),
        lambda path: bool(re.search(rb'[{,]\s*"routeaudit": ?"?\d', start_of(path)[:4096])),
    ),
    "litellm": Format(
        "LiteLLM's logging records",
        "litellm_log",
        ("attempts",),
        _json_with("startTime", "response_cost", opening="{["),
    ),
    "traces": Format("deliberation traces", "traces", ("traces",), _is_traces),
    "table": Format(
        "a table, such as CSV, Excel, Parquet or JSON",
        "tables",
        ("outcomes", "steps", "attempts", "traces"),
        lambda path: suffix_of(path) in TABLE_SUFFIXES,
    ),
}
SETTINGS: dict[Kind, str] = {
    "outcomes": "outcomes",
    "steps": "trajectories",
    "attempts": "deployment",
    "traces": "traces",
}


def files_in(path: Path) -> list[Path]:
    """The file itself, or those of a folder that aren't hidden."""
    if not path.is_dir():
        return [path]
    found = files_under(path)
    return [f for f in found if not any(p[0] in ".~" for p in f.relative_to(path).parts)]


def files_of(name: FormatName, path: Path) -> list[Path]:
    """Those that the format claims. A file that is named by itself is taken whatever it is."""
    return [file for file in files_in(path) if file == path or FORMATS[name].claims(file)]


def format_of(source: Source) -> FormatName | None:
    path = source.location
    if source.format:
        return source.format
    sample = [*_varied(files_in(path))]
    claimed = (name for name, known in FORMATS.items() if any(map(known.claims, sample)))
    return next(claimed, None if path.is_dir() else "table")


def passed_over(source: Source) -> list[str]:
    """Warnings of the outcomes in one tool's folder that are another's, or in a table."""
    own, path = format_of(source), source.location
    if own in (None, "table") or not path.is_dir():
        return []
    found: dict[FormatName, Path] = {}
    for file in _varied(files_in(path)):
        name = next((name for name, known in FORMATS.items() if known.claims(file)), None)
        # Tools keep JSON, text and their tasks' own files beside their results.
        is_a_users = file.parent == path and suffix_of(file) not in (".json", ".txt")
        if name and name != own and "outcomes" in FORMATS[name].gives:
            found |= {name: file} if name != "table" or is_a_users else {}
    return [
        f"{file} is not read, as it is {FORMATS[name].title}. To add it, list it as a source too."
        for name, file in found.items()
    ]


def _varied(files: list[Path]) -> Iterator[Path]:
    """A few under each ending, so that a large folder is told as fast as a small one."""
    by_ending: dict[str, list[Path]] = {}
    for file in files:
        by_ending.setdefault(re.sub(r"^.*[-_\d]", "", file.name), []).append(file)
    for alike in islice(by_ending.values(), 10 * SAMPLED_FILES):
        yield from alike[:: max(len(alike) // SAMPLED_FILES, 1)]


def reader_of(source: Source, kind: Kind) -> Callable[..., Any]:
    return getattr(_module(require(source, kind)), kind)  # type: ignore[no-any-return]


def _module(name: FormatName) -> Any:
    return import_module(f"routeaudit.readers.{FORMATS[name].module}")


def kinds_to_study(source: Source) -> tuple[Kind, ...]:
    """One agent's runs leave nothing to route between, but may show when to give up on it."""
    name = format_of(source) or "table"
    if FORMATS[name].gives == ("outcomes", "steps") and _module(name).has_one_models_steps(source):
        return FORMATS[name].gives
    return FORMATS[name].gives[:1]


def files_beside(source: Source) -> list[Path]:
    """Those that are read with it, and so must be tracked and archived with it."""
    path = source.location
    # Only a tool's own files have partners, and a study may name thousands of others.
    may_have = path.is_dir() or path.name.startswith("result") or lm_eval_time(path)
    name = format_of(source) if may_have and path.exists() and not source.url else None
    return FORMATS[name].beside(path) if name else []


def require(source: Source, kind: Kind) -> FormatName:
    """The format of a source that is in place, if it gives this kind of evidence."""
    name, path = format_of(source), source.location
    if name and kind in FORMATS[name].gives:
        return name
    readable = "; ".join(known.title for known in FORMATS.values() if kind in known.gives)
    remedy = f"That can be: {readable}. Name the right one as `format:` if it wasn't recognised."
    if name:
        own = listing(f"`{SETTINGS[given]}:`" for given in FORMATS[name].gives)
        problem = f"this is {FORMATS[name].title}, which goes under {own}"
    else:
        suffixes = Counter(file.suffix or "other" for file in files_in(path))
        found = listing((count(n, f"{suffix} file") for suffix, n in suffixes.most_common()), 4)
        problem = f"this folder has {found or 'no files'}"
    raise InputError(path, f"{problem}, and nothing for `{SETTINGS[kind]}:`", remedy)


def may_have_text(source: Source) -> bool:
    """Whether a source of outcomes is likely to bring its tasks' text."""
    if source.url or not (name := source.location.exists() and format_of(source)):
        return False
    if name != "table":
        return FORMATS[name].has_text
    return "text" in source.columns or any(map(_names_text, files_of(name, source.location)[:1]))


def _names_text(table: Path) -> bool:
    start, words = start_of(table), rb"(?i)\b(text|prompt|question)\b"
    if start.startswith(b"PAR1"):
        import polars as pl

        with suppress(pl.exceptions.PolarsError), table.open("rb") as file:
            start = ",".join(pl.read_parquet_schema(file)).encode()
    if start.startswith((b"[", b"{")):
        return bool(re.search(words + rb'"\s*:', start[:4000]))
    return bool(re.search(words, start[:2000].partition(b"\n")[0]))
