"""Checks of a whole ledger. They catch damage and casual edits, not a determined forger."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from routeaudit.collect.coding import runs
from routeaudit.collect.coding.runs import AgentRun, Transcript
from routeaudit.collect.prompts.progress import ReplyBody
from routeaudit.collect.shortfall import lost_calls
from routeaudit.errors import InputError
from routeaudit.files import digest
from routeaudit.ledger.journal import Journal, calls
from routeaudit.ledger.kinds import REPLY, RUN
from routeaudit.ledger.recovery import discrepancies
from routeaudit.ledger.store import Ledger, Record
from routeaudit.ledger.tape import replies_on
from routeaudit.llm.charge import Charge, totals
from routeaudit.llm.turns import text_of
from routeaudit.words import count, dollars

OPTIONAL = ["billed_cost", "channel", "latency", "probability"]
# A cache can cut a bill tenfold where the registry has no price for it. More than that is a hole.
LOWEST_RATIO, HIGHEST_RATIO = 0.05, 3
_MEND = "`validate STUDY --mend`, or the next run that buys, enters them from the tapes."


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
    found, charged = Findings(), dict[str, Charge]()
    for path in ledger.journals():
        with suppress(InputError):  # It is named below.
            charged |= {reservation.call: charge for reservation, charge in calls(path)}
    for path in ledger.paths():
        found.records += 1
        with found.collecting():
            record = Record.read(path)
            if not _is_utc(record.created):
                found.errors.append(f"{path}: its time is not in UTC")
            if path.parents[1].name == RUN:
                _inspect_run(ledger, record, charged, found)
            elif path.parents[1].name == REPLY:
                found.errors += [f"{path}: {gap}" for gap in _against_its_tape(ledger, record)]
    for path in ledger.journals():
        with found.collecting():
            journal = Journal(path)
            if journal.gap:
                found.errors.append(f"{path}: lines are missing before line {journal.gap}. {_MEND}")
            if unknown := journal.unknown:
                number, worst = count(len(unknown), "call"), dollars(sum(unknown))
                found.warnings.append(f"{path}: {number} of unknown cost, counted as {worst}")
    if not found.errors:
        with found.collecting():
            if lost := discrepancies(ledger).lost:
                where = ledger.root / "journals"
                found.errors.append(f"{where}: these lack {lost_calls(lost)}. {_MEND}")
    return found


def _inspect_run(
    ledger: Ledger, record: Record, charged: dict[str, Charge], found: Findings
) -> None:
    run = AgentRun.of(record)
    transcript = runs.read_transcript(ledger, record)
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
    found.errors += [
        f"{record.path}: {problem}" for problem in _unanchored(record, run, transcript)
    ]
    anchors = {key: value for key, value in record.identity.items() if key != "limits"}
    replies = replies_on(tape := ledger.tape(digest(anchors)))
    if not replies.keys() >= {*transcript.calls}:
        found.errors.append(f"{record.path}: some of its replies are missing from {tape}")
    elif gaps := [*_gaps(run, (replies[call].charge for call in transcript.calls))]:
        # A bill may be read better now than when it came. The journal has it as it was read then.
        is_as_read = not any(_gaps(run, (charged[c] for c in transcript.calls if c in charged)))
        (found.warnings if is_as_read else found.errors).extend(f"{record.path}: {g}" for g in gaps)


def _against_its_tape(ledger: Ledger, record: Record) -> Iterator[str]:
    body, replies = ReplyBody.of(record), replies_on(tape := ledger.tape(record.key))
    if not replies.keys() >= {*body.calls}:
        yield f"some of its replies are missing from {tape}"
    elif body.calls:
        yield from _gaps(body, (replies[call].charge for call in body.calls))
        said = text_of((replies[body.calls[-1]].choice or {}).get("message", {}))
        if said.encode(errors="replace").decode() != body.text:
            yield "its text is not the reply's"


def _unanchored(record: Record, run: AgentRun, transcript: Transcript) -> Iterator[str]:
    anchors = record.identity
    named = anchors["task"], anchors["model"]["name"], anchors["replicate"]
    if named != (run.task, run.model, run.replicate):
        yield "its cell is not the one that its anchors name"
    if run.patch and run.patch != digest(transcript.patch):
        yield "its patch is not the transcript's"
    if run.steps != len(transcript.steps):
        yield "its steps are not the transcript's"


def _gaps(run: AgentRun | ReplyBody, charges: Iterable[Charge]) -> Iterator[str]:
    for name, value in totals(charges)._asdict().items():
        stated = getattr(run, name, value)
        stated = len(stated) if isinstance(stated, list) else stated
        if stated != value and not (
            stated and isinstance(value, float) and math.isclose(stated, value)
        ):
            yield f"{name} is {stated}, but its replies give {value}"


def _is_utc(time: str) -> bool:
    try:
        return datetime.fromisoformat(time).utcoffset() == timedelta(0)
    except (TypeError, ValueError):
        return False
