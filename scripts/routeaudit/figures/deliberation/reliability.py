"""Each model's accuracy against its confidence, before and after recalibration."""

from matplotlib.axes import Axes

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.figures.style import GREY, SMALL
from routeaudit.results.deliberation import DeliberationResult, ModelCalibration, SettingAudit
from routeaudit.words import count

_NO_CURE = {"flat": "only flattened", "unproven": "maybe only flattened"}


def draw(metrics: DeliberationResult) -> Chart:
    settings = common.shown(metrics, lambda s: s.by_model, "No valid candidate has a confidence.")
    models = [model for setting in settings for model in setting.by_model]
    # Each setting's worst model, then each one's second worst, and so on.
    deepest = sorted(place for setting in settings for place in range(len(setting.by_model)))
    depth = deepest[common.MOST_PANELS] if len(models) > common.MOST_PANELS else len(models)
    drawn = [(setting, model) for setting in settings for model in setting.by_model[:depth]]

    def title(setting: SettingAudit, model: ModelCalibration) -> list[str]:
        own = [model.model] * (len(setting.by_model) > 1)
        return common.title(setting) * (len(settings) > 1) + own

    def paint(canvas: Canvas) -> None:
        panels = common.titled_panels(canvas, [title(*d) for d in drawn], "confidence", "accuracy")
        for axes, (_, model) in zip(panels, drawn, strict=True):
            _paint(axes, model)

    size = count(candidates := common.total(settings, "ece"), "valid candidate")
    if len(drawn) < len(models):
        where = " of each setting" * (len(settings) > 1)
        size = f"{len(drawn)} of {len(models)} models, the worst{where} · {size}"
    return Chart(
        claim=_claim(models),
        sample=common.sample(metrics, settings, size),
        caveat=common.caveat(settings),
        paint=paint,
        reading=[
            "Each mark is a tenth of the scale, sized by the candidates in it.",
            "A mark under the diagonal is overconfident.",
            "Recalibrated scores come from a map fitted on other problems. Where they gather at "
            "one point, the map has only put the model's accuracy in place of its score.",
        ],
        limits=["Recalibration mends the scale. It can't make one model's scores rank any better."],
        counts={"candidates": candidates},
        height=1.2 + 2.9 * common.panel_rows(drawn),
    )


def _paint(axes: Axes, model: ModelCalibration) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
    for name, (color, marker) in common.SCORES.items():
        if not (bins := model.reliability[name]):
            continue
        error = model.metrics["ece" if name == "stated" else "ece_calibrated"]
        label = f"{common.SCORE_WORDS[name]}, error {error.point:.3f}"
        if name == "calibrated" and model.recalibration != "informative":
            color, label = (
                GREY,
                f"{common.SCORE_WORDS[name]}: {_NO_CURE[model.recalibration or 'flat']}",
            )
        xs, hits = [b.confidence for b in bins], [b.accuracy for b in bins]
        ys, size = [hit.point for hit in hits], sum(hit.n for hit in hits)
        common.band(axes, xs, hits, color)
        axes.scatter(xs, ys, [8 + 150 * hit.n / size for hit in hits], color, marker=marker)
        axes.plot([], [], marker, color=color, label=label)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    percent_axis(axes.xaxis)
    percent_axis(axes.yaxis)
    axes.legend(loc="best", fontsize=SMALL, handletextpad=0)


def _claim(models: list[ModelCalibration]) -> str:
    def errors(metric: str) -> str:
        return common.span([model.metrics[metric].point for model in models], "{:.3f}".format)

    opening = "Model by model, the" if len(models) > 1 else "The"
    claim = f"{opening} calibration error is {errors('ece')}"
    kinds = [model.recalibration for model in models]
    if (mended := kinds.count("informative")) == len(models):
        return f"{claim}, and {errors('ece_calibrated')} once recalibrated"
    if mended:
        return f"{claim}; recalibrating leaves a useful score for {mended} of {len(models)}"
    if "unproven" in kinds:
        return f"{claim}, and recalibrating may only flatten the score"
    return claim + ", and recalibrating only flattens the score" * ("flat" in kinds)
