"""What a reader of the verdict must know about how far collection got, whatever the tasks are."""

import math
from collections.abc import Iterable, Iterator

from routeaudit.collect.experiment import Experiment
from routeaudit.collect.progress import AnyProgress
from routeaudit.words import count, dollars, listing


def on_progress(progress: AnyProgress) -> Iterator[str]:
    states, settings, journal = progress.states, progress.experiment.settings, progress.journal
    if not (left := len(progress.due)):
        return
    done, cap = f"{len(states) - left:,} of {count(len(states), settings.noun)}", settings.max_cost
    if cap is not None and cap in journal.budget_stops.values():
        stopped = f"The budget of {dollars(cap)} stopped collection with {done} complete."
        needed = dollars(math.ceil(100 * journal.cap_needed) / 100)
        further = f" The next step needs {needed}." * (journal.cap_needed > cap)
        yield f"{stopped} A higher max_cost resumes it.{further}"
        yield from headroom(progress.experiment)
    else:
        yield f"The ledger has {done} complete. Run routeaudit plan to see what --live would buy."
    if stale := progress.stale():
        changed = listing(sorted({anchor for anchors in stale.values() for anchor in anchors}))
        yield f"Stale, and so not scored: {count(len(stale), 'cell')} (changed: {changed})."


def on_costs(progress: AnyProgress, unbilled: Iterable[str]) -> Iterator[str]:
    """`unbilled` names the models of cells whose cost is an estimate."""
    experiment = progress.experiment
    if unknown := progress.journal.unknown:
        yield (
            f"No cost came back for {count(len(unknown), 'call')}. The budget counts the worst "
            f"case, {dollars(sum(unknown))}, and no model is charged with it."
        )
    ran = {cell.model for state in progress.states for cell in state.bought} & {*experiment.models}
    if ran and experiment.frontier in {*experiment.models} - ran:
        yield f"{experiment.frontier} has run on no task yet, so nothing is compared with it."
    if models := listing(sorted({*unbilled})):
        yield (
            f"No bill came with the replies of {models}, so those costs are tokens at the "
            "registry's prices."
        )


def headroom(experiment: Experiment) -> list[str]:
    """Where the cap is small beside what one call sets aside."""
    replies = {o.name: o.price.of(0, o.request["max_tokens"]) for o in experiment.offers}
    name, cap = max(replies, key=replies.__getitem__, default=""), experiment.settings.max_cost
    if not cap or replies.get(name, 0) < cap / 10:
        return []
    return [
        f"Each call to {name} needs {dollars(replies[name])} of the budget to be free, for its "
        "longest reply. A lower max_tokens needs less."
    ]
