"""The one policy: what a study fits and backtests, a file holds, and a deployment runs."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypedDict, Unpack

import yaml
from pydantic import Field, computed_field, model_validator

from routeaudit.config.base import Settings
from routeaudit.config.verifier import Verifier
from routeaudit.errors import InputError, suggest
from routeaudit.policy.adaptive import AdaptiveRouter
from routeaudit.policy.agreement import AgreementCascade
from routeaudit.policy.attempt import Attempt, Result
from routeaudit.policy.calling import awaited_outcome_of, outcome_of
from routeaudit.policy.episode import Call, Episode
from routeaudit.policy.knn import KnnRouter
from routeaudit.policy.ladder import Ladder, LadderMix
from routeaudit.policy.live_log import Assignment, Identity, Log, log_episode
from routeaudit.policy.rules import LadderRule, SignalRule
from routeaudit.policy.segments import SegmentRouter
from routeaudit.policy.step import Step
from routeaudit.policy.tasks import DIGITS, OF_THE_TASK, Tasks, as_read, fingerprint, id_of
from routeaudit.policy.text_router import TextRouter
from routeaudit.results.backtested import Backtested
from routeaudit.results.verdict import Status

FORMAT = 2


Router = Annotated[
    KnnRouter | SegmentRouter | TextRouter | AgreementCascade | AdaptiveRouter,
    Field(discriminator="kind"),
]


class RunOptions(TypedDict, total=False):
    text: str | None
    segment: object
    difficulty: object
    group: object
    """Tasks that go together, such as a user's. The holdout takes all of a group, or none."""
    log: Log | None
    """A file to add each attempt to, for the deployment audit."""
    holdout: float
    """The share of the tasks that go to the frontier alone."""
    timeout: float | None
    """Seconds after which an attempt, or a check, is given up."""


