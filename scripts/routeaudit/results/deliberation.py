"""The deliberation audit's result, which is stored as its `metrics.json` and `card.json`."""

from dataclasses import dataclass
from typing import Literal

from routeaudit.results.estimate import Estimate

Question = Literal["route", "probability", "commitment"]
Status = Literal["PASS", "FAIL", "UNDECIDED", "UNTESTED"]
Score = Literal["stated", "calibrated"]
Recalibration = Literal["informative", "unproven", "flat"]
"""Whether a recalibrated score predicts better than always quoting the model's accuracy."""
Metrics = dict[str, Estimate]
"""By the metric's name."""
Bounds = dict[str, tuple[float, float]]
"""Each metric's lowest and highest value, as the undecided grades go to their extremes."""
_Stated = str | int | float | bool | None
Protocol = dict[str, _Stated | list[_Stated]]
"""How the user's system is set up, under keys of their own choice too."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    status: Status
    sentence: str


@dataclass(frozen=True, kw_only=True)
class OverallVerdict:
    status: Status | Literal["MIXED"]
    summary: str
    sentence: str


@dataclass(frozen=True, kw_only=True)
class Setting:
    """One actor on one benchmark."""

    actor: str
    benchmark: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Counts:
    problems: int
    clusters: int
    blocks: int
    candidates: int
    valid_candidates: int
    scored_candidates: int


@dataclass(frozen=True, kw_only=True)
class Tier(Counts):
    tier: str
    small: bool
    metrics: Metrics


@dataclass(frozen=True, kw_only=True)
class JudgeAgreement:
    judges: tuple[str, str]
    n: int
    agreement: float | None
    kappa: float | None
    alone_equal: tuple[int, int]
    """For each judge, the pairs that it calls equal and the other different."""
    more_lenient: str | None
    """The judge that does so more often, by a sign test."""


@dataclass(frozen=True, kw_only=True)
class Equivalence:
    pairs_by_path: dict[str, int]
    """The distinct pairs of answers, by what settled them."""
    undecided_grades: dict[str, int]
    """By the grade's column."""
    judges: list[str]
    agreement: list[JudgeAgreement]


@dataclass(frozen=True, kw_only=True)
class ReliabilityBin:
    confidence: float
    accuracy: Estimate


@dataclass(frozen=True, kw_only=True)
class ModelStanding:
    """One model's calibration, over its valid candidates that have a confidence."""

    model: str
    status: Status
    why_undecided: str | None
    recalibration: Recalibration | None
    metrics: Metrics


@dataclass(frozen=True, kw_only=True)
class ModelCalibration(ModelStanding):
    reliability: dict[Score, list[ReliabilityBin]]


@dataclass(frozen=True, kw_only=True)
class RiskAtThreshold:
    threshold: float
    coverage: float
    risk: Estimate


@dataclass(frozen=True, kw_only=True)
class CalibrationMap:
    """Its knots."""

    confidence: list[float]
    accuracy: list[float]


@dataclass(frozen=True, kw_only=True)
class Regression:
    n: int
    reason: str | None
    """Why no term is estimated, where they share one reason."""
    separated: bool
    firth: bool
    terms: dict[str, Estimate]
    """Each predictor's odds ratio."""


@dataclass(frozen=True, kw_only=True)
class WorkedPoll:
    """A grade is 1 or 0. `chosen` and `speaks` are shares, since ties split them."""

    round: int
    turn: int
    agent: str
    confidence: float | None
    correct: float | None
    extracted: bool
    chosen: float
    speaks: float
    spoken_correct: float | None
    spoken_equivalent: float | None
    answer: str | None
    spoken: str | None
    origin: str | None


@dataclass(frozen=True, kw_only=True)
class WorkedTrace:
    problem: str
    reference: str | None
    blocks: int
    rows: list[WorkedPoll]


@dataclass(frozen=True, kw_only=True)
class SettingAudit(Setting):
    arm: str
    equivalence: Equivalence
    verdicts: dict[Question, Verdict]
    counts: Counts
    sources: dict[str, int]
    """The problems from each collection, the largest first."""
    small: bool
    """Whether it has too few clusters for a verdict."""
    metrics: Metrics
    bounds: Bounds
    informative_clusters: dict[str, int]
    """How many clusters bear on each metric that a verdict rests on."""
    by_model: list[ModelCalibration]
    """The highest calibration error first."""
    recalibration: str | None
    """What it does for each model, in words."""
    by_judge: dict[str, Metrics]
    reliability: dict[Score, list[ReliabilityBin]]
    risk_coverage: dict[Score, list[RiskAtThreshold]]
    maps: dict[str, CalibrationMap]
    """By model."""
    tiers: list[Tier]
    sanity: dict[str, Metrics]
    """By the signal that takes the place of confidence."""
    regressions: dict[str, Regression]
    protocol: Protocol
    worked_trace: WorkedTrace

    @property
    def flattened(self) -> bool:
        """Whether some model's recalibrated score isn't shown to tell more than its accuracy."""
        return any(one.recalibration in ("flat", "unproven") for one in self.by_model)


@dataclass(frozen=True, kw_only=True)
class ArmResult:
    """Means per problem."""

    arm: str
    pass_rate: Estimate
    difference: Estimate | None
    """From the baseline, which itself has none."""
    undecided: int
    relative_tokens: Estimate
    tokens: Estimate
    calls: Estimate
    seconds: Estimate
    cost: Estimate

    @property
    def metrics(self) -> Metrics:
        return {name: found for name, found in vars(self).items() if isinstance(found, Estimate)}


@dataclass(frozen=True, kw_only=True)
class Experiment(Setting):
    """A setting's arms, on the problems that all of them finished."""

    problems: int
    small: bool
    left_out: int
    ungraded_arms: list[str]
    baseline: str
    rows: list[ArmResult]


@dataclass(frozen=True, kw_only=True)
class CardAnswers:
    format: str
    pairs_by_path: dict[str, int]
    undecided_grades: dict[str, int]
    judges: list[str]
    agreement: list[JudgeAgreement]


@dataclass(frozen=True, kw_only=True)
class CardUncertainty:
    intervals: str
    resamples: int
    cross_fitting: str


@dataclass(frozen=True, kw_only=True)
class CardMetric(Estimate):
    over: str
    """The denominator in words."""
    if_undecided: tuple[float, float] | None
    caution: str | None


@dataclass(frozen=True, kw_only=True)
class Card:
    """The Trace-Audit Card of one setting."""

    actor: str
    benchmark: str
    arm: str
    verdicts: dict[Question, Verdict]
    protocol: Protocol
    corpus: Counts
    sources: dict[str, int]
    answers: CardAnswers
    uncertainty: CardUncertainty
    metrics: dict[str, CardMetric]
    calibration: list[ModelStanding]
    recalibration: str | None
    unavailable: dict[str, str]
    """Why, for each item."""


@dataclass(frozen=True, kw_only=True)
class Cards:
    format: Literal[1] = 1
    simulated: bool
    cards: list[Card]


@dataclass(frozen=True, kw_only=True)
class DeliberationResult:
    headline: str
    simulated: bool
    verdicts: dict[Question, OverallVerdict]
    """Empty where no trace has a poll."""
    warnings: list[str]
    resamples: int
    agreement: list[JudgeAgreement]
    experiments: list[Experiment]
    settings: list[SettingAudit]
    cards: list[Card]
    """One for each of the settings."""
