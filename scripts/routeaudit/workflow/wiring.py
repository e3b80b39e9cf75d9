"""What the rules are written with: the study, its folders, and the call to a job."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout
from pydantic_core import to_json, to_jsonable_python

from routeaudit.config.base import read_yaml
from routeaudit.config.source import Source
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.files import HOME, content_digest, digest, files_under, read_text
from routeaudit.readers.formats import files_beside
from routeaudit.workflow.archive import attachments
from routeaudit.workflow.bare_source import BARE_STUDIES, study_around
from routeaudit.workflow.code import code_digest
from routeaudit.workflow.ledger_state import FOLDER_ENDING, LedgerState

if TYPE_CHECKING:
    from routeaudit.collect.interrupts import Grant

DEMO = HOME / "config" / "demo.yaml"
# With `exec`, a signal to the job reaches Python, and no shell dies of it first.
RUN_JOB = "exec {params.command} {log:q}"
SHORT = 16
# The launcher reads these, to tell a run that was stopped from one that failed.
GRANTS: list["Grant"] = []


def study_file_of(path: Path) -> Path:
    """The file itself, a bundled study such as `demo`, or a study with defaults around a table."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return path
    if not path.exists() and (bundled := HOME / "config" / f"{path}.yaml").exists():
        return bundled
    local_paths([Source(path=path)])
    return study_around(path)


def open_study(files: Iterable[Path], overrides: Mapping[str, Any]) -> tuple[Study, bool]:
    """The study that a command line names, and whether that command line allows spending."""
    *others, path = [*files] or [DEMO]
    if others:
        raise InputError(path, "a run takes one study file", "Put targets before --configfile.")
    settings = dict(overrides)
    # Snakemake hands over `live=false` as a string, which is truthy.
    live = str(settings.pop("live", False)).lower()
    if live not in ("true", "false"):
        raise InputError("--config", f"live can't be '{live}'", "Use true or false.")
    return Study.load(Path(path), settings), live == "true"


def history_marker(study: Study) -> Path:
    """Lives and dies with Snakemake's own records, without which a changed setting goes unseen."""
    return Path(".snakemake", "routeaudit", f"{study.study}.built")


@cache
def _lock(path: Path) -> FileLock:
    (lock := FileLock(path, timeout=0)).acquire()
    return lock


def lock_study(study: Study) -> None:
    """One run of a study at a time. Unlike Snakemake's own lock, this ends with the process."""
    try:
        _lock(history_marker(study).with_suffix(".lock").absolute())
    except Timeout:
        problem = "another run is building this study"
        raise InputError(study.results, problem, "Wait for it, or stop it.") from None


def claim_results(study: Study, file: Path) -> None:
    """`jan/study.yaml` and `feb/study.yaml` get one name, and would overwrite each other."""
    if file.parent == BARE_STUDIES or "study" in read_yaml(file)[0]:
        return
    record = history_marker(study).with_suffix(".owner")
    owner = Path(read_text(record)) if record.exists() else file
    if study.results.exists() and owner.exists() and not owner.samefile(file):
        problem = f"{study.results} has the results of {owner}, which this would overwrite"
        remedy = f"Add a name of its own as `study:`, or `study: {study.study}` to overwrite them."
        raise InputError(file, problem, remedy)
    if owner != file or not record.exists():
        record.write_text(str(file), encoding="utf-8")


def confine_cluster_job(workflow: Any) -> None:
    """Call after the last rule, so that a cluster job runs only the steps that it was sent for.

    Snakemake follows an input written as `rules.x.output` past `--allowed-rules`. A node would
    rerun any such step that looks stale from there, such as the paid checks that open a live run.
    """
    if workflow.remote_exec:
        for rule in workflow.rules:
            rule.dependencies.clear()


def local_paths(sources: Iterable[Source]) -> list[Path]:
    """The sources that must be here, and what is read with them. A URL is fixed by its hash."""
    local = [source for source in sources if not source.url]
    paths = [source.location for source in local]
    for path in paths:
        if not path.exists():
            remedy = f"Check the path: a relative one starts at {Path.cwd()}."
            raise InputError(path, "there is no such file or folder", remedy)
        if Path.cwd().is_relative_to(path.resolve()):
            problem = "results would be written into this folder, and then read as part of it"
            raise InputError(path, problem, "Run from outside it, or name a file in it.")
    return paths + [file for source in local for file in files_beside(source)]


