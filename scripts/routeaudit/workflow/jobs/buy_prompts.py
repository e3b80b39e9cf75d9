"""The one job that buys a study's replies to prompts."""

from pathlib import Path

from routeaudit.collect.client import Client
from routeaudit.collect.marks import load_functions
from routeaudit.collect.overlap import refuse_overlap
from routeaudit.collect.prompts import buying
from routeaudit.collect.prompts.progress import PromptExperiment, PromptProgress
from routeaudit.collect.prompts.scripted import ScriptedModels
from routeaudit.config.source import Source
from routeaudit.ledger.kinds import JUDGEMENT, REPLY
from routeaudit.workflow.ledger_state import write_state


def buy_prompts(
    experiment: PromptExperiment, outcomes: list[Source], state: Path, permit: Path | None = None
) -> None:
    progress, script = PromptProgress(experiment), ScriptedModels(experiment.prompts)
    load_functions(experiment)
    refuse_overlap(progress, outcomes)
    complete = not progress.due
    if not complete:
        registry, settings = experiment.registry, experiment.settings
        with Client(registry, settings, experiment.study, script=script, permit=permit) as client:
            complete = buying.buy_prompts(progress, client)
            client.print_spending()
    write_state(state, experiment.ledger.paths(REPLY, JUDGEMENT), complete)
