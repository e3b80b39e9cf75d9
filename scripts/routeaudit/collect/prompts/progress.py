"""A study of prompts, and what the ledger has of it. Nothing here spends or writes."""

from collections import defaultdict
from functools import cached_property
from statistics import fmean
from typing import Self

from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt, ValidationError

from routeaudit.collect.experiment import Experiment
from routeaudit.collect.judging import Question
from routeaudit.collect.marks import Mark, mark, question_for
from routeaudit.collect.modes import Cell
from routeaudit.collect.progress import Progress, TaskState
from routeaudit.collect.prompts.graders import is_right, require_reference
from routeaudit.config.registry import Price
from routeaudit.errors import InputError
from routeaudit.files import Json, digest
from routeaudit.ledger.journal import Forecast
from routeaudit.ledger.kinds import REPLY
from routeaudit.ledger.store import RESTORE, Record
from routeaudit.readers.prompts import Prompt, read_prompts

# Guesses, for a plan that has no replies to go by.
BYTES_PER_TOKEN, REPLY_TOKENS, JUDGEMENT_TOKENS = 4, 500, 200


class PromptExperiment(Experiment):
    @cached_property
    def prompts(self) -> list[Prompt]:
        """In the order in which they are bought, of which any first part is a random sample."""
        known = read_prompts(self.settings.prompts)
        order = sorted(known, key=lambda task: digest([self.seed, task]))
        chosen = [known[task] for task in self.sample(order)]
        for prompt in chosen:
            require_reference(self.settings.grader, prompt)
        return chosen


class ReplyBody(BaseModel, frozen=True, allow_inf_nan=False):
    """The body of a reply's record. A field added later must have a default."""

    task: str
    model: str
    arm: str | None
    replicate: NonNegativeInt
    text: str
    finish_reason: str | None
    logprobs: list[float] | None
    calls: list[str]
    """Those on its tape that it took."""
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cached_tokens: NonNegativeInt
    cost: NonNegativeFloat
    billed_cost: NonNegativeFloat | None
    estimated_cost: NonNegativeFloat
    price: Price
    seconds: NonNegativeFloat
    provider: str
    simulated: bool
    study: str

    @classmethod
    def of(cls, record: Record) -> Self:
        try:
            return cls.model_validate(record.body)
        except ValidationError as error:
            problem = f"{error.errors()[0]['loc'][0]} is not valid"
            raise InputError(record.path, problem, RESTORE) from None


class StoredReply:
    def __init__(self, experiment: Experiment, prompt: Prompt, record: Record) -> None:
        self._experiment, self._prompt, self.path = experiment, prompt, record.path
        self.body = ReplyBody.of(record)
        self.cost, self.calls = self.body.cost, len(self.body.calls)

    @cached_property
    def grade(self) -> Mark:
        grader, prompt, text = self._experiment.settings.grader, self._prompt, self.body.text
        if not (grader.judge or grader.python):
            right = is_right(grader, text, prompt.reference or "", prompt.text)
            why = "its answer couldn't be compared with the reference"
            return Mark(None if right is None else float(right), why_not=why)
        if grader.judge and not text.strip():
            return Mark(0)
        found = mark(self._experiment, grader, prompt.text, text, prompt.reference)
        if found.score is not None and grader.pass_at is not None:
            return Mark(float(found.score >= grader.pass_at), found.cost)
        if not 0 <= (found.score or 0) <= 1:
            return Mark(None, why_not=f"a score was {found.score:g}: keep to 0..1, or set pass_at")
        return found

    @cached_property
    def check(self) -> Mark | None:
        check = self._experiment.settings.check
        return mark(self._experiment, check, self._prompt.text, self.body.text) if check else None

    @property
    def quality(self) -> float | None:
        """A reply that can't be judged is taken against a saving, so that buying can go on."""
        if self.grade.score is None and not self.grade.is_due:
            return float(self.body.model == self._experiment.frontier)
        return self.grade.score

    @property
    def questions(self) -> list[Question]:
        """Those that the judges have yet to be asked."""
        experiment, prompt, text = self._experiment, self._prompt, self.body.text
        grader = experiment.settings.grader if text.strip() else None
        asked = [
            question_for(experiment, grader, prompt.text, text, prompt.reference),
            question_for(experiment, experiment.settings.check, prompt.text, text),
        ]
        return [one for one in asked if one and not one.find(experiment.ledger)]


class PromptState(TaskState[StoredReply]):
    def __init__(self, experiment: Experiment, prompt: Prompt) -> None:
        super().__init__(experiment, prompt.task, prompt.text, prompt.group)
        system = experiment.settings.system
        self.prompt = prompt
        self.messages = [*[{"role": "system", "content": system}] * bool(system), *prompt.messages]

    @cached_property
    def _anchors(self) -> Json:
        """The task's name is none, so that renaming it buys nothing."""
        return {"prompt": digest(self.messages), "copy": self.prompt.copy}

    def identity(self, cell: Cell) -> Json:
        return self._anchors | {"model": self.offer(cell).identity, "replicate": cell.replicate}

    def find(self, cell: Cell) -> StoredReply | None:
        record = self.experiment.ledger.get(REPLY, self.identity(cell))
        return StoredReply(self.experiment, self.prompt, record) if record else None

    @property
    def questions(self) -> list[Question]:
        return [question for reply in self.bought.values() for question in reply.questions]

    @property
    def has_work(self) -> bool:
        return bool(self.missing or self.questions)


class PromptProgress(Progress[PromptState]):
    experiment: PromptExperiment

    def _states(self) -> list[PromptState]:
        return [PromptState(self.experiment, prompt) for prompt in self.experiment.prompts]

    def stale(self) -> dict[tuple[str, Cell], list[str]]:
        return self._stale_among(REPLY)

    def likely_cost(self, task: str, cell: Cell) -> Forecast:
        """The prompt by its length, and the reply like the model's others."""
        offer, lengths = self.experiment.offer(cell.model, cell.arm), self._reply_tokens
        output = lengths.get(cell.model, min(REPLY_TOKENS, offer.request["max_tokens"]))
        return Forecast(offer.price.of(self._prompt_tokens[task], output), cell.model in lengths)

    def judging(self) -> tuple[int, float]:
        number, cost = 0, 0.0
        for state in self.due:
            judges = [question.judge for question in state.questions]
            judges += self.experiment.scoring_judges * len(state.missing)
            read = self._prompt_tokens[state.task] + REPLY_TOKENS
            number += len(judges)
            cost += sum(judge.price.of(read, JUDGEMENT_TOKENS) for judge in judges)
        return number, cost

    @cached_property
    def _prompt_tokens(self) -> dict[str, float]:
        return {s.task: len(str(s.messages).encode()) / BYTES_PER_TOKEN for s in self.states}

    @cached_property
    def _reply_tokens(self) -> dict[str, float]:
        lengths = defaultdict(list)
        for reply in (reply for state in self.states for reply in state.bought.values()):
            lengths[reply.body.model].append(reply.body.output_tokens)
        return {model: fmean(seen) for model, seen in lengths.items()}
