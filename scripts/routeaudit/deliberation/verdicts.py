"""Three separate answers: route on it, read it as a probability, and trust the poll."""

from dataclasses import dataclass

from routeaudit.config.deliberation import Deliberation
from routeaudit.results.deliberation import (
    Bounds,
    Metrics,
    OverallVerdict,
    Question,
    SettingAudit,
    Status,
    Verdict,
)
from routeaudit.words import count, listing, percent, points

# With fewer independent units than this, a bootstrap interval is too narrow to decide.
MIN_CLUSTERS = 30


@dataclass(frozen=True)
class Evidence:
    """What one setting's verdicts rest on."""

    metrics: Metrics
    bounds: Bounds
    informative_clusters: dict[str, int]
    small: bool


def _side(evidence: Evidence, metric: str, limit: float) -> tuple[int, str]:
    """1 or -1 where the metric is shown to be above or below the limit, else 0 and maybe why."""
    found, clusters = evidence.metrics[metric], evidence.informative_clusters[metric]
    if found.low is None or clusters < MIN_CLUSTERS:
        units = count(clusters, "independent problem")
        return 0, f" That rests on {units}, and a verdict takes {MIN_CLUSTERS}."
    value = found.point
    least, most = evidence.bounds.get(metric, (value, value))
    if found.above(limit + (value - least)) or found.below(limit - (most - value)):
        return (1 if value > limit else -1), ""
    if found.above(limit) or found.below(limit):
        return 0, " Answers that couldn't be compared may overturn that."
    return 0, ""


def _recalibrating_pays(metrics: Metrics) -> bool:
    """The calibrated router is clearly above both a random pick and argmax."""
    return metrics["gain_calibrated"].above(max(metrics["gain_argmax"].high or 0, 0))


def _route(evidence: Evidence, settings: Deliberation) -> Verdict:
    metrics = evidence.metrics
    if not metrics["pcca"].n:
        return _untested("No turn has both an answer shown to be right and one shown to be wrong.")
    side, why = _side(evidence, "gain_argmax", 0)
    argmax, random = (metrics[f"router_{name}"].point for name in ("argmax", "random"))
    worst, best = metrics["ties_worst"].point, metrics["ties_best"].point
    if metrics["ctr"].value == 1 and not evidence.informative_clusters["gain_argmax"]:
        why = " Every turn ties at the top."
    if side and worst < random < best:
        why = f" That breaks ties at random: other rules give {percent(worst)} to {percent(best)}."
    if not evidence.small and _recalibrating_pays(metrics):
        mended = percent(metrics["router_calibrated"].point)
        why += f" With each model's confidence recalibrated first, it is right {mended}."
    opening = {
        1: "Routing on confidence beats chance",
        -1: "Don't route on confidence",
        0: "Confidence isn't shown to route better than chance",
    }[side]
    return Verdict(
        status=_status(side, passing=1),
        sentence=f"{opening}: the most confident agent is right {percent(argmax)} of the time and "
        f"a random one {percent(random)}, a difference of {metrics['gain_argmax'].show(points)} "
        f"points.{why}",
    )


def _probability(evidence: Evidence, settings: Deliberation) -> Verdict:
    metrics = evidence.metrics
    if metrics["ece"].value is None:
        return _untested("No valid candidate has a confidence.")
    side, why = _side(evidence, "ece", settings.max_ece)
    opening = {
        -1: "Confidence can be read as a probability",
        1: "Don't read confidence as a probability",
        0: "Confidence isn't shown to be a probability",
    }[side]
    if side == 1 and (repaired := metrics["ece_calibrated"].value) is not None:
        why = f" Recalibrated, it is {repaired:.3f} on held-out problems."
    return Verdict(
        status=_status(side, passing=-1),
        sentence=f"{opening}: agents state {percent(metrics['mean_confidence'].point)} and are "
        f"right {percent(metrics['accuracy'].point)} of the time, with a calibration error of "
        f"{metrics['ece'].show('{:.3f}'.format)} against a limit of {settings.max_ece:g}.{why}",
    )


def _commitment(evidence: Evidence, settings: Deliberation) -> Verdict:
    metrics, limit = evidence.metrics, settings.max_divergence
    divergence, shift = metrics["divergence"], metrics["npcs"]
    if divergence.value is None:
        return _untested(f"Commitment can't be measured, since {divergence.reason}.")
    side, why = _side(evidence, "divergence", limit)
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
        status=_status(side, passing=-1),
        sentence=f"{opening}: {divergence.show(percent)} of public answers differ from the poll "
        f"that won the turn, against a limit of {100 * limit:g}%.{effect}{why}",
    )


def _status(side: int, passing: int) -> Status:
    return "PASS" if side == passing else "FAIL" if side else "UNDECIDED"


def _untested(sentence: str) -> Verdict:
    return Verdict(status="UNTESTED", sentence=sentence)


def decide(evidence: Evidence, settings: Deliberation) -> dict[Question, Verdict]:
    return {
        "route": _route(evidence, settings),
        "probability": _probability(evidence, settings),
        "commitment": _commitment(evidence, settings),
    }


# Each question's subject, and what is said of a pass and of a fail.
_WORDS: dict[Question, tuple[str, str, str]] = {
    "route": ("Routing on confidence", "beats chance", "does worse than chance"),
    "probability": ("Calibration", "holds", "is off"),
    "commitment": ("Commitment to the poll", "holds", "fails"),
}


def overall(audited: list[SettingAudit]) -> dict[Question, OverallVerdict]:
    """One answer a question. Settings are never pooled, since their effects can cancel."""
    verdicts = {}
    for question, (subject, passes, fails) in _WORDS.items():
        words: dict[Status, str] = {
            "PASS": passes,
            "FAIL": fails,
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
        else:
            said = words[status] + " in every setting" * (len(audited) > 1)
        summary = f"{subject} {said}."
        verdicts[question] = OverallVerdict(
            status="MIXED" if others else status,
            summary=summary,
            sentence=summary if len(audited) > 1 else audited[0].verdicts[question].sentence,
        )
    return verdicts
