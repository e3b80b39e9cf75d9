"""Which runs a study needs, and what identifies each in the ledger. Buying and reading share it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial

from pydantic import BaseModel

from routeaudit.answers import AnswerFormat, compare, extract_reference
from routeaudit.collect.deliberation import protocol
from routeaudit.collect.deliberation.problems import Problem, read_problems
from routeaudit.collect.deliberation.protocol import Conversation, Deliberation, Rules
from routeaudit.config.deliberate import Arm, Deliberate
from routeaudit.config.registry import Offer, Registry
from routeaudit.errors import InputError
from routeaudit.files import Json, plain
from routeaudit.ledger.kinds import DELIBERATION
from routeaudit.ledger.store import Ledger
from routeaudit.stats.calibration import Isotonic
from routeaudit.words import count


@dataclass(frozen=True)
class ArmRun:
    """One run, which the ledger may or may not hold."""

    arm: Arm
    identity: Json
    play: Callable[[Conversation], None]


@dataclass(frozen=True)
class Trial:
    """One pool on one problem. Its arms are bought together, so that they stay paired."""

    problem: Problem
    actor: str
    pool: list[Offer]
    arms: list[Arm]

    @property
    def identity(self) -> Json:
        pool = [offer.identity for offer in self.pool]
        return {"problem": self.problem.id, "text": self.problem.text, "pool": pool}


class DeliberationExperiment(BaseModel, frozen=True):
    settings: Deliberate
    registry: Registry
    answer_format: AnswerFormat
    seed: int

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.settings.ledger)

    @cached_property
    def pools(self) -> dict[str, list[Offer]]:
        pools = self.settings.pools.items()
        return {actor: list(map(self.registry.offer, models)) for actor, models in pools}

    @cached_property
    def problems(self) -> list[Problem]:
        return read_problems(self.settings.problems, self.seed)[: self.settings.sample_size]

    @cached_property
    def stages(self) -> tuple[list[Trial], list[Trial]]:
        """The trials that fit the calibrated router, then those in which the arms meet."""
        arms: list[Arm] = [*dict.fromkeys(["argmax", *self.settings.arms])]
        held = self.settings.calibration_problems if "calibrated" in arms else 0
        if held >= len(self.problems):
            problem = (
                f"fitting the calibrated arm would take all {count(len(self.problems), 'problem')}"
            )
            raise InputError(
                "deliberate", problem, "Lower `calibration_problems`, or add problems."
            )
        fitting, rest = self.problems[:held], self.problems[held:]
        return (
            [Trial(p, *pool, ["argmax"]) for p in fitting for pool in self.pools.items()],
            [Trial(p, *pool, arms) for p in rest for pool in self.pools.items()],
        )

    @cached_property
    def rules(self) -> Rules:
        given = self.settings
        return Rules(given.turns, given.rounds, given.approval_tries, given.json_schema)

    @cached_property
    def maps(self) -> dict[str, dict[str, Isotonic]]:
        """Each pool's map for each of its models, or nothing until every fitting run is bought."""
        polls: dict[str, dict[str, list[tuple[float, bool]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for trial in self.stages[0]:
            if not (
                record := self.ledger.get(
                    DELIBERATION, self._deliberation(trial, "argmax").identity
                )
            ):
                return {}
            reference = extract_reference(trial.problem.reference, self.answer_format) or ""
            for poll in (poll for turn in record.body["trace"]["turns"] for poll in turn["polls"]):
                correct = compare(poll.get("answer", ""), reference).equal is True
                confidence = poll["confidence"] or protocol.LOWEST_SCORE
                polls[trial.actor][poll["model"]].append((confidence, correct))
        return {
            actor: {model: Isotonic.fit(*zip(*rows, strict=True)) for model, rows in by.items()}
            for actor, by in polls.items()
        }

    def missing(self, trials: list[Trial]) -> list[Trial]:
        """Those with a run that the ledger lacks."""
        return [
            trial
            for trial in trials
            if not all(
                self.ledger.path(DELIBERATION, run.identity).exists() for run in self.runs(trial)
            )
        ]

    def runs(self, trial: Trial) -> Iterator[ArmRun]:
        """Lazily, since the vote's allowance is known only once `argmax` is in the ledger."""
        yield (argmax := self._deliberation(trial, "argmax"))
        for arm in trial.arms[1:]:
            if arm == "single":
                yield self._vote(trial, arm, tokens=0, temperature=0)
            elif arm == "vote" and (record := self.ledger.get(DELIBERATION, argmax.identity)):
                yield self._vote(
                    trial, arm, record.body["trace"]["tokens"], self.settings.vote_temperature
                )
            elif arm == "lock" or (arm == "calibrated" and trial.actor in self.maps):
                yield self._deliberation(trial, arm)

    def _deliberation(self, trial: Trial, arm: Arm) -> ArmRun:
        maps = self.maps[trial.actor] if arm == "calibrated" else {}

        def router(model: str, confidence: float) -> float:
            return float(maps[model](confidence)) if maps else confidence

        def play(run: Conversation) -> None:
            Deliberation(run, trial.pool, self.rules, router, lock=arm == "lock").play()

        knots = {model: plain(asdict(fitted)) for model, fitted in maps.items()}
        return ArmRun(arm, self._identity(trial, arm, **asdict(self.rules), maps=knots), play)

    def _vote(self, trial: Trial, arm: Arm, tokens: int, temperature: float) -> ArmRun:
        play = partial(protocol.vote, offer=trial.pool[0], tokens=tokens, temperature=temperature)
        return ArmRun(arm, self._identity(trial, arm, tokens=tokens, temperature=temperature), play)

    def _identity(self, trial: Trial, arm: Arm, **more: object) -> Json:
        own = {"protocol": protocol.VERSION, "arm": arm, "answer_format": self.answer_format}
        # Not in the tape's identity, so a run that was cut short goes on with a larger context.
        contexts = [offer.model.context for offer in trial.pool]
        return trial.identity | own | more | {"contexts": contexts}
