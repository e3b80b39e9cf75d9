"""Reading a stored result back as its type."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from routeaudit.files import read_json

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Pending:
    """Stands in for a result while the study has nothing to score."""

    headline: str
    simulated: bool
    empty: bool = True


def read_as(path: Path, kind: type[T]) -> T:
    return TypeAdapter(kind).validate_python(read_json(path))


def read_result(path: Path, kind: type[T]) -> T | Pending:
    stored = read_json(path)
    if stored.get("empty"):
        return TypeAdapter(Pending).validate_python(stored)
    return TypeAdapter(kind).validate_python(stored)
