"""Buying the verdicts that the ledger lacks."""

from contextlib import suppress
from dataclasses import dataclass

from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.collect.judges.questions import Question, unanswered
from routeaudit.collect.loop import BuyingLoop, Task
from routeaudit.config.judges import Judges
from routeaudit.files import digest
from routeaudit.ledger.kinds import VERDICT
from routeaudit.llm.faults import BudgetStop


@dataclass(frozen=True)
class QuestionTask(Task):
    client: Client
    question: Question

    @property
    def name(self) -> str:
        return digest(self.question.identity)

    def buy(self) -> None:
        question = self.question
        with self.client.purchase(VERDICT, question.identity, self.name) as purchase:
            reply = purchase.ask(question.judge, question.messages)
            body = {"reply": reply.text, "cost": reply.cost, "study": self.client.budget.study}
            self.client.ledger.put(VERDICT, question.identity, body)


def ask_judges(questions: list[Question], settings: Judges, client: Client) -> None:
    # Two pairs may put the same question.
    tasks = [QuestionTask(client, question) for question in unanswered(questions, client.ledger)]
    if distinct := {task.name: task for task in tasks}:
        with suppress(BudgetStop):
            preflight.check(client, [client.registry.offer(name) for name in settings.models])
            BuyingLoop(client.budget, VERDICT).run(distinct.values(), settings.workers)
