"""The one policy: what a study fits and backtests, a file holds, and a deployment runs."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import Field, computed_field, model_validator

from routeaudit.config.base import Settings
from routeaudit.config.verifier import Verifier
from routeaudit.errors import InputError
from routeaudit.policy.adaptive import AdaptiveRouter
from routeaudit.policy.agreement import AgreementCascade
from routeaudit.policy.attempt import Attempt, Result
from routeaudit.policy.episode import Episode
from routeaudit.policy.knn import KnnRouter
from routeaudit.policy.ladder import Ladder, LadderMix
from routeaudit.policy.rules import LadderRule, SignalRule
from routeaudit.policy.segments import SegmentRouter
from routeaudit.policy.step import Step
from routeaudit.policy.tasks import OF_THE_TASK, Tasks
from routeaudit.policy.text_router import TextRouter
from routeaudit.results.verdict import Status

FORMAT = 2
_DIGITS = 10


Router = Annotated[
    KnnRouter | SegmentRouter | TextRouter | AgreementCascade | AdaptiveRouter,
    Field(discriminator="kind"),
]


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
        self,
        task: str,
        attempt: Callable[[Step], Attempt],
        *,
        text: str | None = None,
        segment: str | None = None,
        difficulty: str | float | None = None,
    ) -> Result:
        """Play one task. `attempt` is your function that buys a step, and says how it went."""
        known = self._known(task, text, segment, difficulty)
        episode = Episode(self.rule, task, known, self.branch(task))
        while step := episode.next_step():
            episode.record(attempt(step))
        return episode.result()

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
        draw, shares = int(fingerprint(task), 16) / 16**_DIGITS, self.rule.shares
        for branch, share in enumerate(shares):
            if (draw := draw - share) < 0:
                return branch
        return len(shares) - 1

    def has_seen(self, tasks: Sequence[str]) -> list[bool]:
        seen = set(self.learned_on.split())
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


def fingerprint(task: str) -> str:
    return hashlib.sha256(str(task).encode()).hexdigest()[:_DIGITS]
