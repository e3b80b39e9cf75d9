"""What `--archive` must pack beside what Snakemake finds. It would skip these, and exit 0."""

import atexit
import os
import shutil
import subprocess
from pathlib import Path

from routeaudit.config.collect import EXAMPLE_PROMPTS
from routeaudit.config.lanes import Overlay
from routeaudit.config.routing import EMBEDDINGS, TFIDF
from routeaudit.config.source import Source
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.files import HOME, PACKAGE, files_under
from routeaudit.ledger.store import Ledger
from routeaudit.readers.formats import files_beside
from routeaudit.tables.challenge_files import load_challenges
from routeaudit.tables.toy import TOY_FILE

WORKFLOW_COPY = Path("routeaudit-workflow")
_WORKFLOW = "LICENSE Makefile README.md Snakefile config envs profiles pyproject.toml rules"
_BUNDLED = [HOME / "config" / "problems.csv", EXAMPLE_PROMPTS, TOY_FILE]
_BUILD_FIRST = "Build the study, then archive it."
_SHORTEST_KEY = 8


def attachments(study: Study, study_file: Path, sources: list[Source]) -> list[Path]:
    _refuse_a_variation()
    # What comes with the workflow is found again wherever that is installed.
    paths = [source.location for source in sources if source.location not in _BUNDLED]
    paths += [file for source in sources for file in files_beside(source)]
    paths += [study.registry] if isinstance(study.registry, Path) else []
    paths += [study.prices] if study.prices.exists() else []
    if study_file.resolve().parent != (HOME / "config").resolve():
        paths.append(Path(os.path.relpath(study_file)))
    for path in map(packable, paths):
        if not path.exists():
            raise InputError(path, "this isn't downloaded yet", _BUILD_FIRST)
    _require_embeddings(study)
    _require_stamps(study)
    files = [file for path in paths for file in files_under(path)]
    ledgers = sorted({stage.ledger.expanduser() for stage in study.paying_stages})
    files += [file for root in ledgers for file in Ledger(packable(root)).files()]
    _refuse_secrets(study, files)
    return files + _workflow()


def packable(path: Path) -> Path:
    """A path that the study file names must lead to the same place once it is unpacked."""
    if path.is_absolute() or os.pardir in Path(os.path.normpath(path)).parts:
        remedy = "Copy or link it into the working folder, and name it by a relative path."
        raise InputError(path, "an archive can't hold what lies outside the working folder", remedy)
    return path


def _refuse_a_variation() -> None:
    """The archive doesn't record its command line, so that must not shape the study."""
    from snakemake.cli import get_argument_parser

    options = get_argument_parser().parse_args()
    if options.config:
        remedy = "Write the settings in the study file, and leave out --config."
        raise InputError("--archive", "settings on the command line would be lost", remedy)
    if {*options.targets} - {"all"}:
        raise InputError("--archive", "an archive holds a whole study", "Leave out the target.")


def _require_embeddings(study: Study) -> None:
    routing = study.routing
    has_text = "routing" in study.parts and (study.tasks or study.collect)
    if has_text and routing.reads_text and routing.embedder != TFIDF:
        vectors = study.results / "tables" / "vectors.npy"
        if not vectors.exists():
            raise InputError(EMBEDDINGS, "the tasks aren't embedded yet", _BUILD_FIRST)


def _require_stamps(study: Study) -> None:
    """No repository, environment or image is packed, so a rebuild must need none to stamp."""
    if not (study.stamp and study.collect and study.challenges):
        return
    if study.collect.sandbox != "bubblewrap":
        # These grades are filed under the image's digest, so they hold on any machine.
        if not (steps := study.results / "stamps" / "steps.parquet").exists():
            raise InputError(steps, "the runs aren't stamped yet", _BUILD_FIRST)
        return
    for challenge in load_challenges(study.challenges):
        if folder := challenge.repository or challenge.environment:
            problem = f"another machine would need {folder} to stamp this, and no archive holds it"
            remedy = "Archive the study without `stamp`. Every outcome and step is kept."
            raise InputError(challenge.instance_id, problem, remedy)


def _workflow() -> list[Path]:
    """The code itself. From outside a checkout, it is copied in as an installable project."""
    places = {Path(name): HOME / name for name in _WORKFLOW.split()}
    places[Path("scripts", "routeaudit")] = PACKAGE
    files = {
        place / file.relative_to(root): file
        for place, root in places.items()
        for file in files_under(root)
        if not any(
            part[0] == "." or part in ("__pycache__", "_bundled")
            for part in file.relative_to(root).parts
        )
    }
    for folder in (Path(), WORKFLOW_COPY):
        if folder.resolve() == HOME.resolve():
            return [folder / place for place in files]
    if WORKFLOW_COPY.exists():
        raise InputError(WORKFLOW_COPY, "the archive's code is gathered here", "Move this away.")
    atexit.register(shutil.rmtree, WORKFLOW_COPY.absolute())
    for place, file in files.items():
        (WORKFLOW_COPY / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, WORKFLOW_COPY / place)
    return [WORKFLOW_COPY / place for place in files]


def _refuse_secrets(study: Study, files: list[Path]) -> None:
    """Beside these, Snakemake packs every file that git tracks here."""
    registries = [study.known_models]
    if study.collect and study.collect.lanes:
        registries.append(Overlay.load(study.collect.overlay))
    names = [provider.api_key_env for known in registries for provider in known.providers.values()]
    values = [os.environ.get(name, "").strip() for name in names if name]
    keys = [os.fsencode(key) for key in values if len(key) >= _SHORTEST_KEY]
    listed = subprocess.run(["git", "ls-files", "--recurse-submodules", "-z"], capture_output=True)
    tracked = {Path(os.fsdecode(name)) for name in listed.stdout.split(b"\0")}
    for path in filter(Path.is_file, sorted({*files, *tracked})):
        if path.name == ".env" or any(key in path.read_bytes() for key in keys):
            untrack = f"Untrack it with `git rm --cached {path}`."
            remedy = untrack if path in tracked else "Take the secret out of the study's files."
            raise InputError(path, "the archive would hold this secret", remedy)
