"""What a reader of the verdict must know about how far collection got."""

import math

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.free_lanes import lane_remarks
from routeaudit.collect.coding.progress import Progress
from routeaudit.files import digest
from routeaudit.ledger.journal import Journal
from routeaudit.words import count, dollars, listing


def remarks_on(progress: Progress, journal: Journal) -> list[str]:
    said = [
        *_shortfall(progress, journal),
        *_faults(progress, journal),
        *lane_remarks(progress, journal),
    ]
    if unknown := journal.unknown:
        said.append(
            f"No cost came back for {count(len(unknown), 'call')}. The budget counts the worst "
            f"case, {dollars(sum(unknown))}, and no model is charged with it."
        )
    runs = [bought.run for bought in progress.runs()]
    experiment = progress.experiment
    ran = {run.model for run in runs} & {*experiment.models}
    if ran and experiment.frontier in {*experiment.models} - ran:
        said.append(
            f"{experiment.frontier} has run on no task yet, so nothing is compared with it."
        )
    if mute := [run.model for run in runs if run.stop == "no_command"]:
        said.append(
            f"{count(len(mute), 'run')} of {listing(sorted({*mute}))} gave no command, and failed. "
            "If the server has no tool calls, set tool_calls: false."
        )
    if unbilled := sorted({run.model for run in runs if run.cost and not run.billed_cost}):
        said.append(
            f"No bill came with the replies of {listing(unbilled)}, so those costs are tokens "
            "at the registry's prices."
        )
    return said


def headroom(experiment: CodingExperiment) -> list[str]:
    """Where the cap is small beside what one call sets aside."""
    replies = {o.name: o.price.of(0, o.request["max_tokens"]) for o in experiment.offers}
    name, cap = max(replies, key=replies.__getitem__, default=""), experiment.settings.max_cost
    if not cap or replies.get(name, 0) < cap / 10:
        return []
    return [
        f"Each call to {name} needs {dollars(replies[name])} of the budget to be free, for its "
        "longest reply. A lower max_tokens needs less."
    ]


def _shortfall(progress: Progress, journal: Journal) -> list[str]:
    states, cap = progress.states, progress.experiment.settings.max_cost
    if not (left := len(progress.due)):
        return []
    done = f"{len(states) - left:,} of {count(len(states), 'challenge')} complete"
    if cap is not None and cap in journal.budget_stops.values():
        stopped = f"The budget of {dollars(cap)} stopped collection with {done}."
        needed = dollars(math.ceil(100 * journal.cap_needed) / 100)
        further = f" The next step needs {needed}." * (journal.cap_needed > cap)
        said = [f"{stopped} A higher max_cost resumes it.{further}", *headroom(progress.experiment)]
    else:
        said = [f"The ledger has {done}. Run routeaudit plan to see what --live would buy."]
    if stale := progress.stale():
        changed = listing(sorted({anchor for anchors in stale.values() for anchor in anchors}))
        said.append(f"Stale, and so not scored: {count(len(stale), 'cell')} (changed: {changed}).")
    pictured = {c.model for state in states if state.challenge.multimodal for c in state.missing}
    if waiting := sorted(pictured - progress.may_see_pictures()):
        said.append(
            f"Challenges with pictures wait for {listing(waiting)} to finish those without. "
            "The setting multimodal_coverage says how many."
        )
    return said


def _faults(progress: Progress, journal: Journal) -> list[str]:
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
    if unsound := [s.task for s in due if s.task in journal.unsound and not s.bought]:
        said.append(
            f"Skipped, as their tests don't tell the known fix from no fix: {listing(unsound)}."
        )
    return said
