"""A study's free lanes: which may not be collected, and what the others have shown."""

from collections.abc import Iterator

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress, StoredRun
from routeaudit.errors import InputError
from routeaudit.lanes.concordance import concordance
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.lane_bills import BILLED_REMEDY, bill_of
from routeaudit.tables.listings import model_name
from routeaudit.words import count

_ENTITLEMENTS = {"catalogue": "It is listed at $0", "declaration": "You declared it free"}


def lanes_due(progress: CodingProgress) -> list[str]:
    due = {cell.model for state in progress.due for cell in state.missing}
    due |= {str(progress.experiment.settings.judge) for state in progress.due if state.lacks_label}
    return [name for name in progress.experiment.overlay.lanes if name in due]


def refusals(progress: CodingProgress) -> Iterator[InputError]:
    experiment, served = progress.experiment, _served(progress.experiment)
    for name in lanes_due(progress):
        lane, offer = experiment.overlay.lanes[name], experiment.registry.offer(name)
        where, needed = (
            f"lane '{name}'",
            experiment.settings.prompt_budget + offer.request["max_tokens"],
        )
        first = lane.duplicate_of or next(n for n in served if served[n] == lane.model)
        if lane.withdrawn:
            problem = f"it is withdrawn, as {lane.withdrawn}"
            yield InputError(where, problem, "Take it out of `collect.lanes`.")
        elif bill := bill_of(experiment.ledger, offer):
            yield InputError(where, bill, BILLED_REMEDY)
        elif ceiling := experiment.overlay.too_small(name, needed):
            remedy = "Lower `collect.prompt_budget` or its `max_tokens`, or leave it out."
            yield InputError(where, f"one request needs {needed:,} tokens, and {ceiling}", remedy)
        elif first != name and not experiment.settings.concordance:
            remedy = "Leave it out, or set `collect.concordance: true` to compare the two."
            yield InputError(where, f"it is the same model as '{first}'", remedy)


def lane_remarks(progress: CodingProgress, journal: Journal) -> list[str]:
    experiment = progress.experiment
    if not experiment.overlay.lanes:
        return []
    graded: dict[str, list[StoredRun]] = {name: [] for name in experiment.names}
    for found in progress.runs():
        run = found.run
        if run.arm == experiment.registry.models[run.model].default_arm and not run.replicate:
            graded[run.model].append(found)
    said = [
        "Exploratory: free lanes are scored beside the other models, though a free tier's price, "
        "limits and model may not last."
        if experiment.settings.exploratory
        else "Free lanes are kept out of the verdict. The setting exploratory lets them in."
    ]
    pauses, due = {name: why for (_, name), why in journal.pauses.items()}, lanes_due(progress)
    for name, lane in experiment.overlay.lanes.items():
        passes, ran = sum(bool(found.passed) for found in graded[name]), len(graded[name])
        news = f"Lane {name} passed {passes:,} of {count(ran, 'task')}. "
        news += (
            f"{_ENTITLEMENTS[lane.entitlement]}, and {_observed(experiment, name, graded[name])}."
        )
        if name in pauses and name in due:
            news += f" It paused, as {pauses[name]}. A later live run resumes it."
        said.append(news)
    arms = {
        n: (model, experiment.registry.models[n].default_arm)
        for n, model in _served(experiment).items()
    }
    passed = {n: {b.run.task: bool(b.passed) for b in found} for n, found in graded.items()}
    return [*said, *map(str, concordance(arms, passed))]


def _observed(experiment: CodingExperiment, name: str, graded: list[StoredRun]) -> str:
    if bill := bill_of(experiment.ledger, experiment.registry.offer(name)):
        return bill
    if not graded:
        return "no cell of it is finished"
    if unseen := sum(found.run.channel is None for found in graded):
        return f"its provider showed no bill for {count(unseen, 'cell')}, so check your account"
    return "its provider billed $0"


def _served(experiment: CodingExperiment) -> dict[str, str]:
    """Each name's model, whoever serves it."""
    own = {
        name: model_name(experiment.registry.models[name].id or name) for name in experiment.models
    }
    return own | {name: lane.model for name, lane in experiment.overlay.lanes.items()}
