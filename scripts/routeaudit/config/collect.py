"""Settings under `collect`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from routeaudit.config.base import Settings, Share
from routeaudit.config.grading import Check, Grader, Scorer
from routeaudit.config.source import Sources
from routeaudit.config.spending import Spending
from routeaudit.files import HOME

# A job gets its settings as one argument, which the system limits to 128 KiB.
MAX_LISTED = 500
EXAMPLE_PROMPTS = HOME / "config" / "prompts.csv"
_FOR_PROMPTS = ["system", "grader", "concurrency"]
_FOR_CHALLENGES = ["lanes", "judge", "limits", "check_images", "keep_images"]


class NamedCell(Settings):
    task: str = Field(coerce_numbers_to_str=True)
    """A task's id."""
    model: str
    """A name in the registry."""
    arm: str | None = None
    """Default: the model's default arm."""
    replicate: NonNegativeInt = 0
    """Above 0, a further run of the same cell."""


class Arms(Settings):
    weights: list[Share] = Field([0.6, 0.4, 0.25], min_length=1)
    """The share of tasks on which each further arm runs, least effort first. The last repeats."""
    default_only: list[str] = []
    """Models that run on their default arm alone."""


class Limits(Settings):
    steps: PositiveInt = 150
    """Model calls in one cell."""
    wall: PositiveFloat = 1800
    """Seconds of replies and commands in one cell. Waiting for a provider or the budget is free."""
    watchdog: PositiveFloat = 300
    """Seconds past `wall` at which a call that is still running is abandoned."""
    command: PositiveFloat = 60
    """Seconds for one of the agent's commands."""
    grading: PositiveFloat = 1800
    """Seconds for the hidden tests."""
    failures: PositiveInt = 5
    """The run stops after this many cells in a row have broken."""
    sandbox_failures: PositiveInt = 5
    """The run stops after this many sandboxes in a row have broken."""


