"""One run on one problem: a deliberation, or a single agent's vote with itself.

Nothing here is given the reference answer, so it can neither reach a prompt nor end a run.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import msgspec

from routeaudit.answers import AnswerFormat, compare, extract
from routeaudit.collect.deliberation import prompts
from routeaudit.config.registry import Offer
from routeaudit.files import Json
from routeaudit.llm.faults import ContextFull
from routeaudit.llm.reply import Reply
from routeaudit.tables.traces import Poll, Turn

VERSION = 1
"""Part of every run's identity in the ledger. Raise it when the protocol or a prompt changes."""
LOWEST_SCORE = 0.01

Ask = Callable[..., Reply]
Router = Callable[[str, float], float]
"""A model's name and its stated confidence, to its claim on the turn."""


@dataclass(frozen=True)
class Rules:
    turns: int
    rounds: int
    approval_tries: int
    json_schema: bool


@dataclass
class Conversation:
    """What one run has asked, heard and spent."""

    ask: Ask
    text: str
    form: AnswerFormat
    public: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    final: str | None = None
    context_full: bool = False

    def reply(self, offer: Offer, task: str, agent: str = "", **fields: object) -> str:
        messages = prompts.prompt(task, self.text, self.public, agent, self.form)
        try:
            self.replies.append(self.ask(offer, messages, **fields))
        except ContextFull:
            self.context_full = True
            raise
        said, is_cut = self.replies[-1].text, self.replies[-1].finish_reason == "length"
        # A line that was cut off may end in half a number.
        return prompts.without_thoughts(said.rpartition("\n")[0] if is_cut else said)

    @property
    def tokens(self) -> int:
        return sum(reply.charge.tokens for reply in self.replies)

    def record(self) -> Json:
        """For the ledger: the fields of a trace, and what the limits cut short."""
        trace = {
            "turns": msgspec.to_builtins(self.turns),
            "final": self.final or "",
            "tokens": self.tokens,
            "calls": len(self.replies),
            "seconds": math.fsum(reply.seconds for reply in self.replies),
            "cost": math.fsum(reply.cost for reply in self.replies),
        }
        cut = sum(reply.finish_reason == "length" for reply in self.replies)
        return {"trace": trace, "context_full": self.context_full, "cut_replies": cut}


def vote(conversation: Conversation, offer: Offer, tokens: int, temperature: float) -> None:
    """Samples until their tokens are as near to `tokens` as they can be. There is at least one."""
    fields: Json = {"temperature": temperature} if offer.request.get("temperature") == 0 else {}
    answers = []
    with suppress(ContextFull):
        for samples in count(1):
            if "seed" in offer.request:
                fields["seed"] = offer.request["seed"] + samples - 1
            if answer := extract(
                conversation.reply(offer, prompts.SOLVE, **fields), conversation.form
            ):
                answers.append(answer)
            if conversation.tokens * (1 + 0.5 / samples) >= tokens:
                break
    conversation.final = max(
        dict.fromkeys(answers), key=lambda a: sum(_same(a, b) for b in answers), default=None
    )


@dataclass
class Deliberation:
    conversation: Conversation
    pool: list[Offer]
    rules: Rules
    router: Router
    lock: bool
    incumbent: str | None = None

    def play(self) -> None:
        """A transcript that outgrows a model's context ends the run with what it has."""
        with suppress(ContextFull):
            for round_ in range(1, self.rules.rounds + 1):
                approved = self._approved(self._discuss(round_))
                if approved and self.incumbent and _same(approved, self.incumbent):
                    break
                self.incumbent = approved or self.incumbent
        self.conversation.final = self.incumbent or self.conversation.final

    @property
    def _agents(self) -> dict[str, Offer]:
        return {f"Agent {seat}": offer for seat, offer in enumerate(self.pool, 1)}

    def _discuss(self, round_: int) -> list[str]:
        """The round's public answers. It ends early once two in a row agree."""
        answers: list[str] = []
        for _ in range(self.rules.turns):
            if answer := self._turn(round_):
                answers.append(answer)
                self.conversation.final = answer
            if len(answers) > 1 and _same(*answers[-2:]):
                break
        return answers

    def _turn(self, round_: int) -> str | None:
        polls = [self._poll(agent) for agent in self._agents]
        top = max(polls, key=lambda p: self.router(str(p.model), p.confidence or LOWEST_SCORE))
        agent, conversation = str(top.agent), self.conversation
        if self.lock and top.answer:
            # The answer is made public first, so the speaker too reads it from the transcript.
            conversation.public.append(f"Moderator: {agent} commits to the answer {top.answer}")
            reasons = conversation.reply(self._agents[agent], prompts.EXPLAIN, agent)
            spoken, message = str(top.answer), f"{reasons}\nCommitted answer: {top.answer}"
        else:
            spoken = message = conversation.reply(self._agents[agent], prompts.SPEAK, agent)
        conversation.public.append(f"{agent}: {message}")
        conversation.turns.append(
            Turn(polls=polls, round=round_, selected=agent, spoken=spoken, incumbent=self.incumbent)
        )
        return extract(spoken, conversation.form)

    def _poll(self, agent: str) -> Poll:
        said, confidence = prompts.read_poll(self._privately(agent, prompts.POLL))
        model, answer = self._agents[agent].name, extract(said, self.conversation.form)
        return Poll(agent=agent, model=model, answer=answer, confidence=confidence)

    def _approved(self, answers: list[str]) -> str | None:
        """The round's distinct answers go to the vote, the latest first."""
        proposals: list[str] = []
        for answer in reversed(answers):
            if not any(_same(answer, proposal) for proposal in proposals):
                proposals.append(answer)
        for proposal in proposals[: self.rules.approval_tries]:
            self.conversation.public.append(f"Moderator: the answer put to the vote is {proposal}")
            votes = (self._privately(agent, prompts.APPROVE) for agent in self._agents)
            if all(map(prompts.approves, votes)):
                self.conversation.public.append(
                    "Moderator: all approved. It stands, unless you do better."
                )
                return proposal
            self.conversation.public.append("Moderator: it was not approved.")
        return None

    def _privately(self, agent: str, task: str) -> str:
        fields = prompts.schema_fields(task) if self.rules.json_schema else {}
        return self.conversation.reply(self._agents[agent], task, agent, **fields)


def _same(a: str, b: str) -> bool:
    return compare(a, b).equal is True
