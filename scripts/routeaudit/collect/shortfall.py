"""Words for how far a stage's buying got."""

from routeaudit.ledger.journal import Journal
from routeaudit.ledger.store import Ledger
from routeaudit.words import count, dollars


def spending(journal: Journal, cap: float, run: str | None = None) -> str:
    stopped = " The budget stopped it: a higher max_cost resumes it." * (
        run in journal.budget_stops
    )
    return f"The study has spent {dollars(journal.spent)} of {dollars(cap)}.{stopped}"


def shortfall(
    ledger: Ledger, study: str, kind: str, held: int, wanted: int, noun: str
) -> list[str]:
    """A remark on which records of a kind are missing and why, if any are."""
    if held == wanted:
        return []
    said = f"The ledger holds {held:,} of {count(wanted, noun)}: --live buys the rest."
    journal = Journal(ledger.journal(study))
    if caps := [*journal.budget_stops.values()]:
        said += f" Buying has stopped at a max_cost of {dollars(caps[-1])}."
    if faults := [fault for fault in journal.faults.values() if fault.kind == kind]:
        said += f" A call failed: {faults[-1].reason}."
    return [said]
