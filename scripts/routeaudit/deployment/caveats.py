"""What a reader must know about the log before trusting the numbers."""

from dataclasses import dataclass

import polars as pl

from routeaudit.tables.bills import doubts
from routeaudit.tables.idle import never_ran_warning
from routeaudit.words import count, listing

CORRECT_BILLS = "Correct them, or set deployment_audit.cost: billed."


@dataclass(frozen=True)
class Caveats:
    """Those that a verdict's own sentence may have to give."""

    doubts: list[str]
    """A sentence for each model that has bills in doubt."""
    taken_as_free: list[str]
    never_ran: int

    @classmethod
    def of(cls, attempts: pl.DataFrame, never_billed: list[str]) -> "Caveats":
        doubted = doubts(attempts)
        free = [model for model in never_billed if model not in doubted]
        return cls([*doubted.values()], free, int(attempts["never_ran"].sum()))


def warnings(
    attempts: pl.DataFrame, tasks: pl.DataFrame, compared: int, caveats: Caveats, verdict: str
) -> list[str]:
    unsaid = [doubt for doubt in caveats.doubts if doubt not in verdict]
    found = [f"{doubt} No verdict rests on those. {CORRECT_BILLS}" for doubt in unsaid]
    if caveats.never_ran:
        found.append(never_ran_warning(attempts.filter("never_ran")))
    if len(unpriced := attempts.filter(pl.col("cost").is_null())):
        found.append(
            f"No cost is known for {count(len(unpriced), 'attempt')} on "
            f"{listing(unpriced['model'].unique().sort())}. Spend leaves them out. Cost per "
            "task gives each its model's mean, and the verdict a plausible worst case."
        )
    if unordered := int(tasks["unordered"].sum()):
        found.append(
            f"In {count(unordered, 'task')}, two models share the earliest time. A failure is "
            "taken to come before a pass, and then the cheaper attempt first."
        )
    if 0 < (missing := tasks["probability"].null_count()) < len(tasks):
        found.append(
            f"The comparison with other policies leaves out {count(missing, 'task')} "
            "whose first attempt has no probability."
        )
    if unpaired := len(tasks) - compared:
        found.append(f"The verdict leaves out {count(unpaired, 'task')} that ran with no holdout.")
    return found
