"""Setting the journals against the tapes and records, which show every call a second time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from routeaudit.documents import at
from routeaudit.files import digest
from routeaudit.ledger.journal import Call, Journal, Reservation, calls
from routeaudit.ledger.kinds import DELIBERATION, PAID
from routeaudit.ledger.store import Ledger, Record
from routeaudit.ledger.tape import calls_on
from routeaudit.llm.charge import Charge


@dataclass(frozen=True)
class Discrepancies:
    lost: list[Call]
    """The calls that their study's journal lacks. Where the study isn't known, any journal."""
    unsettled: list[Call]
    """Those that a journal has at their worst case, though their tape has the reply."""


def discrepancies(ledger: Ledger, study: str | None = None) -> Discrepancies:
    """For one study, or for all. A lost call of no known study counts against every one."""
    # The tapes are read first, since a call is in its journal before it is on its tape.
    tapes = {path.stem: [*calls_on(path)] for path in ledger.tapes()}
    untaped = [*_untaped(ledger, {*tapes})]
    entered = {
        call.reservation.call: call
        for path in ledger.journals()
        for call in calls(path)
        if not call.reservation.recovered or study in (None, path.stem)
    }
    found = Discrepancies([], [])
    for call in (call for tape in tapes.values() for call in tape):
        if not (known := entered.get(call.reservation.call)):
            found.lost.append(_with_study(call, ledger))
        elif call.charge.is_known and not known.charge.is_known:
            found.unsettled.append(call)
    spent: Counter[str] = Counter()
    for reservation, charge in [*entered.values(), *found.lost]:
        spent.update({reservation.purchase: charge.cost, reservation.kind: charge.cost})
    for reservation, charge in untaped:
        # Of a deliberation whose record names no tape, only the loss of all such calls shows.
        is_untraced = reservation.kind == DELIBERATION and reservation.study is None
        rest = charge.cost - spent[reservation.purchase]
        if rest > 1e-9 and not (is_untraced and spent[DELIBERATION]):
            found.lost.append(Call(reservation, replace(charge, cost=rest)))
            spent.update({reservation.purchase: rest})
    lost = [call for call in found.lost if not study or call.reservation.study in (None, study)]
    return Discrepancies(lost, found.unsettled)


def spent_by(ledger: Ledger, journal: Journal) -> float:
    """With any calls that the journal has lost."""
    lost = discrepancies(ledger, journal.lines.path.stem).lost
    return journal.spent + sum(call.charge.cost for call in lost)


def _with_study(call: Call, ledger: Ledger) -> Call:
    """A tape that doesn't name its study may have led to a record that does."""
    reservation = call.reservation
    for kind in PAID if reservation.study is None else ():
        if (path := ledger.path_of(kind, reservation.purchase)).exists():
            reservation = replace(reservation, kind=kind, study=Record.read(path).body.get("study"))
    return Call(reservation, call.charge)


def _untaped(ledger: Ledger, tapes: set[str]) -> Iterator[Call]:
    """As one call, each record whose tape may be gone."""
    for kind in PAID:
        for record in (Record.read(path) for path in ledger.paths(kind) if path.stem not in tapes):
            body = record.body
            anchors = {name: value for name, value in record.identity.items() if name != "limits"}
            purchase = body.get("tape") or digest(anchors)
            cost = body.get("cost") or at(body, "trace", "cost")
            if cost and purchase not in tapes:
                reservation = Reservation(
                    purchase=purchase,
                    kind=kind,
                    model=body.get("model", kind),
                    provider=body.get("provider", ""),
                    study=body.get("study"),
                    call=record.key[:16],
                    worst=cost,
                    time=record.created,
                )
                yield Call(reservation, Charge(cost, "estimated"))
