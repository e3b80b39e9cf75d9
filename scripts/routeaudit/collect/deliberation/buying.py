"""Buying the deliberations that the ledger lacks."""

from contextlib import suppress
from dataclasses import dataclass

from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.collect.deliberation import prompts
from routeaudit.collect.deliberation.experiment import DeliberationExperiment, Trial
from routeaudit.collect.deliberation.protocol import Conversation
from routeaudit.collect.loop import BuyingLoop, Task
from routeaudit.files import digest
from routeaudit.ledger.kinds import DELIBERATION
from routeaudit.llm.faults import BudgetStop


@dataclass(frozen=True)
class TrialTask(Task):
    client: Client
    experiment: DeliberationExperiment
    trial: Trial

    @property
    def name(self) -> str:
        return digest(self.trial.identity)

    def buy(self) -> None:
        """The arms share one tape: while two of them ask the same, they get the same replies."""
        ledger, text = self.client.ledger, self.trial.problem.text
        bought = {"tape": self.name, "study": self.client.budget.study}
        for run in self.experiment.runs(self.trial):
            with self.client.purchase(DELIBERATION, self.trial.identity, self.name) as purchase:
                if not ledger.get(DELIBERATION, run.identity):
                    conversation = Conversation(purchase.ask, text, self.experiment.answer_format)
                    run.play(conversation)
                    ledger.put(DELIBERATION, run.identity, conversation.record() | bought)


def buy_trials(experiment: DeliberationExperiment, client: Client) -> None:
    settings = experiment.settings
    offers = {offer.name: offer for pool in experiment.pools.values() for offer in pool}
    fields = prompts.schema_fields(prompts.POLL) if settings.json_schema else {}
    with suppress(BudgetStop):
        for stage in experiment.stages:
            if tasks := [TrialTask(client, experiment, t) for t in experiment.missing(stage)]:
                preflight.check(client, [*offers.values()], fields=lambda offer: fields)
                loop = BuyingLoop(client.budget, DELIBERATION)
                loop.run(tasks, settings.workers)
                if loop.stopped:
                    return