class Collect(Spending):
    prompts: Sources = []
    """Tables of `task`, `text` or `messages`, and `reference`; or `example`."""
    system: str | None = Field(None, max_length=30_000)
    """For prompts: the system message that goes before each."""
    grader: Grader = Grader()
    """For prompts: how a reply is graded. Default: its answer must match the reference."""
    concurrency: PositiveInt = Field(16, le=256)
    """For prompts: how many calls may be in flight."""
    check: Check | None = None
    """Your own check, to measure on every attempt."""
    challenges: Path | None = None
    """In place of prompts: a folder of coding challenges, or `toy`."""
    mode: Literal["cost_optimal", "ladder", "full", "until_decided"] = "cost_optimal"
    """Which cells to buy; for prompts the default is `full`.
    `cost_optimal`: the frontier only on disputed tasks and a random audit.
    `ladder`: models in price order, until one passes. `full`: all. `until_decided`: what
    `strategy` and the frontier need, until the anytime-valid test decides."""
    strategy: str | None = None
    """In `until_decided`: `always_cheap`, `single:<model>`, `price_cascade`, `session_cascade`,
    or `policy:<file name>` for one of `routing.policies`."""
    batch: PositiveInt = 8
    """In `until_decided`, how many tasks are bought between tests."""
    sample_size: PositiveInt | None = None
    """How many tasks to take. A larger sample only adds to a smaller. Default: all."""
    tasks: Path | Annotated[list[str], Field(max_length=MAX_LISTED)] | None = None
    """The tasks to take: their ids, or a file with a JSON list of them or one per line."""
    cells: list[NamedCell] = Field([], max_length=MAX_LISTED)
    """Buy just these cells, whatever the mode. All that the ledger has is still scored."""
    models: list[str] = []
    """The models to buy. Default: the study's, else each in the registry that has a provider."""
    lanes: list[str] = []
    """Free lanes to run on every challenge, by their names in the overlay."""
    overlay: Path = Path("overlay.yaml")
    """The overlay registry that `routeaudit lanes apply` wrote. Read only for `lanes`."""
    require_zero_cost: bool = False
    """Collect `lanes` and nothing else, under a cap of $0."""
    concordance: bool = False
    """Allow a lane whose model is served elsewhere too, to compare the providers."""
    exploratory: bool = False
    """Let the lanes into the verdict and the figures."""
    audit_fraction: float = Field(0.25, gt=0, le=1)
    """In `cost_optimal`, the chance that the frontier runs on an undisputed task."""
    first_phase: Literal["full", "single"] = "full"
    """In `cost_optimal`, whether every model but the frontier runs, or only the cheapest."""
    arms: Arms = Arms()
    """How often reasoning arms other than the default are run."""
    replicates: NonNegativeInt = 0
    """Further runs of each default arm, to show how repeatable results are."""
    multimodal_coverage: Share = 1
    """The share of the text challenges that a model must finish before any with pictures."""
    judge: str | None = None
    """A model of the registry that rates each task's difficulty from its text alone."""
    sandbox: Literal["docker", "apptainer", "bubblewrap"] = "docker"
    """Where the agent's commands and the tests run."""
    check_images: bool = False
    """Ask the image registry whether each tag still means the digest that was pinned."""
    keep_images: bool = False
    """Keep each challenge's pulled image when its job ends. That can take gigabytes for each."""
    prompt_budget: PositiveInt = 32768
    """The prompt, in tokens, that a lane or a local server must hold beside a whole reply."""
    limits: Limits = Limits()
    """When a cell, or the whole run, stops."""

    @model_validator(mode="before")
    @classmethod
    def _has_the_defaults_of_prompts(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("prompts")):
            return given
        example = {"prompts": str(EXAMPLE_PROMPTS)} if given["prompts"] == "example" else {}
        return {"mode": "full"} | given | example

    @model_validator(mode="after")
    def _has_one_kind_of_task(self) -> Self:
        if bool(self.prompts) == bool(self.challenges):
            raise ValueError("collect takes one kind of task. Give it `prompts` or `challenges`.")
        for name in _FOR_CHALLENGES if self.prompts else _FOR_PROMPTS:
            if getattr(self, name) != type(self).model_fields[name].default:
                hint = ", or put it under `grader`" * (name == "judge")
                raise ValueError(f"`{name}` is not for {self.noun}s. Remove it{hint}.")
        if self.prompts and self.check and self.check.command:
            raise ValueError("a command checks only challenges. Use `judge` or `python`.")
        return self

    @model_validator(mode="after")
    def _tests_one_strategy(self) -> Self:
        if self.mode != "until_decided":
            if self.strategy:
                raise ValueError("only until_decided has a `strategy`. Add `mode: until_decided`.")
        elif not self.strategy:
            raise ValueError("until_decided tests one strategy. Name it in `strategy`.")
        elif extra := [key for key in ("cells", "replicates", "lanes") if getattr(self, key)]:
            raise ValueError(f"until_decided picks its own cells. Remove `{extra[0]}`.")
        return self

    @model_validator(mode="after")
    def _asks_only_for_lanes(self) -> Self:
        if self.require_zero_cost:
            if not self.lanes:
                raise ValueError("require_zero_cost allows only free lanes. Name some in `lanes`.")
            asked = {*self.models, *(cell.model for cell in self.cells), self.judge}
            asked |= {scorer.judge for scorer in self.scorers}
            for name in sorted(filter(None, asked - {*self.lanes})):
                raise ValueError(f"'{name}' is none of `lanes`. Remove it, or require_zero_cost.")
        return self

    @property
    def noun(self) -> str:
        return "prompt" if self.prompts else "challenge"

    @property
    def scorers(self) -> list[Scorer]:
        return [self.grader, *filter(None, [self.check])]

    @property
    def cap(self) -> float:
        return 0 if self.require_zero_cost else super().cap
