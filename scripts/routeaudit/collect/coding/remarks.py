"""What a reader of the verdict must know about how far coding runs got."""

from routeaudit.collect.coding.free_lanes import lane_remarks
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.remarks import on_costs, on_progress
from routeaudit.files import digest
from routeaudit.ledger.journal import Journal
from routeaudit.words import count, listing


def remarks_on(progress: CodingProgress) -> list[str]:
    journal, runs = progress.journal, [bought.run for bought in progress.runs()]
    said = [*on_progress(progress), *_faults(progress, journal), *lane_remarks(progress, journal)]
    pictured = {
        c.model for state in progress.due if state.challenge.multimodal for c in state.missing
    }
    if waiting := sorted(pictured - progress.may_see_pictures()):
        said.append(
            f"Challenges with pictures wait for {listing(waiting)} to finish those without. "
            "The setting multimodal_coverage says how many."
        )
    if mute := [run.model for run in runs if run.stop == "no_command"]:
        said.append(
            f"{count(len(mute), 'run')} of {listing(sorted({*mute}))} gave no command, and failed. "
            "If the server has no tool calls, set tool_calls: false."
        )
    return [*said, *on_costs(progress, (r.model for r in runs if r.cost and not r.billed_cost))]


def _faults(progress: CodingProgress, journal: Journal) -> list[str]:
    due = progress.due
    identities = [s.identity(cell) for s in due for cell in [*s.missing, *s.ungraded]]
    identities += [{"task": state.task} for state in due if not state.bought]
    faults = [journal.faults[key] for key in map(digest, identities) if key in journal.faults]
    said = []
    if faults:
        reasons = listing(sorted({fault.reason.removesuffix("_error") for fault in faults}))
        said.append(
            f"{count(len(faults), 'attempt')} broke ({reasons}). That is no model's failure, "
            "and the next live run tries again."
        )
    if unsound := [
        s.task for s in due if s.task in journal.unsound and (s.ungraded or not s.bought)
    ]:
        said.append(
            f"Skipped, as their tests don't tell the known fix from no fix: {listing(unsound)}."
        )
    return said
