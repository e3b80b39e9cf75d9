"""The agent's view of a challenge. The hidden tests and the known fix never enter its sandbox."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from routeaudit.sandbox.backends import Result, Sandbox, Sandboxes
from routeaudit.sandbox.testbed import GIT, RECORDS, in_testbed, open_testbed
from routeaudit.tables.challenges import Challenge

MAX_DIFF_BYTES = 16 * 2**20
DIFF_TIMEOUT = 300

# An image's repository may know later commits. Fetching HEAD into a new one brings only its past.
DROP_LATER_COMMITS = f"""
cd /testbed
git config --global --add safe.directory '*'
git init -q {RECORDS}/past
git -C {RECORDS}/past fetch -q --no-tags --update-shallow /testbed HEAD
for kept in info modules; do
  if [ -e .git/$kept ]; then rm -rf {RECORDS}/past/.git/$kept; mv .git/$kept {RECORDS}/past/.git; fi
done
rm -rf .git && mv {RECORDS}/past/.git .git
git reset -q FETCH_HEAD
"""
# Some Multimodal images hold the pictures that the hidden tests expect.
DROP_PICTURES = "if [ -e /swebench/image_assets ]; then rm -rf /swebench/image_assets; fi"
# A nested repository with no commit can't be added, which git reports with status 1.
ADD = f"cd /testbed && {{ {GIT} add -A --ignore-errors 2> /dev/null || [ $? = 1 ]; }}"
# Tracked files count even where a .gitignore matches them.
RECORD_BASE = f"""
cd /testbed
git ls-files -sz | sed -z '/^160000/d; s/^[^\\t]*\\t//' |
  {GIT} update-index --add --remove -z --stdin
{ADD}
{GIT} write-tree
"""
DIFF = "diff-index --cached --patch --binary --full-index --no-renames --ignore-submodules"
AS_BINARY = f"echo '* -diff' >> {RECORDS}/info/attributes"
AS_BEFORE = f"sed -i '$d' {RECORDS}/info/attributes"


class TreeLost(Exception):
    """The agent left its working tree in a state that can't be captured."""


@dataclass(frozen=True)
class Workspace:
    sandbox: Sandbox
    variables: dict[str, str]
    base_tree: str

    def run(self, command: str, timeout: float) -> Result:
        return self.sandbox.run(in_testbed(command, self.variables), timeout)

    def diff(self) -> str:
        """All changes since the start, new files included. Equal trees give equal text."""
        capture = f"{ADD} && {GIT} {DIFF} {self.base_tree}"
        try:
            return self._capture(capture).decode()
        except UnicodeDecodeError:
            # Git's binary form is ASCII, so a file in another encoding keeps its bytes in JSON.
            return self._capture(f"{AS_BINARY} && {capture} && {AS_BEFORE}").decode()

    def _capture(self, command: str) -> bytes:
        done = self.sandbox.run(f"exec 2> /dev/null; {command}", DIFF_TIMEOUT, MAX_DIFF_BYTES)
        if done.cut:
            raise TreeLost("the changes to the working tree are over 16 MiB")
        if done.returncode:
            raise TreeLost("git can no longer read the working tree")
        return done.raw


@contextmanager
def open_workspace(sandboxes: Sandboxes, challenge: Challenge) -> Iterator[Workspace]:
    variables = challenge.variables
    with open_testbed(sandboxes, challenge) as sandbox:
        if challenge.in_image:
            sandbox.check(DROP_LATER_COMMITS + DROP_PICTURES)
            # SWE-bench's images activate their environment there.
            variables = {"BASH_ENV": "/root/.bashrc", **variables}
        yield Workspace(sandbox, variables, sandbox.check(RECORD_BASE).split()[-1])
