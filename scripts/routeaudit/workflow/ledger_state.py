"""How rules follow the ledger, which is no rule's input or output.

A rule that reads the ledger takes a state file as its input: a fingerprint of the records that a
stage's results were made from. While that still holds, no rule need make the file. Once it doesn't,
or there is something to buy, the input is the next in a numbered series, which the stage's last
paying rule makes in a live run, and a rule of `ledger.smk` in any other.

One file of a fixed name won't do. Snakemake would rebuild it, and all that follows, whenever it was
last made by another rule or from other inputs.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from routeaudit.ledger.store import fingerprint

COMPLETE = "complete"
FOLDER_ENDING = "-ledger"


def write_state(state: Path, files: Iterable[Path], complete: bool) -> None:
    """For a paying job. `complete` says that it left nothing to buy."""
    state.write_text(f"{fingerprint(files)} {COMPLETE * complete}", encoding="ascii")


class LedgerState:
    """An input function. It reads the ledger only when Snakemake calls it, and writes nothing."""

    def __init__(
        self,
        folder: Path,
        files: Callable[[], Iterable[Path]],
        due: Callable[[], object] | None,
        live: bool,
        remote: bool,
    ) -> None:
        self.folder, self._files, self._due = folder, files, due
        self._live, self._remote = live, remote
        self.next = folder / str(self._latest() + 1)

    def __call__(self, wildcards: Any) -> Path:
        return self._current

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self._files())

    @cached_property
    def _current(self) -> Path:
        latest = self.folder / str(self._latest())
        if self._remote:  # The process that sent this job has settled it.
            return latest
        saved = latest.read_text(encoding="ascii").split() if latest.exists() else []
        if self._live and (self._due() if self._due else COMPLETE not in saved):
            return self.next
        return latest if self.fingerprint in saved else self.next

    def _latest(self) -> int:
        names = (path.name for path in self.folder.glob("*"))
        return max((int(name) for name in names if name.isdecimal()), default=0)
