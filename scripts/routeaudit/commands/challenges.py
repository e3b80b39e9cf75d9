"""Write challenge specs, one JSON file each. A spec that is already in the folder is kept."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from routeaudit.errors import InputError
from routeaudit.words import count, listing

if TYPE_CHECKING:
    from routeaudit.tables.challenges import Challenge

NO_CANDIDATE = "no change to both Python source and a test module"

# A challenge's id, and a way to make it, which gives the reason where there is none to be made.
Candidates = Iterator[tuple[str, Callable[[], "Challenge | str"]]]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help="verified, multimodal, toy, a SWE-bench .parquet file or a git repository")
    add("-o", "--output", type=Path, default=Path("challenges"), help="default: challenges/")
    add("--limit", type=int, metavar="N", help="stop at this many challenges")
    add = parser.add_argument_group("for a git repository").add_argument
    add("--test-command", default="python3 -m pytest", help="default: python3 -m pytest")
    add("--environment", type=Path, help="a venv with the project's dependencies and pytest")
    add("--image", help="or an image that has them, with bash and git")
    add("--sandbox", choices=["docker", "apptainer"], default="docker", help="what runs --image")
    add("--commits", default="HEAD", help="a revision or a range, such as v1.0..main")
    add("--timeout", type=float, default=600, help="seconds for one run of the tests")
    add(
        "--generated",
        action="append",
        default=[],
        metavar="GLOB",
        help="ignored files that the tests need, such as '*.mo'; the agent will see them",
    )
    add("--verbose", action="store_true", help="name every commit left out, with all test output")


def main(args: Namespace) -> int:
    written = kept = 0
    for name, make in _candidates(args):
        if args.limit is not None and written + kept >= args.limit:
            break
        if (args.output / f"{name}.json").exists():
            kept += 1
        elif isinstance(made := make(), str):
            print(f"left out {made}", file=sys.stderr)
        else:
            made.save(args.output)
            written += 1
    if not written + kept:
        remedy = (
            "A commit must change Python source, and tests that fail without that change. "
            "If the tests lack a file that git ignores, build it, and name it with --generated."
        )
        is_repository = Path(args.source).is_dir()
        remedy = remedy if is_repository else "Check its rows, and --limit."
        raise InputError(args.source, "this gave no challenge", remedy)
    print(f"Wrote {count(written, 'spec')} to {args.output}" + f", beside {kept} kept" * bool(kept))
    return 0


def _candidates(args: Namespace) -> Candidates:
    from routeaudit.readers.fetch import fetch
    from routeaudit.readers.swebench_rows import DATASETS
    from routeaudit.tables.challenge_files import TOY, load_challenge, load_challenges

    path = Path(args.source).expanduser()
    if args.source == TOY:
        names = [toy.instance_id for toy in load_challenges(TOY)]
        return ((name, partial(load_challenge, TOY, name)) for name in names)
    if source := DATASETS.get(args.source):
        return _rows(fetch(source), str(source.url))
    if path.is_file():
        return _rows(path, path.name)
    if path.is_dir():
        return _commits(path, args)
    remedy = f"Name {', '.join(DATASETS)}, {TOY}, a .parquet file or a git repository's folder."
    raise InputError(path, "there is no such data set, file or folder", remedy)


def _rows(path: Path, dataset: str) -> Candidates:
    from routeaudit.readers.swebench_rows import challenge_of, read_rows

    def make(number: int) -> "Challenge | str":
        try:
            return challenge_of(rows[number], dataset, f"{path}, row {number + 1}")
        except InputError as error:
            return str(error)

    rows = read_rows(path)
    return ((row["instance_id"], partial(make, number)) for number, row in enumerate(rows))


def _commits(repository: Path, args: Namespace) -> Candidates:
    if bool(args.environment) == bool(args.image):
        remedy = "Give either --environment with a venv, or --image."
        raise InputError(repository, "its tests need one place to run", remedy)

    from tqdm import tqdm

    from routeaudit.sandbox.backends import Backend, SandboxError, Sandboxes
    from routeaudit.sandbox.commits import Commit, Project, UnusableCommit
    from routeaudit.sandbox.generated import files_matching

    def make(commit: Commit) -> "Challenge | str":
        try:
            return project.challenge_of(commit)
        except UnusableCommit as reason:
            output = reason.lines if args.verbose else reason.gist
            return "\n    ".join([f"{commit.hash[:12]}: {reason}", *output])
        except SandboxError as error:
            raise InputError(backend, str(error), "Mend that, and run this again.") from None

    backend: Backend = args.sandbox if args.image else "bubblewrap"
    if generated := files_matching(repository, args.generated):
        print(f"The agent will see {listing(generated)}", file=sys.stderr)
    passed_over = 0
    with TemporaryDirectory() as scratch:
        sandboxes = Sandboxes(backend, Path(scratch))
        where = args.image, args.environment, sandboxes, Path(scratch)
        project = Project(repository, args.test_command, *where, args.timeout, generated)
        commits = tqdm(project.commits(args.commits), unit=" commits", leave=False, disable=None)
        for commit in commits:
            if commit.changes_code_and_tests:
                yield project.name_of(commit), partial(make, commit)
            elif args.verbose:
                print(f"left out {commit.hash[:12]}: {NO_CANDIDATE}", file=sys.stderr)
            else:
                passed_over += 1
    if passed_over:
        print(f"left out {count(passed_over, 'commit')}: {NO_CANDIDATE}", file=sys.stderr)
