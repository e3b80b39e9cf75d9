"""The escalation study's part of the page: whether failure shows early, and whether acting pays."""

from routeaudit.report import escalation_tables as tables
from routeaudit.report.section import Answer, Section, Topic
from routeaudit.results.escalation import (
    Controls,
    EscalationResult,
    Handover,
    LearnedModel,
    Status,
    UntestedHandover,
)
from routeaudit.results.labels import detector_words
from routeaudit.results.steps import RunTotals
from routeaudit.words import count, dollars

SAVES, CHANCE = "What an alarm catches and saves", "Is it more than chance, or than counting?"
HANDOVER = "Does handing over pay?"
_NEXT: dict[Status, str] = {
    "OK": "See below whether it pays to hand a run over when this alarm goes off.",
    "OK_OFFLINE_ONLY": "Don't stop runs early. If your agent can run tests of its own, log their "
    "result at each step, and name that column in escalation.detectors.",
    "NO_SKILL": "Let runs finish. To try a signal of your own, such as a judge's score, log it at "
    "each step, and name that column in escalation.detectors.",
    "INSUFFICIENT_DATA": "Add more graded runs, both failing and passing, and run the study again.",
    "AUTHENTICITY_FAILED": "Restore the runs as they were recorded, and run the study again.",
}
_NO_OUTCOMES = (
    "To learn whether acting on the alarm pays, add a stronger model's `outcomes:` on the same "
    "tasks, and run the study again."
)


def section(metrics: EscalationResult) -> Section:
    topics = [
        Topic(
            SAVES,
            [_evidence(metrics.imported)],
            ["savings"],
            [tables.detectors(metrics), tables.rules(metrics)],
        ),
        Topic(
            CHANCE,
            _controls(metrics.controls),
            ["curves", "steps_seen"],
            [tables.evidence(metrics), tables.by_model(metrics)],
        ),
        Topic(
            HANDOVER,
            [handover.sentence for handover in metrics.policy if handover.status == "UNTESTED"],
            ["policy"],
            [tables.policies(handover) for handover in metrics.replayed],
        ),
        Topic("What the hidden tests saw", figures=["timelines"], folded=not metrics.timelines),
    ]
    if learned := metrics.learned:
        text, table = [_calibration(learned)], tables.weights(learned)
        topics.append(Topic("Inside the learned detector", text, tables=[table], folded=True))
    return Section("Escalation", _answers(metrics), topics)


def _answers(metrics: EscalationResult) -> list[Answer]:
    verdict = metrics.verdict
    is_ok = verdict.status == "OK"
    tells = Answer(
        "Can you tell mid-run that an agent will fail?",
        verdict.status,
        verdict.sentence,
        metrics.warnings,
        CHANCE if verdict.status in ("NO_SKILL", "OK_OFFLINE_ONLY") else SAVES,
        _NO_OUTCOMES if is_ok and not metrics.policy else _NEXT[verdict.status],
    )
    # With nothing replayed, the question still gets an answer: why not.
    return [tells, *map(_pays, metrics.replayed or metrics.policy[:1])]


def _pays(handover: Handover | UntestedHandover) -> Answer:
    details, step = [], "Add what the finding says is missing, and run the study again."
    if isinstance(handover, Handover):
        details = [_after_run(handover)]
        step = {
            "PASS": f"On some of your traffic, stop a run of {handover.model} on an alarm, and "
            f"give the task to {handover.strong_model}. The table of detectors has the threshold "
            f"for {detector_words(handover.detector)}.",
            "FAIL": "Don't hand over on this alarm. Choose the model before the run instead.",
            "UNDECIDED": "Add more runs on tasks that both models tried, and run the study again.",
        }[handover.status]
    question = "Does handing over on an alarm pay?"
    return Answer(question, handover.status, handover.sentence, details, HANDOVER, step)


def _after_run(handover: Handover) -> str:
    after = handover.policies.after_run
    return (
        f"If you can check a finished run without error, escalating only the failures solves "
        f"{after.pass_rate.point:.1%} at {dollars(after.cost.point)} a task."
    )


def _evidence(imported: RunTotals) -> str:
    spend = f" and cost {dollars(imported.spend)}" if imported.spend else ""
    return (
        f"The evidence is {count(imported.runs, 'run')}, of which {imported.resolved:,} "
        f"passed. They made {count(imported.calls, 'model call')}{spend}."
    )


def _controls(controls: Controls) -> list[str]:
    if not controls:
        return []
    planted, noise = controls["planted"], controls["noise"]
    found = "found" if planted.beats_null else "missed, so no null result here counts"
    passed = "passed, as it will in up to 5% of studies" if noise.beats_null else "refused"
    return [
        f"Two controls try the test itself. A signal planted in these runs was {found} "
        f"(AUROC {planted.auroc:.2f}, p = {planted.p_value:.3f}). A detector of pure noise "
        f"was {passed} (AUROC {noise.auroc:.2f}, p = {noise.p_value:.3f})."
    ]


def _calibration(learned: LearnedModel) -> str:
    own, plain = (b.show("{:.3f}".format) for b in (learned.brier, learned.brier_of_base_rate))
    return (
        f"Calibrated as a run's chance of failing, its score has a held-out Brier score of {own}, "
        f"against {plain} for quoting the failure rate. Lower is better."
    )
