"""Checks of a whole ledger. They catch damage and casual edits, not a determined forger."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from routeaudit.collect.coding import runs
from routeaudit.collect.coding.runs import AgentRun
from routeaudit.errors import InputError
from routeaudit.files import digest
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.kinds import RUN
from routeaudit.ledger.store import Ledger, Record
from routeaudit.ledger.tape import replies_on
from routeaudit.words import count, dollars

OPTIONAL = ["billed_cost", "channel", "latency", "probability"]
# A cache can cut a bill tenfold where the registry has no price for it. More than that is a hole.
LOWEST_RATIO, HIGHEST_RATIO = 0.05, 3


@dataclass
class Findings:
    records: int = 0
    runs: int = 0
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    coverage: Counter[str] = field(default_factory=Counter)
    """How many runs have each optional field."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.errors.append(f"{error.args[0]}: {error.args[1]}")


def inspect(ledger: Ledger) -> Findings:
    found = Findings()
    for path in ledger.paths():
        found.records += 1
        with found.collecting():
            record = Record.read(path)
            if not _is_utc(record.created):
                found.errors.append(f"{path}: its time is not in UTC")
            if path.parents[1].name == RUN:
                _inspect_run(ledger, record, found)
    for path in ledger.journals():
        with found.collecting():
            if unknown := Journal(path).unknown:
                calls, worst = count(len(unknown), "call"), dollars(sum(unknown))
                found.warnings.append(f"{path}: {calls} of unknown cost, counted as {worst}")
    return found


def _inspect_run(ledger: Ledger, record: Record, found: Findings) -> None:
    run = AgentRun.of(record)
    found.runs += 1
    found.coverage.update(name for name in OPTIONAL if getattr(run, name) is not None)
    problems = [*run.violations()]
    if run.billed_cost is not None and run.estimated_cost:
        ratio = run.billed_cost / run.estimated_cost
        gap = f"billed {dollars(run.billed_cost)} for tokens worth {dollars(run.estimated_cost)}"
        if ratio < LOWEST_RATIO:
            problems.append(gap)
        elif ratio > HIGHEST_RATIO:
            found.warnings.append(f"{record.path}: {gap}")
    found.errors += [f"{record.path}: {problem}" for problem in problems]
    found.errors += [f"{record.path}: {problem}" for problem in _recomputed(ledger, record, run)]


def _recomputed(ledger: Ledger, record: Record, run: AgentRun) -> Iterator[str]:
    """Each anchor and derived field, worked out again from the provider's raw replies."""
    anchors = record.identity
    named = anchors["task"], anchors["model"]["name"], anchors["replicate"]
    if named != (run.task, run.model, run.replicate):
        yield "its cell is not the one that its anchors name"
    transcript = runs.read_transcript(ledger, record)
    if run.patch and run.patch != digest(transcript.patch):
        yield "its patch is not the transcript's"
    if run.steps != len(transcript.steps):
        yield "its steps are not the transcript's"
    tape = ledger.tape(digest({key: value for key, value in anchors.items() if key != "limits"}))
    replies = replies_on(tape)
    if not replies.keys() >= {*transcript.calls}:
        yield f"some of its replies are missing from {tape}"
        return
    for name, value in runs.totals(replies[c].charge for c in transcript.calls)._asdict().items():
        stated = getattr(run, name)
        if stated != value and not (
            stated and isinstance(value, float) and math.isclose(stated, value)
        ):
            yield f"{name} is {stated}, but its replies give {value}"


def _is_utc(time: str) -> bool:
    try:
        return datetime.fromisoformat(time).utcoffset() == timedelta(0)
    except (TypeError, ValueError):
        return False
