"""The job that buys deliberations."""

from pathlib import Path

from routeaudit.collect.client import Client
from routeaudit.collect.deliberation.buying import buy_trials
from routeaudit.collect.deliberation.experiment import DeliberationExperiment
from routeaudit.collect.deliberation.scripted import ScriptedAgents
from routeaudit.ledger.kinds import DELIBERATION
from routeaudit.workflow.ledger_state import write_state


def buy_runs(
    experiment: DeliberationExperiment, study: str, state: Path, permit: Path | None = None
) -> None:
    script = ScriptedAgents(experiment.problems)
    client = Client(experiment.registry, experiment.settings, study, script=script, permit=permit)
    with client:
        buy_trials(experiment, client)
        client.print_spending()
    complete = not any(map(experiment.missing, experiment.stages))
    write_state(state, experiment.ledger.paths(DELIBERATION), complete)
