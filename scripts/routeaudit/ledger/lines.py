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
    def __init__(self, path: Path, is_copy: bool = False) -> None:
        """A damaged line is an error, unless what the file says can be worked out again."""
        self.path, self._is_copy = path, is_copy
        self._offset = self.count = 0
        self._is_torn = False

    def unread(self) -> Iterator[Json]:
        """The whole lines added since the last reading."""
        try:
            size = self.path.stat().st_size
        except (FileNotFoundError, NotADirectoryError):
            size = 0
        self._is_torn = False
        if size < self._offset:
            remedy = "Run again: the spend is first worked out from the tapes."
            raise Halt(self.path, "this file was cut while it was in use", remedy)
        if size == self._offset:
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    self._is_torn = True
                    return
                where = f"{self.path}, line {self.count + 1}"
                try:
                    entry = json.loads(line)
                except ValueError:
                    if not self._is_copy:
                        raise InputError(where, "this line is damaged", RESTORE) from None
                    entry = {"format": FORMAT, "event": "damaged"}
                check_format(entry, where)
                self._offset += len(line)
                self.count += 1
                yield entry

    def append(self, event: str, fields: Json, durable: bool = True) -> Json:
        """The caller holds the file's lock, and has read every whole line."""
        entry = {"format": FORMAT, "event": event, "time": now()} | fields
        line = json.dumps(entry, allow_nan=False).encode() + b"\n"
        with writing_to(self.path, is_new=not self._offset):
            file = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
            try:
                # Half a line is a write that a crash cut short, so nothing was done on its word.
                if self._is_torn:
                    os.ftruncate(file, self._offset)
                self._is_torn, rest = True, line
                while rest:
                    rest = rest[os.write(file, rest) :]
                if durable:
                    os.fsync(file)
            finally:
                os.close(file)
        self._offset, self.count, self._is_torn = self._offset + len(line), self.count + 1, False
        return entry


def typed(entry: Json, kind: type[T]) -> T:
    """A line as a dataclass. A format may gain fields, so those that it doesn't name are let be."""
    return msgspec.convert(entry, kind)
