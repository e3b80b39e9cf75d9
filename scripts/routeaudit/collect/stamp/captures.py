"""What a run's record holds for a replay, and what a replay makes of it."""

from pydantic import BaseModel

from routeaudit.collect.coding.progress import StoredRun
from routeaudit.collect.coding.runs import Transcript
from routeaudit.errors import InputError
from routeaudit.ledger.store import RESTORE, Ledger


class Stamps(BaseModel):
    """One challenge's replay."""

    rejection: str | None = None
    trees: dict[str, list[tuple[str, list[str]]]] = {}
    """For each run's key, the status and the failing tests of each of its distinct trees."""
    retry: bool = False
    """Whether a broken sandbox left a tree without a grade."""


def whole_transcript(bought: StoredRun, ledger: Ledger) -> Transcript:
    transcript, steps = bought.transcript(ledger), bought.run.steps
    known = [None, *range(len(transcript.trees))]
    captured = sum(tree in known for tree in transcript.steps)
    if not captured == len(transcript.steps) == steps:
        problem = f"this run has {steps} steps, but {captured} captures of its tree"
        raise InputError(bought.record.path, problem, RESTORE)
    return transcript
