"""The escalation study's part of the page: whether failure shows early, and whether acting pays."""

from routeaudit.report import escalation_tables as tables
from routeaudit.report.section import Answer, Section, Topic
from routeaudit.results.escalation import Controls, EscalationMetrics, Handover, LearnedModel
from routeaudit.results.steps import RunTotals
from routeaudit.words import count, dollars

_NO_OUTCOMES = "To replay a hand-over, add a stronger model's `outcomes:` on the same tasks."


def section(metrics: EscalationMetrics) -> Section:
    topics = [
        Topic(
            "What an alarm catches and saves",
            [_evidence(metrics.imported)],
            ["savings"],
            [tables.detectors(metrics), tables.rules(metrics)],
        ),
        Topic(
            "Is it more than chance, or than counting?",
            _controls(metrics.controls),
            ["curves", "steps_seen"],
            [tables.evidence(metrics), tables.by_model(metrics)],
        ),
        Topic(
            "Does handing over pay?",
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


def _answers(metrics: EscalationMetrics) -> list[Answer]:
    verdict, details = metrics.verdict, [*metrics.warnings]
    if verdict.status == "OK" and not metrics.policy:
        details.append(_NO_OUTCOMES)
    tells = "Can you tell mid-run that an agent will fail?"
    pays = "Does handing over on an alarm pay?"
    # With nothing replayed, the question still gets an answer: why not.
    untested = [] if metrics.replayed else metrics.policy[:1]
    return [
        Answer(tells, verdict.status, verdict.sentence, details),
        *(Answer(pays, one.status, one.sentence, [_after_run(one)]) for one in metrics.replayed),
        *(Answer(pays, one.status, one.sentence) for one in untested),
    ]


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
