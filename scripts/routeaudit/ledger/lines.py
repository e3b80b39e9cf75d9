"""The ledger's append-only files: a JSON object per line."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.ledger.store import FORMAT, RESTORE, check_format, now, writing_to
from routeaudit.llm.faults import Halt

T = TypeVar("T")


class JsonLines:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = self.count = 0

    def unread(self) -> Iterator[Json]:
        """The whole lines added since the last reading."""
        size = self.path.stat().st_size if self.path.exists() else 0
        if size < self._offset:
            remedy = "Run again: the spend is first worked out from the tapes."
            raise Halt(self.path, "this file was cut while it was in use", remedy)
        if size == self._offset:
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                where = f"{self.path}, line {self.count + 1}"
                try:
                    entry = json.loads(line)
                except ValueError:
                    raise InputError(where, "this line is damaged", RESTORE) from None
                check_format(entry, where)
                self._offset += len(line)
                self.count += 1
                yield entry

    def append(self, event: str, fields: Json, durable: bool = True) -> None:
        """The caller holds the file's lock."""
        entry = {"format": FORMAT, "event": event, "time": now()} | fields
        with writing_to(self.path), self.path.open("a+b") as file:
            # Half a line is a write that a crash cut short, so nothing was done on its word.
            file.seek(self._offset)
            unread = file.read()
            if torn := len(unread.rpartition(b"\n")[2]):
                file.truncate(self._offset + len(unread) - torn)
            file.write(json.dumps(entry, allow_nan=False).encode() + b"\n")
            file.flush()
            if durable:
                os.fsync(file.fileno())


def typed(entry: Json, kind: type[T]) -> T:
    """A line as a dataclass. A format may gain fields, so those that it doesn't name are let be."""
    return msgspec.convert(entry, kind)
