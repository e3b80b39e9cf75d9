"""What a part puts on the page. Its module has one function: `section(metrics, ...) -> Section`."""

from dataclasses import dataclass, field

_GOOD, _BAD = ("PASS", "OK"), ("FAIL", "NO_SKILL", "AUTHENTICITY_FAILED")


@dataclass(frozen=True)
class Answer:
    """A verdict. It opens its section, and the top of the page links to it."""

    question: str
    status: str
    sentence: str
    details: list[str] = field(default_factory=list)
    evidence: str = ""
    """The title of the topic that bears it out. By default, the first."""
    next_step: str = ""

    @property
    def tone(self) -> str:
        return "good" if self.status in _GOOD else "bad" if self.status in _BAD else "open"


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    highlight: str | None = None
    """The first cell of the row to stress."""


@dataclass(frozen=True)
class Topic:
    """One question's evidence. Figures go by their module's name."""

    title: str
    text: list[str] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    folded: bool = False
    code: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    answers: list[Answer]
    topics: list[Topic]
