"""Words for how far a stage's buying got."""

from pathlib import Path

from routeaudit.ledger.journal import Call, Journal
from routeaudit.ledger.store import Ledger
from routeaudit.words import count, dollars, listing


def spending(spent: float, cap: float, is_stopped: bool = False) -> str:
    stopped = " The budget stopped it: a higher max_cost resumes it." * is_stopped
    return f"The study has spent {dollars(spent)} of {dollars(cap)}.{stopped}"


def opened(ledger: Ledger, study: str, cap: float, others: list[Path]) -> str:
    budget, root = f"a new budget of {dollars(cap)} for the study '{study}'", ledger.root.resolve()
    if names := [f"'{path.stem}'" for path in others if path.stem != study]:
        return f"Opening {budget} in {root}. What {listing(names, 3)} spent there doesn't count."
    return f"Opening a new ledger in {root}, with {budget}."


def recovered(journal: Journal, lost: list[Call]) -> str:
    return (
        f"{journal.lines.path} had lost {lost_calls(lost)}. With those entered again, from the "
        f"tapes and records, the study has spent {dollars(journal.spent)}."
    )


def lost_calls(lost: list[Call]) -> str:
    return f"{count(len(lost), 'call')} worth {dollars(sum(call.charge.cost for call in lost))}"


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
