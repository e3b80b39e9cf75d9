"""Settings of how an attempt is graded, and of the user's own check of it."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from routeaudit.config.base import Settings


class Scorer(Settings):
    judge: str | None = None
    """A model of the registry, which scores each attempt by `rubric`."""
    rubric: str | None = Field(None, max_length=10_000)
    """What the judge is to look for."""
    python: str | None = None
    """Your own function, as `file.py:name`."""
    pass_at: float | None = None
    """The lowest score that counts as a yes. A judge's run from 0 to 1."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.judge) != bool(self.rubric):
            raise ValueError("a judge and a rubric go together. Give both `judge` and `rubric`.")
        if self.judge and self.python:
            raise ValueError("this has both `judge` and `python`. Keep one of them.")
        if self.judge and not 0 <= (self.pass_at or 0) <= 1:
            raise ValueError("a judge's scores run from 0 to 1. Give `pass_at` on that scale.")
        if self.python and not (self.file and self.python.rpartition(":")[2].isidentifier()):
            raise ValueError(f"'{self.python}' names no function. Write it as `file.py:name`.")
        return self

    @property
    def file(self) -> Path | None:
        name = (self.python or "").rpartition(":")[0]
        return Path(name).expanduser() if name.endswith(".py") else None


class Grader(Scorer):
    """How a reply to a prompt is graded. A bare word is `match`."""

    match: Literal["answer", "exact", "json"] = "answer"
    """Without a judge or a function: how the reply must match the reference."""
    answer_format: Literal["auto", "boxed", "numeric", "choice"] = "auto"
    """For `answer`: where to look for it in a reply."""
    fields: list[str] = []
    """For `json`: the fields that must match. Default: all of the reference's."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_word(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("fields"):
            return {"match": "json"} | given
        return {"match": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _matches_or_scores(self) -> Self:
        if self.match != "answer" and (self.judge or self.python):
            raise ValueError("this has `match` beside a judge or a function. Keep one of them.")
        return self


class Check(Scorer):
    """Your own check, as a deployment would run it. It never sees a reference or hidden tests."""

    command: str | None = None
    """For challenges: run in the patched tree, in a fresh sandbox. Exit code 0 accepts."""
    signal: str | None = Field(None, pattern=r"^\w+$")
    """Keep its score as this signal. Default: its yes or no is `verified`."""
    cost: NonNegativeFloat = 0
    """USD for one check, beside any judge's bill."""

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if sum(map(bool, (self.judge, self.python, self.command))) != 1:
            raise ValueError("a check has one way. Give it `judge`, `python` or `command`.")
        return self
