"""Challenges from the commits of a git repository that change both source and tests."""

import os
import re
import shlex
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from routeaudit.errors import InputError
from routeaudit.sandbox.backends import Sandboxes
from routeaudit.sandbox.diffs import belongs_to_tests, is_test_module
from routeaudit.sandbox.generated import giving_away, version_files
from routeaudit.sandbox.grader import Grader
from routeaudit.sandbox.grading import PASSING, Ungraded, results_in, run_tests
from routeaudit.sandbox.testbed import host_git
from routeaudit.tables.challenges import Challenge

# One line per test, whatever the project's own options, and no stop at the first failure.
# What a test prints is left out, since it could be read as a result.
PYTEST_OPTIONS = (
    "-rA --tb=short --show-capture=no --color=no --maxfail=0 --continue-on-collection-errors"
)
NOT_INSTALLED = re.compile(r"No module named pytest|\S+: command not found")


class UnusableCommit(Exception):
    """Why a commit makes no challenge, with the output of the tests that shows it."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.lines = [line for line in log.splitlines() if line.strip() and line[:5] != ">>>>>"]

    @property
    def gist(self) -> list[str]:
        """pytest's first errors and its closing line, or else its last words."""
        errors = [*dict.fromkeys(line for line in self.lines if re.match(r"E   \S", line))]
        last = self.lines[-1:] if errors else self.lines[-5:]
        return [line[:200] for line in dict.fromkeys([*errors[:5], *last])]


@dataclass(frozen=True)
class Commit:
    hash: str
    parent: str
    paths: list[str]

    @property
    def tests(self) -> list[str]:
        return [path for path in self.paths if belongs_to_tests(path)]

    @property
    def source(self) -> list[str]:
        return [path for path in self.paths if not belongs_to_tests(path)]

    @property
    def changes_code_and_tests(self) -> bool:
        has_code = any(path.endswith(".py") for path in self.source)
        return has_code and any(map(is_test_module, self.tests))


@dataclass(frozen=True)
class Project:
    repository: Path
    test_command: str
    image: str | None
    environment: Path | None
    sandboxes: Sandboxes
    cache: Path
    timeout: float
    generated: dict[str, bytes]
    """The checkout's ignored files that the user asked for."""

    def commits(self, revisions: str) -> Iterator[Commit]:
        """Newest first. A merge counts as one change, against the branch that it joined."""
        if inner := self._git("rev-parse", "--show-prefix").strip():
            problem = f"this is the folder {os.fsdecode(inner)} of a repository"
            raise InputError(self.repository, problem, "Name the repository's top folder.")
        listed = self._git("rev-list", "--first-parent", "--parents", "--end-of-options", revisions)
        for own, *parents in map(str.split, listed.decode().splitlines()):
            if parents:
                changed = self._git("diff-tree", "-r", "-z", "--name-only", parents[0], own)
                yield Commit(own, parents[0], os.fsdecode(changed).split("\0")[:-1])

    def name_of(self, commit: Commit) -> str:
        name = re.sub(r"[^A-Za-z0-9]+", "_", self.repository.resolve().name).strip("_")
        return f"{name[:100] or 'repo'}-{commit.hash[:12]}"

    def challenge_of(self, commit: Commit) -> Challenge:
        """Derive the two lists by running the tests. The gate runs them again, and must agree."""
        self._refuse_installed_copy(commit)
        draft = self._draft(commit)
        after, log = self._passing(draft, draft.patch)
        if not after:
            raise UnusableCommit("no test passes after the commit", log)
        before, _ = self._passing(draft, "")
        if not after - before:
            raise UnusableCommit("no test fails before the commit and passes after it", log)
        lists = {"FAIL_TO_PASS": sorted(after - before), "PASS_TO_PASS": sorted(after & before)}
        challenge = Challenge.model_validate(draft.model_dump() | lists)
        if reason := Grader(self.sandboxes, challenge, self.cache, self.timeout).rejection():
            raise UnusableCommit(f"on a second run {reason}")
        return challenge

    def _draft(self, commit: Commit) -> Challenge:
        kept = self._git("ls-tree", "-rz", "--name-only", commit.hash, "--", *commit.tests)
        modules = [*filter(is_test_module, os.fsdecode(kept).split("\0"))]
        if not modules:
            raise UnusableCommit("it only deletes tests")
        message = self._git("log", "-1", "--no-show-signature", "--format=%B", commit.hash)
        if not message.strip():
            raise UnusableCommit("it has no message")
        files = shlex.join(f"./{module}" for module in modules)
        patch = self._diff(commit, commit.source)
        return Challenge(
            instance_id=self.name_of(commit),
            repo=self.repository.resolve().name,
            problem_statement=message.decode(errors="replace").strip(),
            image=self.image,
            environment=self.environment,
            repository=self.repository,
            base_commit=commit.parent,
            generated=self._generated(commit, patch),
            variables={"PYTHONPATH": "/testbed:/testbed/src"},
            patch=patch,
            test_patch=self._diff(commit, commit.tests),
            test_command=f"{self.test_command} {PYTEST_OPTIONS} {files}",
            FAIL_TO_PASS=["not known yet"],
        )

    def _generated(self, commit: Commit, patch: str) -> dict[str, str]:
        """Those that the user named were built from later source, and may hold the fix."""
        if name := giving_away(self.generated, commit.paths, patch):
            raise UnusableCommit(f"the generated file {name} may give the fix away")
        files, tracked = dict(self.generated), set()
        # The commit may itself be the one that brings in a version file.
        for revision in (commit.parent, commit.hash):
            names = os.fsdecode(self._git("ls-tree", "-rz", "--name-only", revision)).split("\0")
            files |= version_files(self.repository, revision, names)
            tracked.update(names)
        absent = files.keys() - tracked
        return {name: b64encode(files[name]).decode() for name in sorted(absent)}

    def _passing(self, draft: Challenge, patch: str) -> tuple[set[str], str]:
        """The tests that pass, and the log."""
        try:
            log = run_tests(self.sandboxes, draft, patch, self.timeout)
        except Ungraded as error:
            raise UnusableCommit(str(error)) from None
        results = results_in(draft, log) or {}
        if not results and (missing := NOT_INSTALLED.search(log)):
            remedy = "Name an --environment or an --image in which the test command works."
            raise InputError(self.test_command, f"this can't run ({missing[0]})", remedy)
        passing = {test for test, status in results.items() if status in PASSING and "::" in test}
        return passing, log

    def _refuse_installed_copy(self, commit: Commit) -> None:
        """It would hold the fixes, for the agent to read."""
        for packages in self.environment.glob("lib/*/site-packages") if self.environment else ():
            for path in commit.source:
                if path.endswith(".py") and (copy := packages / path.removeprefix("src/")).exists():
                    problem = "the environment holds a copy of the project, with its later fixes"
                    raise InputError(copy, problem, "Uninstall it, or use `pip install -e`.")

    def _diff(self, commit: Commit, paths: list[str]) -> str:
        diff = self._git("diff-tree", "-p", "--binary", commit.parent, commit.hash, "--", *paths)
        try:
            return diff.decode()
        except UnicodeDecodeError:
            raise UnusableCommit("it changes text that is not UTF-8") from None

    def _git(self, *arguments: str) -> bytes:
        return host_git(self.repository, *arguments)
