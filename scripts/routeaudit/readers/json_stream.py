"""JSON that may be too large to hold, read a value at a time.

The standard decoder does the parsing, since faster ones refuse the NaN that Python's tools write.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from routeaudit.errors import InputError
from routeaudit.readers.formats import COPY_AGAIN, text_of

T = TypeVar("T")
CHUNK = 2**20
# Of any one value. It also keeps a broken file from being read whole in search of a value's end.
MAX_CHARACTERS = 2**28
_DECODER, _SPACE = json.JSONDecoder(), re.compile(r"\s*")


def members(path: Path, *place: str) -> Iterator[tuple[str, Any]]:
    """An object's members, under dotted names. The list at `place` comes an item at a time."""
    with text_of(path) as file:
        yield from _Stream(path, file).members(place)


def lines(path: Path) -> Iterator[tuple[int, Any]]:
    """The records of JSON Lines, each with its line's number."""
    with text_of(path) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield number, json.loads(line)
            except json.JSONDecodeError as error:
                raise _broken(f"{path}, row {number}", error.msg) from None


def typed(value: Any, kind: type[T], where: object, what: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        remedy = "Use the file as its tool wrote it, or name the right `format:`."
        raise InputError(where, f"this is not {what} ({error})", remedy) from None


def _broken(where: str, fault: str) -> InputError:
    return InputError(where, f"broken JSON ({fault})", COPY_AGAIN)


class _Stream:
    def __init__(self, path: Path, file: IO[str]) -> None:
        self.path, self.file = path, file
        self.text, self.at, self.lines_dropped = "", 0, 0

    def members(self, place: tuple[str, ...], prefix: str = "") -> Iterator[tuple[str, Any]]:
        for _ in self._each("{", "}"):
            key = self._value()
            self._take(":")
            name, is_on_the_way = f"{prefix}{key}", place[:1] == (key,)
            if is_on_the_way and place[1:] and self._next() == "{":
                yield from self.members(place[1:], f"{name}.")
            elif is_on_the_way and not place[1:] and self._next() == "[":
                yield from ((name, self._value()) for _ in self._each("[", "]"))
            else:
                yield name, self._value()

    def _each(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each item, for the caller to read it."""
        self._take(opening)
        while self._next() != closing:
            yield
            if self._next() != closing:
                self._take(",")
        self._take(closing)

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                if len(self.text) > MAX_CHARACTERS or not self._read_more():
                    raise self._fault(error.msg, error.pos) from None
                continue
            # A number may go on in the next chunk, even after "1e-".
            if end + 2 < len(self.text) or not self._read_more():
                self.at = end
                return value

    def _take(self, mark: str) -> None:
        if self._next() != mark:
            raise self._fault(f"Expecting '{mark}'", self.at)
        self.at += 1

    def _next(self) -> str:
        """The next character that isn't a space, or nothing at the end of the file."""
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _read_more(self) -> bool:
        """It doubles what is held, so that a long value is tried only a few times."""
        if more := self.file.read(max(CHUNK, len(self.text) - self.at)):
            self.lines_dropped += self.text.count("\n", 0, self.at)
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def _fault(self, fault: str, position: int) -> InputError:
        line = self.lines_dropped + self.text.count("\n", 0, position) + 1
        return _broken(f"{self.path}, line {line}", fault)
