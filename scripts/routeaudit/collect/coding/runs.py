"""The records of a cell: the agent's run, its transcript, and its patch's grade."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt, ValidationError

from routeaudit.collect.coding import prompts
from routeaudit.config.collect import Limits
from routeaudit.config.registry import Offer, Price
from routeaudit.errors import InputError
from routeaudit.files import Json, digest
from routeaudit.ledger.kinds import RUN, TRANSCRIPT
from routeaudit.ledger.store import RESTORE, Ledger, Record
from routeaudit.llm.charge import Channel, channel
from routeaudit.tables.challenges import Challenge

LIMITS = ("step_limit", "wall_limit", "context_limit", "abandoned")
Stop = Literal["submitted", "no_command", "step_limit", "wall_limit", "context_limit", "abandoned"]


def cell_identity(
    challenge: Challenge, image: str | None, offer: Offer, replicate: int, limits: Limits
) -> Json:
    """All that decides what the agent does. Limits only decide how much of it happens."""
    agent = {
        "name": "mini-swe-agent 2",
        "prompts": digest(prompts.AGENT),
        "tool_calls": offer.model.tool_calls,
        "command_timeout": float(limits.command),
    }
    task = {"task": challenge.instance_id, "spec": challenge.digest, "image": image}
    return task | {"model": offer.identity, "replicate": replicate, "agent": agent}


def cut_identity(cell: Json, offer: Offer, limits: Limits) -> Json:
    """A run that met a limit stands only for these limits."""
    seconds = {"wall": float(limits.wall), "watchdog": float(limits.watchdog)}
    return cell | {"limits": {"steps": limits.steps, "context": offer.model.context} | seconds}


def grade_identity(
    challenge: Challenge, cell: Json, patch_digest: str, timed_out_at: float | None = None
) -> Json:
    """Runs with the same patch share a grade. A time-out stands only for its own limit."""
    limit = {"timeout": float(timed_out_at)} if timed_out_at else {}
    # A `fail_only` grade without this mark may have passed tests that never ran, so it isn't read.
    rule = {"rule": 2} if challenge.eval_type == "fail_only" else {}
    return {"spec": cell["spec"], "image": cell["image"], "patch": patch_digest} | limit | rule


class Transcript(BaseModel, frozen=True):
    trajectory: Json
    """As mini-swe-agent writes it."""
    trees: list[str]
    """Each distinct diff of the working tree against the base."""
    steps: list[int | None]
    """For each reply, the tree after its commands. None where the agent had wrecked it."""
    calls: list[str]
    """The calls on the cell's tape that this run is made of."""

    @property
    def diffs(self) -> list[str | None]:
        return [None if tree is None else self.trees[tree] for tree in self.steps]

    @property
    def patch(self) -> str:
        return (self.diffs[-1] if self.steps else None) or ""


class AgentRun(BaseModel, frozen=True, allow_inf_nan=False):
    """The body of a run record. A field added later must have a default."""

    task: str
    model: str
    arm: str | None
    replicate: NonNegativeInt
    stop: Stop
    patch: str | None
    """The digest of the submitted patch, where there is one to grade."""
    steps: NonNegativeInt
    calls: NonNegativeInt
    retries: NonNegativeInt
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cached_tokens: NonNegativeInt
    written_tokens: NonNegativeInt
    cost: NonNegativeFloat
    """Call by call, the provider's figure where it gave one, and otherwise the estimate."""
    billed_cost: NonNegativeFloat | None
    estimated_cost: NonNegativeFloat
    price: Price
    channel: Channel
    """Whether the provider was seen to bill it. None where it didn't say."""
    seconds: NonNegativeFloat
    latency: NonNegativeFloat | None
    """Mean seconds per reply."""
    provider: str
    serving: Literal["local", "hosted"]
    simulated: bool
    study: str
    mode: str
    probability: float | None

    @classmethod
    def of(cls, record: Record) -> Self:
        try:
            return cls.model_validate(record.body)
        except ValidationError as error:
            fault = error.errors()[0]
            problem = f"{fault['loc'][0]} is not valid ({fault['msg']})"
            raise InputError(record.path, problem, RESTORE) from None

    def within(self, limits: Limits) -> bool:
        """Whether it would have gone just so under these limits."""
        return self.stop not in LIMITS and self.steps <= limits.steps and self.seconds < limits.wall

    def violations(self) -> Iterator[str]:
        if self.calls and self.price.list_price and not self.cost:
            yield "a priced model was called, yet the cost is 0"
        if self.stop != "abandoned" and not self.steps:
            yield "the run has an outcome, yet the model never replied"
        if self.steps > self.calls:
            yield "there are more steps than calls"
        if self.patch and (self.stop != "submitted" or not self.output_tokens):
            yield "there is a patch, yet the model submitted nothing"
        if self.cached_tokens + self.written_tokens > self.input_tokens:
            yield "more tokens were cached than were sent"
        if self.channel != channel(self.billed_cost):
            yield "the channel doesn't follow from the bill"


def file_run(ledger: Ledger, identity: Json, run: AgentRun, transcript: Transcript) -> None:
    """The transcript goes first, so that no run is ever without one."""
    for problem in run.violations():
        where = f"task '{run.task}' on model '{run.model}'"
        raise InputError(where, problem, "Check the provider's replies, in the ledger's tapes.")
    body = run.model_dump(mode="json")
    ledger.put(TRANSCRIPT, transcript_identity(identity, body), transcript.model_dump())
    ledger.put(RUN, identity, body)


def transcript_identity(identity: Json, body: Json) -> Json:
    """A crash between the two records leaves a transcript that no later run can be taken for."""
    return {"run": digest(identity), "body": digest(body)}


def read_transcript(ledger: Ledger, record: Record) -> Transcript:
    found = ledger.get(TRANSCRIPT, transcript_identity(record.identity, record.body))
    if found is None:
        raise InputError(record.path, "this run's transcript is missing", RESTORE)
    return Transcript.model_validate(found.body)
