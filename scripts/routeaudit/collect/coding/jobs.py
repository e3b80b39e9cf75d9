"""The jobs that can spend: one to open a live run, then one per challenge."""

from contextlib import suppress
from pathlib import Path

from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.free_lanes import lanes_due, refusals
from routeaudit.collect.coding.metered_model import request_fields
from routeaudit.collect.coding.progress import ChallengeState, Progress
from routeaudit.collect.coding.scripted import respond
from routeaudit.collect.coding.task import ChallengeTask
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.ledger.budget import new_id
from routeaudit.llm.faults import BudgetStop, LanePaused
from routeaudit.tables.challenges import load_challenge


def open_run(experiment: CodingExperiment, outcomes: list[Source], run_id: Path) -> None:
    """Check all that can be checked before a sandbox starts, and name the run for its jobs."""
    progress = Progress(experiment)
    states, lanes = progress.due, lanes_due(progress)
    for refusal in refusals(progress):
        raise refusal
    for state in states:
        experiment.sandboxes.check(state.challenge)
    if outcomes:
        _refuse_overlap(states, outcomes)
    run = new_id()
    if lanes:
        with client_for(experiment, run) as client:
            for offer in map(experiment.registry.offer, lanes):
                preflight.probe_lane(client, offer, request_fields(offer))
    unpaid = (s for s in states if s.lacks_label or any(c.model not in lanes for c in s.missing))
    if first := next(unpaid, None):
        with client_for(experiment, run) as client, suppress(BudgetStop, LanePaused):
            budget = client.budget
            budget.require(
                ChallengeTask(experiment, client, first.challenge).forecast(budget.journal)
            )
            preflight.check(
                client, experiment.offers, experiment.settings.prompt_budget, request_fields
            )
    run_id.write_text(run, encoding="ascii")


def buy_challenge(
    experiment: CodingExperiment, task: str, run_id: Path, done: Path, owner: int | None = None
) -> None:
    challenge = load_challenge(experiment.settings.challenges, task)
    with client_for(experiment, run_id.read_text(encoding="ascii"), owner) as client:
        ChallengeTask(experiment, client, challenge).complete()
    done.touch()


def client_for(experiment: CodingExperiment, run: str, owner: int | None = None) -> Client:
    client = Client(
        experiment.registry, experiment.settings, experiment.study, run, respond, experiment.overlay
    )
    return client.ending_with(owner)


def _refuse_overlap(states: list[ChallengeState], outcomes: list[Source]) -> None:
    from routeaudit.readers.outcomes import read_outcomes  # Slow, and only this job needs it.

    due = {(state.task, cell.model) for state in states for cell in state.missing}
    for source in outcomes:
        table, _ = read_outcomes(source, [])
        for task, model in sorted(due.intersection(table.select("task", "model").iter_rows())):
            problem = f"this already has task '{task}' on model '{model}', which would be bought"
            remedy = "Leave that model out of `collect.models`, or the task out of `collect.tasks`."
            raise InputError(source.location, problem, remedy)
