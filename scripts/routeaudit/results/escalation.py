"""The escalation study's result, which is stored as its `metrics.json`."""

from dataclasses import dataclass
from typing import Literal

from routeaudit.config.escalation import Escalation
from routeaudit.results.estimate import Estimate
from routeaudit.results.steps import RunTotals

Status = Literal["OK", "OK_OFFLINE_ONLY", "NO_SKILL", "INSUFFICIENT_DATA", "AUTHENTICITY_FAILED"]
HandoverStatus = Literal["PASS", "FAIL", "UNDECIDED"]
Rival = Literal["never", "after_run", "strong"]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    status: Status
    detector: str | None
    sentence: str


@dataclass(frozen=True, kw_only=True)
class AlarmMetrics:
    recall: Estimate
    false_alarm_rate: Estimate
    warning_steps: Estimate
    spend_saved: Estimate


@dataclass(frozen=True, kw_only=True)
class TunedAlarm(AlarmMetrics):
    target: float
    """The false-alarm rate that its threshold was set for."""


@dataclass(frozen=True, kw_only=True)
class UntunedAlarm(AlarmMetrics):
    alarm_at: int


@dataclass(frozen=True, kw_only=True)
class NullTest:
    p_value: float
    auroc_by_chance: float
    auroc_to_beat: float


@dataclass(frozen=True, kw_only=True)
class Horizon:
    """The AUROC after so many steps, among the runs that go on."""

    steps: int
    auroc: Estimate


@dataclass(frozen=True, kw_only=True)
class BaselineLead:
    """Paired differences from the baseline with the higher AUROC on the same runs."""

    baseline: str
    auroc: Estimate
    recall: Estimate
    spend_saved: Estimate


@dataclass(frozen=True, kw_only=True)
class DetectorResult:
    """What every detector has. The estimates are undefined for one that couldn't be scored."""

    detector: str
    runs: int
    failures: int
    baseline: bool
    deployable: bool
    status: Status
    reason: str | None = None
    null: NullTest | None = None
    auroc: Estimate
    auprc: Estimate
    recall: Estimate
    false_alarm_rate: Estimate
    warning_steps: Estimate
    spend_saved: Estimate


@dataclass(frozen=True, kw_only=True)
class ScoredDetector(DetectorResult):
    threshold: float | None
    """Set on all the runs. None where too few of them pass."""
    threshold_by_model: dict[str, float | None]
    """None where too few of a model's runs pass, and it takes `threshold`."""
    roc: list[float]
    precision: list[float]
    by_rate: list[TunedAlarm]
    by_step: list[Horizon]
    by_model: dict[str, Estimate]
    rule: UntunedAlarm | None = None
    over_baseline: BaselineLead | None = None


@dataclass(frozen=True, kw_only=True)
class Control:
    auroc: float
    p_value: float
    beats_null: bool


Controls = dict[Literal["noise", "planted"], Control]
"""Empty where no detector had enough runs to be tested."""


@dataclass(frozen=True, kw_only=True)
class NullBand:
    """The lower and upper edge of the learned detector's curves on shuffled grades."""

    roc: tuple[list[float], list[float]]
    precision: tuple[list[float], list[float]]


@dataclass(frozen=True, kw_only=True)
class Difference:
    pass_rate: Estimate
    cost: Estimate


@dataclass(frozen=True, kw_only=True)
class PolicyValue:
    """Costs are per run. Differences are paired."""

    pass_rate: Estimate
    cost: Estimate
    against: dict[Rival, Difference]
    over_mix: Estimate
    """The pass rate above that of giving the strong model random tasks, at the same cost."""


@dataclass(frozen=True, kw_only=True)
class AlarmValue(PolicyValue):
    handovers: int


@dataclass(frozen=True, kw_only=True)
class TunedAlarmValue(AlarmValue):
    target: float


@dataclass(frozen=True, kw_only=True)
class PolicyValues:
    never: PolicyValue
    after_run: PolicyValue
    strong: PolicyValue
    on_alarm: AlarmValue


@dataclass(frozen=True, kw_only=True)
class Handover:
    """One model's runs, replayed with a stronger model taking over on an alarm."""

    model: str
    status: HandoverStatus
    strong_model: str
    detector: str
    runs: int
    policies: PolicyValues
    by_rate: dict[str, list[TunedAlarmValue]]
    """For each detector that covers the runs."""
    sentence: str


@dataclass(frozen=True, kw_only=True)
class UntestedHandover:
    model: str
    status: Literal["UNTESTED"] = "UNTESTED"
    reason: str
    sentence: str


@dataclass(frozen=True, kw_only=True)
class Timeline:
    task: str
    model: str
    passed: bool
    states: list[Literal["untouched", "failure", "success", "infra", "unstamped"]]


@dataclass(frozen=True, kw_only=True)
class Timelines:
    """The runs that have stamps."""

    runs: int
    failures: int
    failures_that_once_passed: int
    infra_steps: int
    sample: list[Timeline]


@dataclass(frozen=True, kw_only=True)
class LinearScore:
    """The `offset`, plus each tally times its coefficient."""

    offset: float
    coefficients: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class LogOdds:
    """The line that turns a run's score into its log odds of failing."""

    slope: float
    intercept: float


@dataclass(frozen=True, kw_only=True)
class LearnedModel:
    """Fitted on all runs. Its Brier scores are held out."""

    weights: dict[str, float]
    by_model: dict[str, LinearScore]
    log_odds: LogOdds
    brier: Estimate
    brier_of_base_rate: Estimate


@dataclass(frozen=True, kw_only=True)
class EscalationResult:
    headline: str
    verdict: Verdict
    runs: int
    failures: int
    tasks: int
    held_out: Literal["groups", "tasks"]
    settings: Escalation
    warnings: list[str]
    detectors: list[ScoredDetector | DetectorResult]
    controls: Controls
    policy: list[Handover | UntestedHandover]
    """For each model that has runs, the most runs first."""
    timelines: Timelines | None
    learned: LearnedModel | None
    null_band: NullBand | None
    imported: RunTotals
    simulated: bool

    @property
    def scored(self) -> list[ScoredDetector]:
        return [row for row in self.detectors if isinstance(row, ScoredDetector)]

    @property
    def replayed(self) -> list[Handover]:
        return [handover for handover in self.policy if isinstance(handover, Handover)]
