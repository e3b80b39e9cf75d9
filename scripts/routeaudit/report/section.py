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
class Lead:
    """One of a part's answers, as the recommendation that opens the page."""

    answer: Answer
    action: str
    facts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    highlight: str | None = None
    """The first cell of the row to stress."""
    slider: str = ""
    """The label of a slider over the first column, which shows one row at a time."""

    @classmethod
    def of(cls, rows: list[dict[str, str]], note: str, highlight: str | None = None) -> "Table":
        """From each row's cells, by column. A column with nothing to show is dropped."""
        shown = [t for t in rows[0] if {row[t] for row in rows} - {"n/a", ""}] if rows else []
        return cls(shown, [[row[t] for t in shown] for row in rows if shown[1:]], note, highlight)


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
    lead: Lead | None = None
    """By default, the first answer."""
    has_nothing_to_decide: bool = False
    """If so, any other part opens the page."""
