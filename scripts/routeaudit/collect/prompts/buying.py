"""Buying the replies and the judgements that the ledger lacks."""

from contextlib import suppress

from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.collect.loop import BuyingLoop, Task
from routeaudit.collect.modes import Cell
from routeaudit.collect.prompts.progress import PromptProgress, PromptState, ReplyBody
from routeaudit.ledger.kinds import REPLY
from routeaudit.llm.charge import totals
from routeaudit.llm.faults import BudgetStop, ContextFull, ProviderFault


class PromptTask(Task):
    def __init__(self, client: Client, state: PromptState) -> None:
        self._client, self.state = client, state

    @property
    def name(self) -> str:
        return self.state.task

    def prepare(self) -> bool:
        return self.state.has_work

    def buy(self) -> None:
        """A mode may want more once it has seen a grade, so this goes round until it doesn't."""
        broken: dict[Cell, ProviderFault] = {}
        while True:
            missing = self.state.missing.items()
            cells = [cell for cell, chosen in missing if chosen.certain and cell not in broken]
            if not (questions := self.state.questions) and not cells:
                break
            try:
                for question in questions:
                    question.buy(self._client, self.name)
                for cell in cells:
                    try:
                        self._buy_reply(cell)
                    except ProviderFault as fault:  # The other models may still answer.
                        broken[cell] = fault
            finally:
                self.state = PromptState(self.state.experiment, self.state.prompt)
        for cell, error in broken.items():
            raise ProviderFault(f"{cell.model}: {error}")

    def _buy_reply(self, cell: Cell) -> None:
        offer, identity, client = self.state.offer(cell), self.state.identity(cell), self._client
        with client.purchase(REPLY, identity, self.name) as purchase:
            try:
                reply = purchase.ask(offer, self.state.messages)
            except ContextFull:  # It would fail in production too.
                reply = None
            spent = totals(reply.charges.values() if reply else [])
            body = ReplyBody(
                task=self.name,
                **cell._asdict(),
                **spent._asdict() | {"calls": [*reply.charges] if reply else []},
                text=reply.text.encode(errors="replace").decode() if reply else "",
                finish_reason=reply.finish_reason if reply else "context_limit",
                logprobs=reply.logprobs if reply else None,
                price=reply.price if reply else offer.price,
                seconds=reply.seconds if reply else 0,
                provider=str(offer.model.provider),
                simulated=offer.provider.scripted,
                study=client.budget.study,
            )
            client.ledger.put(REPLY, identity, body.model_dump(mode="json"))


def buy_prompts(progress: PromptProgress, client: Client) -> bool:
    """Returns whether nothing is left to buy."""
    experiment, settings = progress.experiment, progress.experiment.settings
    if not (due := progress.due):
        return True
    asked = {cell.model for state in due for cell in state.missing}
    offers = [offer for offer in experiment.offers if offer.name in asked]
    with suppress(BudgetStop):
        preflight.check(client, [*{o.name: o for o in offers + experiment.scoring_judges}.values()])
        if experiment.pairing:
            from routeaudit.collect.until_decided.batches import buy_batches  # Slow.

            tasks = [PromptTask(client, state) for state in progress.states]
            return buy_batches(
                experiment, tasks, BuyingLoop(client.budget, REPLY), settings.concurrency
            )
        tasks = [PromptTask(client, state) for state in due]
        BuyingLoop(client.budget, REPLY).run(tasks, settings.concurrency)
        return not any(task.state.has_work for task in tasks)
    return False
