"""The two jobs that can spend. Each buys what the ledger lacks, and only a live run has them."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.collect.deliberation import prompts
from routeaudit.collect.deliberation.batch import Batch, Buy
from routeaudit.collect.deliberation.experiment import Experiment, Trial
from routeaudit.collect.deliberation.holdings import RUN, VERDICT, Holdings
from routeaudit.collect.deliberation.judging import Question, questions
from routeaudit.collect.deliberation.protocol import Conversation
from routeaudit.collect.deliberation.scripted import ScriptedAgents
from routeaudit.config.judges import Judges
from routeaudit.config.registry import Registry
from routeaudit.files import digest
from routeaudit.llm.faults import BudgetStop
from routeaudit.words import dollars


def buy_runs(experiment: Experiment, study: str, state: Path, owner: int | None = None) -> None:
    settings, ledger = experiment.settings, experiment.ledger
    offers = {offer.name: offer for pool in experiment.pools.values() for offer in pool}
    fields = prompts.schema_fields(prompts.POLL) if settings.json_schema else {}
    script = ScriptedAgents(experiment.problems)
    with (
        Client(experiment.registry, settings, study, script=script).ending_with(owner) as client,
        suppress(BudgetStop),
    ):
        for stage in experiment.stages:
            due: dict[str, Buy] = {
                digest(trial.identity): partial(_buy_trial, client, experiment, trial)
                for trial in stage
                if not all(
                    ledger.path(RUN, run.identity).exists() for run in experiment.runs(trial)
                )
            }
            if due:
                preflight.check(client, [*offers.values()], fields=lambda offer: fields)
            if not Batch(client, RUN, settings.workers).buy(due):
                break
    _close(client, RUN, state)


def _buy_trial(client: Client, experiment: Experiment, trial: Trial) -> float:
    """The arms share one tape: while two of them ask the same things, they get the same replies."""
    paid = 0.0
    for wanted in experiment.runs(trial):
        with client.purchase(RUN, trial.identity, digest(trial.identity)) as purchase:
            if not client.ledger.get(RUN, wanted.identity):
                run = Conversation(purchase.ask, trial.problem.text, experiment.answer_format)
                wanted.play(run)
                client.ledger.put(RUN, wanted.identity, run.record())
                paid += sum(reply.cost for reply in run.replies if not reply.replayed)
    return paid


def buy_verdicts(
    undecided: Path,
    settings: Judges,
    registry: Registry,
    study: str,
    state: Path,
    owner: int | None = None,
) -> None:
    with Client(registry, settings, study).ending_with(owner) as client, suppress(BudgetStop):
        due: dict[str, Buy] = {
            digest(question.identity): partial(_buy_verdict, client, question)
            for question in questions(undecided, settings, registry)
            if not client.ledger.path(VERDICT, question.identity).exists()
        }
        if due:
            preflight.check(client, [registry.offer(name) for name in settings.models])
        Batch(client, VERDICT, settings.workers).buy(due)
    _close(client, VERDICT, state)


def _buy_verdict(client: Client, question: Question) -> float:
    with client.purchase(VERDICT, question.identity, digest(question.identity)) as purchase:
        reply = purchase.ask(question.judge, question.messages)
        client.ledger.put(VERDICT, question.identity, {"reply": reply.text})
    return 0 if reply.replayed else reply.cost


def _close(client: Client, kind: str, state: Path) -> None:
    budget = client.budget
    budget.journal.catch_up()
    said = f"The study has spent {dollars(budget.journal.spent)} of {dollars(budget.cap)}."
    stopped = budget.run in budget.journal.budget_stops
    print(said + " The budget stopped it: a higher max_cost resumes it." * stopped, file=sys.stderr)
    Holdings(client.ledger, kind).write_state(state)
