"""What every eval tool's reader makes of its files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from routeaudit.files import Json
from routeaudit.usage import Tokens


@dataclass(slots=True)
class Sample:
    """One attempt at one task."""

    where: str
    id: str
    question: str
    """A fingerprint, to notice when two runs give one id to different tasks."""
    target: str | None
    text: str | None
    grades: dict[str, float | str]
    """By scorer, with none after an error. A grade that is no number is described in words."""
    answer: str | None = None
    answers: dict[str, str | None] | None = None
    """By scorer, where each takes its own from the reply."""
    limit: str | None = None
    """The stop reason, if a limit ended the attempt."""
    tokens: Tokens | None = None
    calls: int | None = None
    cost: float | None = None
    seconds: float | None = None
    is_replayed: bool = False
    """Whether it came from the tool's own cache."""


@dataclass
class Run:
    """One model on one benchmark, with one set of settings."""

    path: Path
    model: str
    benchmark: str | None
    settings: Json
    samples: Iterable[Sample]
    """It may be lazy, so that a benchmark that isn't wanted is never read."""
    headline: str | None = None
    """The scorer that the tool itself puts first."""
    groups: Sequence[str] = field(default_factory=list)
    """Other names by which `benchmark:` selects it."""


class Part(msgspec.Struct):
    text: str = ""
    image: Any = None


class Message(msgspec.Struct):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.text)
        return self.content or ""


def without_system(prompt: str | list[Message]) -> list[Message]:
    if isinstance(prompt, str):
        return [Message("user", prompt)]
    return [message for message in prompt if message.role not in ("system", "developer")]


def chat_in(prompt: str) -> list[Message]:
    """Of a prompt that may be a chat written as JSON: all but its system messages."""
    try:
        return without_system(msgspec.json.decode(prompt, type=list[Message]))
    except (msgspec.DecodeError, UnicodeError):
        return without_system(prompt)
