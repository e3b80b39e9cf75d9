"""Runs Snakemake for the command line, and turns its chatter into progress and plain errors."""

import contextlib
import io
import logging
import re
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from signal import Signals
from tempfile import TemporaryFile
from typing import Any

from snakemake.cli import args_to_api, get_profile_dir, parse_args, parse_config
from snakemake.logging import logger
from snakemake.utils import available_cpu_count
from tqdm import tqdm

from routeaudit.errors import InputError
from routeaudit.files import HOME
from routeaudit.llm.faults import STOPPED
from routeaudit.workflow.job import ERROR_PREFIX
from routeaudit.workflow.wiring import GRANTS, open_study, study_file_of

FULL_DISK_BYTES = 2**16
_WRAPPED_INPUT_ERROR = re.compile(
    r"(?:InputError in file .*:\n|InputFunctionException (?s:.*?)\n +InputError: )(.*)"
)


@dataclass
class Execution:
    """What Snakemake did. As a log filter, it sees every event."""

    succeeded: bool = False
    user_fault: bool = False
    signal: Signals | None = None
    """The one that stopped a live run."""
    jobs: list[Any] = field(default_factory=list)
    failed_logs: set[Path] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    _bar: "tqdm[Any] | None" = None

    def filter(self, record: Any) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "job_info":
            self.jobs.append(record)
        elif event == "group_error":
            # A cluster blames all of a group's steps, even those that never ran.
            logs = [Path(job["log"][0]) for job in record.job_error_info]
            self.failed_logs.update([*filter(_explanation, logs)] or map(Path, record.aux_logs))
        elif event == "job_error":
            # On a cluster the job's own log comes last. It tells of a time-out or a cancellation.
            logs = [] if record.indent else [*map(Path, record.log)]
            self.failed_logs.update([*filter(_explanation, logs[:1])] or logs[-1:])
        elif event == "progress":
            self._show_progress(record.done, record.total)
        elif record.levelno >= logging.ERROR:
            # A fault found by the rules themselves comes wrapped in where they were.
            wrapped = _WRAPPED_INPUT_ERROR.match(message := record.getMessage())
            self.errors.append(wrapped[1] if wrapped else message)
            self.user_fault |= bool(wrapped)
        return True

    def _show_progress(self, done: int, total: int) -> None:
        if self._bar is None:
            self._bar = tqdm(
                total=total, unit="step", leave=False, disable=None, file=sys.__stderr__
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def report_failure(self) -> int:
        """Print each distinct fault once, and return the exit code."""
        if self.signal:
            with contextlib.suppress(OSError):  # After SIGHUP there may be no terminal.
                print(f"Stopped by {self.signal.name}. {STOPPED[-1]}", file=sys.stderr)
            return 128 + self.signal
        if shutil.disk_usage(".").free < FULL_DISK_BYTES:  # No step could say so in its log.
            print(f"{ERROR_PREFIX}the disk is full. Make room, then run again.", file=sys.stderr)
            return InputError.exit_code
        messages, exit_code = [], InputError.exit_code if self.failed_logs or self.user_fault else 1
        for log in sorted(self.failed_logs):
            if not (message := _explanation(log)):
                message, exit_code = f"a step stopped unexpectedly. The details are in {log}.", 1
            messages.append(message)
        for message in dict.fromkeys(messages or self.errors[:1] or ["Snakemake stopped."]):
            print(f"{ERROR_PREFIX}{message}", file=sys.stderr)
        return exit_code


class Launch:
    """One Snakemake command line, for a study file or for a bare table of outcomes."""

    def __init__(self, path: Path, options: Sequence[str], live: bool = False) -> None:
        self.study_file = study_file = study_file_of(path)
        options = [*_with_bundled_profiles(options)]
        _require_writable(".", ".snakemake", "results", "figures")
        # Options that take a list swallow what follows them, so ours go after the user's.
        self._argv = [*options, f"--snakefile={HOME / 'Snakefile'}", f"--configfile={study_file}"]
        with _quiet_unless_exiting():
            self._parser, self.options = parse_args(self._argv)
        self._complete(self.options, live)
        self.study, self._live = open_study([study_file], parse_config(self.options.config))
        _require_writable(self.study.results, self.study.figures)

    @staticmethod
    def _complete(options: Namespace, live: bool) -> None:
        if options.directory:
            remedy = "Change to that folder first."
            raise InputError("--directory", "a study runs in the working folder", remedy)
        options.cores = options.cores or (None if options.jobs else available_cpu_count())
        options.config = [*(options.config or []), *(["live=true"] if live else [])]

    def stale(self) -> tuple[Execution, dict[Path, str]]:
        """A dry run, and each output that it would rebuild, with Snakemake's reason."""
        self.options.dryrun = True
        dry = self.run(silent=True)
        return dry, {Path(output): job.reason for job in dry.jobs for output in job.output}

    def without_failed_part(self) -> "Launch | None":
        """After a failure: a free run for the other parts' page, if there are any."""
        study = self.study
        # What fails in a live run is most likely the buying, which is no one part's fault.
        if len(study.parts) < 2 or self._live:
            return None
        _, stale = self._skipping(study.skip).stale()
        failed = [part for part in study.parts if study.results / part / "metrics.json" in stale]
        return self._skipping(study.skip + failed[:1]) if failed else None

    def _skipping(self, parts: Sequence[str]) -> "Launch":
        """The same run in the same place, such as a cluster, but forcing nothing."""
        rest = copy(self)
        rest.options = options = copy(self.options)
        options.config = [*options.config, f"skip={parts}"]
        options.targets, options.forcerun, options.force, options.forceall = [], [], False, False
        rest.study = open_study([self.study_file], parse_config(options.config))[0]
        return rest

    def run(self, silent: bool = False) -> Execution:
        execution, chatter = Execution(), io.StringIO()
        logger.addFilter(execution)
        with (
            contextlib.redirect_stderr(sys.stderr if self.options.verbose else chatter),
            contextlib.redirect_stdout(chatter if silent else sys.stdout),
            contextlib.closing(execution),
        ):
            sys.argv[1:] = self._argv  # The workflow reads it to tell whether it is being archived.
            execution.succeeded = args_to_api(self.options, self._parser)
        logger.removeFilter(execution)
        while GRANTS:
            (grant := GRANTS.pop()).close()
            execution.signal = grant.signal
        return execution


def _require_writable(*folders: str | Path) -> None:
    """Snakemake would say this less plainly."""
    for folder in filter(Path.exists, map(Path, folders)):
        try:
            TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder.absolute())) from None


def _explanation(log: Path) -> str:
    text = log.read_text(encoding="utf-8") if log.exists() else ""
    _, explained, message = f"\n{text}".rpartition(f"\n{ERROR_PREFIX}")
    return message.strip() if explained else ""


def _with_bundled_profiles(options: Sequence[str]) -> Iterator[str]:
    """`--profile slurm` means ours, unless Snakemake finds one of the user's by that name."""
    for before, option in zip(["", *options], options, strict=False):
        name = option.removeprefix("--profile=")
        if before == "--profile" or name != option:
            ours = HOME / "profiles" / name.removeprefix("profiles/")
            if ours.is_dir() and not get_profile_dir(name):
                option = option.removesuffix(name) + str(ours)
        yield option


@contextlib.contextmanager
def _quiet_unless_exiting() -> Iterator[None]:
    """Hide Snakemake's note on profiles, but not its complaint about an option."""
    said = io.StringIO()
    try:
        with contextlib.redirect_stderr(said):
            yield
    except SystemExit:
        complaint = said.getvalue().rpartition("error: ")[2].strip()
        raise InputError("snakemake", complaint, "See `snakemake --help`.") from None