class Policy(Settings):
    max_mebibytes: ClassVar[int] = 64

    format: Literal[1, 2] = 2
    strategy: str | None = None
    """The strategy that gave it."""
    status: Status | None = None
    if_verified: Status | None = None
    """Its status under a check that never errs, where it needs one and the study described none."""
    sentence: str | None = None
    """The status, in the report's words."""
    frontier: str | None = None
    """The model that it was tested against."""
    frontier_arm: str | None = None
    backtest: Backtested | None = None
    """How it did on held-out tasks, for later runs to be set beside."""
    simulated: Literal[True] | None = None
    """Set where it was fitted on simulated data."""
    ladders: list[Ladder] | None = None
    router: Router | None = None
    verifier: Verifier | None = None
    """The error rates that it was fitted for."""
    learned_on: str = ""
    """Fingerprints of the tasks that it was fitted on, which can't confirm it."""

    @classmethod
    def ladder(cls, steps: Iterable[Step]) -> Self:
        return cls(ladders=[Ladder(steps=[*steps])])

    @model_validator(mode="before")
    @classmethod
    def _is_of_a_known_format(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if isinstance(version := given.get("format"), int) and version > FORMAT:
            raise ValueError(
                f"a later release saved this, in format {version}. Upgrade routeaudit."
            )
        # The file lists its needs for the reader. They follow from the rest.
        return {key: value for key, value in given.items() if key != "needs"}

    @model_validator(mode="after")
    def _covers_every_task(self) -> Self:
        if bool(self.ladders) == bool(self.router):
            raise ValueError("a policy has either `ladders` or a `router`. Give it one of them.")
        if abs(sum(self.rule.shares) - 1) > 1e-6:
            raise ValueError("the ladders' shares don't add up to 1. Correct them.")
        return self

    @property
    def rule(self) -> LadderRule | SignalRule:
        return self.router or LadderMix(self.ladders or [])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def needs(self) -> list[str]:
        """What a deployment must supply, of the task and then of each attempt."""
        return self.rule.needs

    def run(
        self, task: object, attempt: Callable[[Step], Attempt], **options: Unpack[RunOptions]
    ) -> Result:
        """Play one task. `attempt` is your function that buys a step, and says how it went.

        An attempt that raises is passed over. Only if all do is the last one's error raised.
        """
        with self._playing(id_of(task), attempt, options) as (episode, calls):
            for call in calls:
                episode.record(outcome_of(call, options.get("timeout")))
        return episode.result()

    async def arun(
        self,
        task: object,
        attempt: Callable[[Step], Awaitable[Attempt] | Attempt],
        **options: Unpack[RunOptions],
    ) -> Result:
        """As `run`, where `attempt` or a check is async."""
        with self._playing(id_of(task), attempt, options) as (episode, calls):
            for call in calls:
                episode.record(await awaited_outcome_of(call, options.get("timeout")))
        return episode.result()

    @property
    def fallback(self) -> Step | None:
        """The frontier, which gets the holdout, and any task whose attempts broke."""
        return Step(model=self.frontier, arm=self.frontier_arm) if self.frontier else None

    @contextmanager
    def _playing(
        self, task: str, attempt: Callable[[Step], object], options: RunOptions
    ) -> Iterator[tuple[Episode, Iterator[Call]]]:
        for name in options.keys() - RunOptions.__annotations__:
            raise TypeError(
                f"run has no option '{name}'. {suggest(name, RunOptions.__annotations__)}"
            )
        if (timeout := options.get("timeout")) is not None and not timeout > 0:
            raise InputError("timeout", f"{timeout} leaves no time", "Give seconds, or None.")
        known = self._known(task, *map(options.get, OF_THE_TASK))
        episode, fallback = (
            Episode(self.rule, task, known, self.branch(task), attempt),
            self.fallback,
        )
        assignment = self._assign(task, options, fallback, episode.ladder == [fallback])
        try:
            yield episode, episode.calls(fallback, assignment.route == "holdout")
        finally:
            if log := options.get("log"):
                log_episode(log, episode, assignment, self._identity)

    def _assign(
        self, task: str, options: RunOptions, fallback: Step | None, is_frontier: bool
    ) -> Assignment:
        share, group = options.get("holdout") or 0, as_read(options.get("group")) or None
        if not 0 <= share < 1:
            raise InputError("holdout", f"{share} is no share", "Give one under 1, such as 0.05.")
        if share and not (fallback and options.get("log")):
            remedy = "Pass log=." if fallback else "Add `frontier: MODEL` to the policy's file."
            raise InputError("holdout", "it would cost money and prove nothing", remedy)
        name = fingerprint(task) if task == options.get("text") else task  # No prompt is logged.
        if is_frontier:
            return Assignment(name, group, "both", 1)
        if _draw(f"holdout {group or task}") < share:
            return Assignment(name, group, "holdout", share)
        return Assignment(name, group, "policy", 1 - share)

    @cached_property
    def _identity(self) -> Identity:
        rule = self.model_dump_json(include={"ladders", "router", "frontier"})
        return Identity(
            fingerprint(rule), self.strategy, self.frontier, self.simulated, self.backtest
        )

    def next_step(self, task: str, accepted: Sequence[bool] = ()) -> Step | None:
        """What to try, given whether your check accepted each attempt so far. None means stop."""
        if not self.ladders:
            remedy = f"Call `run` instead, and supply: {', '.join(self.needs)}."
            raise InputError("next_step", "this policy is no fixed ladder", remedy)
        steps = self.ladders[self.branch(task)].steps
        return None if any(accepted) or len(accepted) >= len(steps) else steps[len(accepted)]

    def _known(self, task: str, text: object, segment: object, difficulty: object) -> Tasks:
        for need, given in zip(OF_THE_TASK, (text, segment, difficulty), strict=True):
            if given is None and need in self.needs:
                raise InputError(
                    f"task '{task}'",
                    f"this policy needs its {need}",
                    f"Pass {need}=, blank if it has none.",
                )
        if not isinstance(text, str | None):
            problem = f"its text is a {type(text).__name__}"
            raise InputError(f"task '{task}'", problem, "Pass one string, as in the study.")
        return Tasks.one(text, segment, difficulty)

    def branch(self, task: str) -> int:
        """Which ladder of a mix the task draws: by a hash of its id, so every process agrees."""
        draw, shares = _draw(task), self.rule.shares
        for branch, share in enumerate(shares):
            if (draw := draw - share) < 0:
                return branch
        return len(shares) - 1

    def has_seen(self, tasks: Sequence[str]) -> list[bool]:
        is_one_model = not self.router and len(self.rule.steps) == 1
        seen = set() if is_one_model else set(self.learned_on.split())
        return [bool(seen) and fingerprint(task) in seen for task in tasks]

    def save(self, path: str | Path) -> None:
        stored = self.model_dump(exclude_none=True) | {"format": FORMAT}
        # What people read comes first, and the bulk last.
        bulk = {
            key: stored.pop(key, None) for key in ("ladders", "verifier", "router", "learned_on")
        }
        stored |= {key: value for key, value in bulk.items() if value}
        text = yaml.dump(stored, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
        Path(path).write_text(text, encoding="utf-8")


def load_policy(path: str | Path) -> Policy:
    return Policy.load(Path(path))


def _draw(name: str) -> float:
    return float(int(fingerprint(name), 16) / 16**DIGITS)
