"""Whether confidence can be read as a probability, and whether recalibrating would make it one."""

from routeaudit.deliberation.evidence import Evidence
from routeaudit.results.deliberation import ModelCalibration, Recalibration, Status, Verdict
from routeaudit.words import listing, percent

_OPENINGS: dict[Status, str] = {
    "PASS": "Confidence can be read as a probability",
    "FAIL": "Don't read confidence as a probability",
    "UNDECIDED": "Confidence isn't shown to be a probability",
}
_STANDINGS: dict[Status, str] = {"FAIL": "is off", "PASS": "holds", "UNDECIDED": "is undecided"}
_NO_CURE: dict[Recalibration, str] = {
    "flat": "Recalibrating is no cure{}: it only flattens the score, which then predicts no "
    "better than always quoting the model's accuracy.",
    "unproven": "Recalibrating may only flatten the score{}: it isn't shown to predict better "
    "than always quoting the model's accuracy.",
}
_MOST_NAMED, _MOST_DESCRIBED = 4, 2
_decimal = "{:.3f}".format


def verdict(models: list[ModelCalibration], pool: Evidence, limit: float, tries: int) -> Verdict:
    """It must hold for each model. If the pool is off, so is some model."""
    if not models:
        return Verdict(status="UNTESTED", sentence="No valid candidate has a confidence.")
    off = [one for one in models if one.status == "FAIL"]
    largest = sorted(models, key=lambda one: -one.metrics["ece"].n)
    unsure = [one for one in largest if one.status == "UNDECIDED"]
    status: Status = "FAIL" if off else "UNDECIDED" if unsure else "PASS"
    against = f"against a limit of {limit:g}"
    if len(models) == 1:
        said = f"agents state {_figures(models[0], 'are')} {against}."
    elif status == "UNDECIDED" and pool.side(limit, tries * len(models))[0] == 1:
        status, off = "FAIL", models
        said = f"over all models, the calibration error is {pool.found.show(_decimal)} {against}."
    else:
        worst = (off or unsure or models)[: _MOST_DESCRIBED if off else 1]
        figures = "; ".join(f"{one.model} states {_figures(one, 'is')}" for one in worst)
        said = f"it {standings(models)}. Against a limit of {limit:g}, {figures}."
    more = unsure[0].why_undecided if status == "UNDECIDED" else recalibration(off, len(models))
    return Verdict(status=status, sentence=f"{_OPENINGS[status]}: {said} {more or ''}".strip())


def standings(models: list[ModelCalibration]) -> str:
    """What calibration does for whom, as in "is off for a; it holds for b"."""
    return "; it ".join(
        f"{words} for {_names(named)}"
        for status, words in _STANDINGS.items()
        if (named := [one for one in models if one.status == status])
    )


def recalibration(models: list[ModelCalibration], pool_size: int) -> str:
    """What recalibrating does for these models. A flattened score's small error goes unquoted."""

    def whose(some: list[ModelCalibration]) -> str:
        return f" for {_names(some)}" if pool_size > 1 else ""

    said = []
    if mended := [one for one in models if one.recalibration == "informative"]:
        error = max(one.metrics["ece_calibrated"].point for one in mended)
        skill = min(one.metrics["brier_skill"].point for one in mended)
        at_most, at_least = ("at most ", "at least ") if len(mended) > 1 else ("", "")
        said.append(
            f"Recalibrated, the error{whose(mended)} is {at_most}{error:.3f} on held-out problems, "
            f"and the Brier score {at_least}{percent(skill, 0)} below that of always quoting the "
            "model's accuracy."
        )
    for kind, sentence in _NO_CURE.items():
        if some := [one for one in models if one.recalibration == kind]:
            said.append(sentence.format(whose(some)))
    return " ".join(said)


def _names(models: list[ModelCalibration]) -> str:
    return listing((one.model for one in models), _MOST_NAMED)


def _figures(model: ModelCalibration, verb: str) -> str:
    stated, over = (model.metrics[name].point for name in ("mean_confidence", "overconfidence"))
    return (
        f"{percent(stated)} and {verb} right {percent(abs(stated - over))} of the time, with a "
        f"calibration error of {model.metrics['ece'].show(_decimal)}"
    )
