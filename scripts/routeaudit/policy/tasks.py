"""What a policy may know of tasks before it buys anything: one in production, many in a test."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from routeaudit.arrays import Floats, Ints
from routeaudit.errors import InputError
from routeaudit.policy.batches import in_batches
from routeaudit.policy.text import embed

if TYPE_CHECKING:
    from scipy.sparse import csr_array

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
    embeddings: dict[str, "Floats | csr_array"] = field(default_factory=dict)
    """The vectors of the text, by embedder, where they are known already."""
    _among: tuple["Tasks", Ints] | None = None
    """The tasks that hold these ones' vectors, and their rows there. Copies would fill memory."""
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
        whole, within = self._among or (self, np.arange(len(self)))
        known = self.text[rows], self.segment[rows], self.difficulty[rows]
        return Tasks(*known, _among=(whole, within[rows]))

    def vectors(self, embedder: str) -> Floats:
        whole, rows = self._among or (self, slice(None))
        if embedder not in whole.embeddings:
            whole.embeddings[embedder] = embed(whole.text.tolist(), embedder)
        found = whole.embeddings[embedder][rows]
        return found if isinstance(found, np.ndarray) else found.toarray()

    def dimensions(self, embedder: str) -> int:
        return len(self.rows(np.arange(0)).vectors(embedder).T)

    def by_batch(self, embedder: str, work: Callable[["Tasks"], T]) -> list[T]:
        """For work on the vectors, which are too large to hold for all tasks at once."""
        self.dimensions(embedder)  # Any embedding is done here, and not in every thread.
        rows = np.arange(len(self))
        return [*in_batches(lambda some: work(self.rows(rows[some])), len(self))]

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
