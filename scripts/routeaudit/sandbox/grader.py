"""Tests each distinct tree once, and tells whether a challenge's tests can be trusted."""

from collections.abc import Iterable
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

from routeaudit.files import Json, digest, file_digest
from routeaudit.ledger.store import Ledger
from routeaudit.sandbox.backends import SandboxError, Sandboxes
from routeaudit.sandbox.grading import TIMED_OUT, Grade, grade
from routeaudit.tables.challenges import Challenge
from routeaudit.words import listing

KIND = "tree"


class Grader:
    """A diff against the base fixes every byte of a tree, so the diff is the tree's name.

    No file is left out of that name: a test runner may import any script, or list any folder.
    """

    def __init__(
        self, sandboxes: Sandboxes, challenge: Challenge, cache: Path, timeout: float
    ) -> None:
        self.sandboxes, self.challenge, self.timeout = sandboxes, challenge, timeout
        self.test_runs = 0
        self._cache = Ledger(cache)
        self._controls = {
            "the known fix": (challenge.patch, "success"),
            "the bare base": ("", "failure"),
        }
        self._yardstick = challenge.patch if challenge.eval_type == "fail_only" else None
        self._seen: dict[str, Grade] = {}

    def grade(self, diff: str) -> Grade:
        tree = digest(diff)
        if tree not in self._seen:
            self._seen[tree] = self._recall(tree) or self._test(tree, diff)
        return self._seen[tree]

    def rejection(self) -> str | None:
        """Why the challenge is inadmissible, unless its known fix succeeds and its base fails."""
        for name, (diff, expected) in self._controls.items():
            found = self.grade(diff)
            if found.transient:
                raise SandboxError(found.reason)
            if found.status != expected:
                return f"with {name}, {_describe(found)}"
        return None

    def needs_sandbox(self, diffs: Iterable[str]) -> bool:
        """Whether the gate, or the trees of an admissible challenge, have anything left to test."""
        for diff, expected in self._controls.values():
            if not (found := self._recall(digest(diff))):
                return True
            if found.status != expected:
                return False
        return not all(self._recall(digest(diff)) for diff in diffs)

    def _recall(self, tree: str) -> Grade | None:
        for timed_out in (False, True):
            if record := self._cache.get(KIND, self._identity(tree, timed_out)):
                return Grade.model_validate(record.body)
        return None

    def _test(self, tree: str, diff: str) -> Grade:
        whole = None
        if self._yardstick not in (None, diff):
            fix = self.grade(self.challenge.patch)
            if fix.extent is None:  # With nothing to go by, no grade may be given or kept.
                reason = f"with the known fix, {_describe(fix)}"
                return Grade(status="infra", reason=reason, transient=True)
            whole = fix.extent
        self.test_runs += 1
        found = grade(self.sandboxes, self.challenge, diff, self.timeout, whole)
        if found.transient:
            return found
        identity = self._identity(tree, found.reason == TIMED_OUT)
        return Grade.model_validate(self._cache.put(KIND, identity, found.model_dump()).body)

    def _identity(self, tree: str, timed_out: bool) -> Json:
        """A time-out holds only for that limit, and any other result for every limit."""
        limit = {"timeout": float(self.timeout)} if timed_out else {}
        return {"tree": tree, "instrument": self._fingerprint} | limit

    @cached_property
    def _fingerprint(self) -> str:
        sandbox = self.sandboxes.fingerprint(self.challenge)
        return digest([self.challenge.digest, self._yardstick, sandbox, _code()])


@cache
def _code() -> list[str]:
    """The code that stands between a diff and its grade."""
    here = Path(__file__).parent
    files = [here / name for name in ("grading.py", "summaries.py", "testbed.py")]
    files += sorted(here.glob("backends/*.*"))
    return [version("swebench"), *map(file_digest, files)]


def _describe(found: Grade) -> str:
    if found.status == "success":
        return "the tests pass"
    return found.reason or f"these tests fail: {listing(found.failing, most=3)}"
