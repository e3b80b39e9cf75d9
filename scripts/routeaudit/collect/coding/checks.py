"""All that can be checked before a sandbox starts."""

from contextlib import suppress
from pathlib import Path

from routeaudit.collect import preflight
from routeaudit.collect.coding.buying import ChallengeTask, client_for
from routeaudit.collect.coding.free_lanes import lanes_due, refusals
from routeaudit.collect.coding.metered_model import request_fields
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.llm.faults import BudgetStop, LanePaused


def check_setup(progress: CodingProgress) -> None:
    """Sends nothing."""
    for refusal in refusals(progress):
        raise refusal
    for state in progress.due:
        progress.experiment.sandboxes.check(state.challenge)


def check_models(progress: CodingProgress, run: str, permit: Path | None) -> None:
    """A trial call to each lane and model that the run will use."""
    experiment, lanes = progress.experiment, lanes_due(progress)
    if lanes:
        with client_for(experiment, run, permit) as client:
            for offer in map(experiment.registry.offer, lanes):
                preflight.probe_lane(client, offer, request_fields(offer))
    due = progress.due
    unpaid = (
        s
        for s in due
        if s.lacks_label
        or (s.unchecked and experiment.scoring_judges)
        or any(c.model not in lanes for c in s.missing)
    )
    if first := next(unpaid, None):
        with client_for(experiment, run, permit) as client, suppress(BudgetStop, LanePaused):
            task = ChallengeTask(experiment, client, first.challenge)
            client.budget.require(task.forecast(client.budget.journal))
            prompt_budget = experiment.settings.prompt_budget
            preflight.check(client, experiment.offers, prompt_budget, request_fields)
