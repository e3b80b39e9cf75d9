"""What a policy may know of tasks before it buys anything: one in production, many in a test."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from routeaudit.arrays import Floats, Ints
from routeaudit.errors import InputError
from routeaudit.policy.text import embed

OF_THE_TASK = ("text", "segment", "difficulty")
DIGITS = 10
Strings = NDArray[np.object_]
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Tasks:
    """A value that isn't known is None."""

    text: Strings
    segment: Strings
    difficulty: Strings
    embeddings: dict[str, Floats] = field(default_factory=dict)
    """The vectors of the text, by embedder, where they are known already."""
    _computed: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def one(
        cls, text: str | None = None, segment: object = None, difficulty: object = None
    ) -> "Tasks":
        given = map(as_read, (text, segment, difficulty))
        text_, segment_, difficulty_ = (np.array([value], object) for value in given)
        return cls(text_, segment_, difficulty_)

    def __len__(self) -> int:
        return len(self.text)

    def rows(self, rows: Ints) -> "Tasks":
        embeddings = {name: vectors[rows] for name, vectors in self.embeddings.items()}
        return Tasks(self.text[rows], self.segment[rows], self.difficulty[rows], embeddings)

    def vectors(self, embedder: str) -> Floats:
        if embedder not in self.embeddings:
            self.embeddings[embedder] = embed(self.text.tolist(), embedder)
        return self.embeddings[embedder]

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Lets policies that share a part, such as a search for neighbours, share its work."""
        if key not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]  # type: ignore[no-any-return]


def id_of(task: object) -> str:
    if not (name := as_read(task)):
        raise InputError("task", f"its id is {task!r}", "Give each task an id of its own.")
    return name


def fingerprint(task: str) -> str:
    return hashlib.sha256(str(task).encode()).hexdigest()[:DIGITS]


def as_read(value: object) -> str | None:
    """As a table's cell is. A frame makes floats of whole numbers once one of them is blank."""
    if value is None or value != value:
        return None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
