"""The ledger's append-only files: a JSON object per line, each on disk before the next step."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.ledger.store import FORMAT, RESTORE, check_format, now

T = TypeVar("T")


class JsonLines:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = self._count = 0

    def unread(self) -> Iterator[Json]:
        """The whole lines added since the last reading."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                where = f"{self.path}, line {self._count + 1}"
                try:
                    entry = json.loads(line)
                except ValueError:
                    raise InputError(where, "this line is damaged", RESTORE) from None
                check_format(entry, where)
                self._offset += len(line)
                self._count += 1
                yield entry

    def append(self, event: str, fields: Json) -> None:
        """The caller holds the file's lock."""
        entry = {"format": FORMAT, "event": event, "time": now()} | fields
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            # Half a line is a write that a crash cut short, so nothing was done on its word.
            file.seek(self._offset)
            unread = file.read()
            if torn := len(unread.rpartition(b"\n")[2]):
                file.truncate(self._offset + len(unread) - torn)
            file.write(json.dumps(entry, allow_nan=False).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())


def typed(entry: Json, kind: type[T]) -> T:
    """A line as a dataclass. A format may gain fields, so those that it doesn't name are let be."""
    return msgspec.convert(entry, kind)
