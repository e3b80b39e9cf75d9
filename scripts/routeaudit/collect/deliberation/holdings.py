"""What the ledger holds of one kind of record, for the workflow and for the reader."""

from dataclasses import dataclass
from pathlib import Path

from routeaudit.files import digest, write_if_changed
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.store import Ledger
from routeaudit.words import count, dollars

RUN, VERDICT = "deliberation", "verdict"


@dataclass(frozen=True)
class Holdings:
    ledger: Ledger
    kind: str

    def write_state(self, path: Path) -> None:
        """A file for rules to depend on, which is touched only when the records change."""
        write_if_changed(path, digest([record.stem for record in self.ledger.paths(self.kind)]))

    def files(self) -> list[Path]:
        """For an archive: the records, and the journals and tapes that account for them."""
        tapes = sorted(self.ledger.root.glob("tapes/*/*.jsonl"))
        return [*self.ledger.paths(self.kind), *self.ledger.journals(), *tapes]

    def shortfall(self, held: int, wanted: int, noun: str, study: str) -> list[str]:
        """A remark on what is missing and why, if anything is."""
        if held == wanted:
            return []
        said = f"The ledger holds {held:,} of {count(wanted, noun)}: --live buys the rest."
        journal = Journal(self.ledger.journal(study))
        if caps := [*journal.budget_stops.values()]:
            said += f" Buying has stopped at a max_cost of {dollars(caps[-1])}."
        if faults := [fault for fault in journal.faults.values() if fault.kind == self.kind]:
            said += f" A call failed: {faults[-1].reason}."
        return [said]
