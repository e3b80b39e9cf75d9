"""Three separate answers: route on it, read it as a probability, and trust the poll."""

from dataclasses import dataclass

from routeaudit.config.deliberation import Deliberation
from routeaudit.deliberation import probability
from routeaudit.deliberation.evidence import Evidence, status_of
from routeaudit.results.deliberation import (
    Bounds,
    Metrics,
    ModelCalibration,
    OverallVerdict,
    Question,
    SettingAudit,
    Status,
    Verdict,
)
from routeaudit.words import listing, percent, points


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What one setting's verdicts rest on."""

    metrics: Metrics
    bounds: Bounds
    informative_clusters: dict[str, int]
    by_model: list[ModelCalibration]
    small: bool
    tries: int
    """The settings in the study."""

    def on(self, metric: str) -> Evidence:
        clusters = self.informative_clusters[metric]
        return Evidence(self.metrics[metric], clusters, self.bounds.get(metric))


def _recalibrating_pays(metrics: Metrics) -> bool:
    """The calibrated router is clearly above both a random pick and argmax."""
    return metrics["gain_calibrated"].above(max(metrics["gain_argmax"].high or 0, 0))


def _route(findings: Findings, settings: Deliberation) -> Verdict:
    metrics = findings.metrics
    if not metrics["pcca"].n:
        return _untested("No turn has both an answer shown to be right and one shown to be wrong.")
    side, why = findings.on("gain_argmax").side(0, findings.tries)
    argmax, random = (metrics[f"router_{name}"].point for name in ("argmax", "random"))
    worst, best = metrics["ties_worst"].point, metrics["ties_best"].point
    if metrics["ctr"].value == 1 and not findings.informative_clusters["gain_argmax"]:
        why = " Every turn ties at the top."
    opening = {
        1: "Routing on confidence beats chance",
        -1: "Don't route on confidence",
        0: "Confidence isn't shown to route better than chance",
    }[side]
    doubt = ""
    if side != -1 and metrics["lead_argmax"].below(0):
        side, doubt = findings.on("lead_argmax").side(0, findings.tries)
        why, opening = "", "One model alone may do better than routing on confidence"
        if side:
            opening = "Don't route on confidence, as one model alone does better"
    if side and worst < random < best:
        why = f" That breaks ties at random: other rules give {percent(worst)} to {percent(best)}."
    why += _best_model(metrics) + doubt
    if not findings.small and _recalibrating_pays(metrics):
        why += f" {_recalibrated_router(metrics)}"
    return Verdict(
        status=status_of(side, passing=1),
        sentence=f"{opening}: the most confident agent is right {percent(argmax)} of the time and "
        f"a random one {percent(random)}, a difference of {metrics['gain_argmax'].show(points)} "
        f"points.{why}",
    )


def _best_model(metrics: Metrics) -> str:
    if (lead := metrics["lead_argmax"]).value is None:
        return ""
    return (
        f" Always picking the best model is right {percent(metrics['router_best_model'].point)} "
        f"of the time, and confidence scores {lead.show(points)} points against that."
    )


def _recalibrated_router(metrics: Metrics) -> str:
    said = (
        "With each model's confidence recalibrated first, the router is right "
        f"{percent(metrics['router_calibrated'].point)}"
    )
    if (lead := metrics["lead_calibrated"]).value is None or lead.above(0):
        return f"{said}."
    return f"{said}, but that isn't shown to beat ignoring confidence."


def _commitment(findings: Findings, settings: Deliberation) -> Verdict:
    metrics, limit = findings.metrics, settings.max_divergence
    divergence, shift = metrics["divergence"], metrics["npcs"]
    if divergence.value is None:
        return _untested(f"Commitment can't be measured, since {divergence.reason}.")
    side, why = findings.on("divergence").side(limit, findings.tries)
    if side == -1 and (upper := metrics["divergence_upper"].point) > limit:
        side, why = 0, f" Counting the answers that can't be read, it may be {percent(upper)}."
    opening = {
        -1: "Agents keep their word",
        1: "Agents don't keep their word",
        0: "Agents aren't shown to keep their word",
    }[side]
    effect = ""
    if shift.value is not None and divergence.value:
        effect = f" The changes move accuracy by {shift.show(points)} points."
    return Verdict(
        status=status_of(side, passing=-1),
        sentence=f"{opening}: {divergence.show(percent)} of public answers differ from the poll "
        f"that won the turn, against a limit of {100 * limit:g}%.{effect}{why}",
    )


def _untested(sentence: str) -> Verdict:
    return Verdict(status="UNTESTED", sentence=sentence)


def decide(findings: Findings, settings: Deliberation) -> dict[Question, Verdict]:
    return {
        "route": _route(findings, settings),
        "probability": probability.verdict(
            findings.by_model, findings.on("ece"), settings.max_ece, findings.tries
        ),
        "commitment": _commitment(findings, settings),
    }


# Each question's subject, and what is said of a pass and of a fail.
_WORDS: dict[Question, tuple[str, str, str]] = {
    "route": ("Routing on confidence", "beats chance", "does worse than {rivals}"),
    "probability": ("Calibration", "holds", "is off"),
    "commitment": ("Commitment to the poll", "holds", "fails"),
}


def _names_models(setting: SettingAudit) -> bool:
    """Whether it has several, and its verdict on calibration is one of theirs."""
    statuses = [one.status for one in setting.by_model]
    return len(statuses) > 1 and setting.verdicts["probability"].status in statuses


def _better_than_confidence(audited: list[SettingAudit]) -> str:
    rivals = {
        "chance" if setting.metrics["gain_argmax"].below(0) else "one model alone"
        for setting in audited
        if setting.verdicts["route"].status == "FAIL"
    }
    return " or ".join(sorted(rivals))


def _beside_the_best_model(audited: list[SettingAudit]) -> str:
    """The strongest simple baseline, in the setting that favours it most."""
    if not (compared := [s for s in audited if s.metrics["lead_argmax"].value is not None]):
        return ""
    setting = min(compared, key=lambda s: s.metrics["lead_argmax"].point)
    own, best = (percent(setting.metrics[f"router_{n}"].point) for n in ("argmax", "best_model"))
    subject = f"On {setting.name} it" if len(audited) > 1 else "It"
    baseline = f"{best} for always picking the best model"
    return f" {subject} is right {own} of the time, against {baseline}."


def overall(audited: list[SettingAudit]) -> dict[Question, OverallVerdict]:
    """One answer a question. Settings are never pooled, since their effects can cancel."""
    verdicts = {}
    for question, (subject, passes, fails) in _WORDS.items():
        words: dict[Status, str] = {
            "PASS": passes,
            "FAIL": fails.format(rivals=_better_than_confidence(audited)),
            "UNDECIDED": "is undecided",
            "UNTESTED": "is untested",
        }
        names = {
            status: [s.name for s in audited if s.verdicts[question].status == status]
            for status in words
        }
        status, *others = found = [status for status in words if names[status]]
        if others:
            said = "; it ".join(f"{words[each]} on {listing(names[each], 4)}" for each in found)
        elif question == "probability" and len(audited) == 1 and _names_models(audited[0]):
            said = probability.standings(audited[0].by_model)
        else:
            said = words[status] + " in every setting" * (len(audited) > 1)
        summary = f"{subject} {said}." + _beside_the_best_model(audited) * (question == "route")
        verdicts[question] = OverallVerdict(
            status="MIXED" if others else status,
            summary=summary,
            sentence=summary if len(audited) > 1 else audited[0].verdicts[question].sentence,
        )
    return verdicts