@dataclass
class Wiring:
    study: Study
    study_file: Path
    live: bool
    use_conda: bool
    archiving: bool
    remote: bool
    """Whether this is a cluster job, which loads the rules again."""
    documents: dict[str, list[Path]] = field(default_factory=dict)
    """Each part's metrics files."""
    published: list[Path] = field(default_factory=list)
    """Every part's metrics files and tables of results."""
    figures: dict[str, Path] = field(default_factory=dict)
    """Each figure's name, and the metrics file that it is drawn from."""
    ledger_states: dict[str, LedgerState] = field(default_factory=dict)
    """By stage."""
    _sources: list[Source] = field(default_factory=list)
    _fingerprints: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, workflow: Any) -> "Wiring":
        settings = workflow.config_settings
        methods = {method.name for method in workflow.deployment_settings.deployment_method}
        study, live = open_study(settings.configfiles, settings.config)
        if use_conda := "CONDA" in methods:
            if not (HOME / "scripts").is_dir():
                remedy = "Run it from a checkout, or use this installation as it is."
                raise InputError("conda", "an installed wheel can't deploy environments", remedy)
            os.environ["ROUTEAUDIT_HOME"] = str(HOME)
        archiving = any(argument.partition("=")[0] == "--archive" for argument in sys.argv)
        study_file = Path([*settings.configfiles, DEMO][0])
        return cls(study, study_file, live, use_conda, archiving, workflow.remote_exec)

    def add_part(self, part: str, figures: Mapping[Path, list[str]], tables: list[Path]) -> None:
        """Add to a part of the report: metrics files, each with its figures, and tables."""
        self.documents.setdefault(part, []).extend(figures)
        self.published += [*figures, *tables]
        self.figures |= {
            f"{part}_{name}": path for path, names in figures.items() for name in names
        }

    def start_buying(self) -> None:
        """From here until a signal comes or the workflow ends, its jobs may spend."""
        from routeaudit.collect.interrupts import Grant
        from routeaudit.workflow.budgets import refuse_a_second_budget

        refuse_a_second_budget(self.study, self.study_file)
        GRANTS.append(Grant(self.permit))

    @property
    def permit(self) -> Path:
        return history_marker(self.study).with_suffix(".permit")

    def log(self, name: str) -> Path:
        return self.study.results / "logs" / f"{name}.log"

    def conda(self, name: str) -> str | None:
        """Only on request: any `conda:` directive makes `--archive` need conda."""
        return str(HOME / "envs" / f"{name}.yaml") if self.use_conda else None

    def evidence(self, sources: Iterable[Source]) -> list[Path]:
        """The files behind sources, for a rule's input. Their content is tracked by `job`."""
        return self._as_inputs(file for path in local_paths(sources) for file in files_under(path))

    def _as_inputs(self, files: Iterable[Path]) -> list[Path]:
        """Snakemake takes braces in a path for a wildcard. Only an archive needs every file."""
        plain = []
        for file in files:
            if "{" not in str(file):
                plain.append(file)
            elif self.archiving:
                raise InputError(file, "a path with braces can't be archived", "Rename it.")
        return plain

    def ledger_state(
        self,
        stage: str,
        files: Callable[[], Iterable[Path]],
        due: Callable[[], object] | None = None,
    ) -> LedgerState:
        """The input of the rules that read these `files` of the ledger.

        `due` says whether a live run has anything to buy. Without it, the paying rule must have
        the output `folder / "{state}"`. It then runs until it has left nothing to buy, and after
        that as other rules do: when its inputs, its settings or its code change.
        """
        folder = history_marker(self.study).with_suffix(f".{stage}{FOLDER_ENDING}")
        self.ledger_states[stage] = LedgerState(folder, files, due, self.live, self.remote)
        return self.ledger_states[stage]

    def job(
        self,
        function: str,
        *,
        reads: Iterable[Source] = (),
        spends: bool = False,
        imports: Iterable[str] | Callable[[Any], Iterable[str]] = (),
        **arguments: Any,
    ) -> dict[str, Any]:
        """A rule's params, for running `routeaudit.<function>` with `RUN_JOB`.

        The function gets `arguments`, the rule's wildcards and its named inputs and outputs, all
        as keywords. The job reruns when its code, its arguments or the content that it `reads`
        change. `imports` names any modules that the function loads by name. A job that `spends`
        exists only in live runs, so it is no part of the recipe of the results.
        """
        module = f"routeaudit.{function.partition(':')[0]}"
        given, reads = to_jsonable_python(arguments), [*reads]
        python = "python" if self.use_conda else sys.executable
        self._sources += reads

        def code(wildcards: Any) -> str:
            extra = imports(wildcards) if callable(imports) else imports
            return f"code:{code_digest(module, *extra)[:SHORT]}"

        def command(wildcards: Any, input: Any, output: Any) -> str:
            keywords = given | dict([*wildcards.items(), *input.items(), *output.items()])
            call = [f"routeaudit.{function}", to_json(keywords).decode()]
            return shlex.join([python, "-P", "-m", "routeaudit.workflow.job", *call])

        settings = f"settings:{digest(given)[:SHORT]}"
        data = f"data:{digest([content_digest(path) for path in local_paths(reads)])[:SHORT]}"
        if not spends:
            self._fingerprints += [code_digest(module), settings, data]
        # Snakemake doesn't track `command`, which depends on the inputs, so paths can move freely.
        return {"code": code, "settings": settings, "data": data, "command": command}

    def recipe(self, modules: Iterable[str]) -> str:
        """One fingerprint of all that the rules so far depend on, and of these modules."""
        return digest([self._fingerprints, code_digest(*modules)])

    def attachments(self) -> list[Path]:
        """More inputs for the default target, while it is being archived."""
        if not self.archiving:
            return []
        return self._as_inputs(attachments(self.study, self.study_file, self._sources))
