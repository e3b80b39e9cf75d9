"""The trace format: JSON Lines, with one line for each run of one arm on one problem."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from routeaudit.config.deliberation import PROTOCOL_ARM

Name = Annotated[str, Meta(pattern=r"\S")] | int
Said = str | int | float | None
"""A bare answer, or a whole message that holds one."""
Count = Annotated[int, Meta(ge=0, le=2**53)]
Amount = Annotated[float, Meta(ge=0)]


class _Record(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A misspelled key is an error, since ignoring it would change the results."""


class Poll(_Record, kw_only=True):
    """One agent's private candidate."""

    agent: Name
    confidence: Annotated[float, Meta(ge=0, le=1)] | None
    """Null where the agent gave no score that could be read."""
    answer: Said = None
    model: str | None = None
    correct: bool | None = None
    """Your own grade, which wins over the reference."""


class Turn(_Record, kw_only=True):
    polls: list[Poll]
    """In the order in which the router saw them."""
    round: Count = 1
    selected: Name | None = None
    spoken: Said = None
    incumbent: Said = None
    """The approved answer as the turn began."""
    spoken_correct: bool | None = None
    spoken_equivalent: bool | None = None


class Trace(_Record, kw_only=True):
    format: Literal[1]
    problem: Name
    turns: list[Turn] = []
    """In the order in which they happened. An arm that polls nobody has none."""
    arm: str = PROTOCOL_ARM
    actor: str | None = None
    """The pool's name. Arms are compared within one actor and benchmark."""
    benchmark: str | None = None
    cluster: Name | None = None
    tier: Name | float | None = None
    source: Name | None = None
    """The collection that the problem comes from."""
    text: str | None = None
    """The problem's statement. Only a judge reads it."""
    reference: Said = None
    final: Said = None
    """The run's answer. An empty string is a run that ended without one, and fails."""
    final_correct: bool | None = None
    tokens: Count | None = None
    calls: Count | None = None
    seconds: Amount | None = None
    cost: Amount | None = None
    protocol: dict[str, str | int | float | bool | None] = {}
    """How the run was set up, for the audit card."""
    simulated: bool = False
    extra: Any = None
    """Anything else that you want to keep. The audit doesn't read it."""
