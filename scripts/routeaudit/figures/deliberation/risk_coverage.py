"""The error rate among the candidates that clear a threshold, against how many do."""

from routeaudit.figures.canvas import Canvas, percent_axis
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.results.deliberation import (
    DeliberationResult,
    RiskAtThreshold,
    Score,
    SettingAudit,
)
from routeaudit.words import count, percent

THRESHOLD = 0.7


def draw(metrics: DeliberationResult) -> Chart:
    settings = common.shown(
        metrics, lambda s: s.risk_coverage["stated"], "No valid candidate has a confidence."
    )

    def paint(canvas: Canvas) -> None:
        for axes, setting in common.panels(canvas, settings, "answers kept", "wrong among them"):
            for name, (color, marker) in common.SCORES.items():
                if not (steps := setting.risk_coverage[name]) or not _worth_drawing(setting, name):
                    continue
                xs, risks = [step.coverage for step in steps], [step.risk for step in steps]
                common.band(axes, xs, risks, color)
                ys = [risk.point for risk in risks]
                axes.plot(xs, ys, color=color, marker=marker, markersize=3)
                for step in _at_threshold(steps):
                    axes.plot(step.coverage, step.risk.point, "o", color=color, ms=11, mfc="none")
            axes.set_xlim(-0.04, 1.04)
            percent_axis(axes.xaxis)
            percent_axis(axes.yaxis)
        for name, (color, marker) in common.SCORES.items():
            if any(_worth_drawing(setting, name) for setting in settings):
                axes.plot(
                    [], [], color=color, marker=marker, markersize=3, label=common.SCORE_WORDS[name]
                )
        common.legend(canvas, axes)

    kept = [step for s in settings for step in _at_threshold(s.risk_coverage["stated"])]
    claim = f"No candidate states a confidence of {THRESHOLD} or more"
    if kept:
        wrong = common.span([step.risk.point for step in kept], lambda v: percent(v, 0))
        claim = f"Of the answers that claim a confidence of {THRESHOLD} or more, {wrong} are wrong"
        claim += common.across(settings)
    candidates = common.total(settings, "ece")
    return Chart(
        claim=claim,
        sample=common.sample(metrics, settings, count(candidates, "valid candidate")),
        caveat=common.caveat(settings),
        paint=paint,
        reading=[
            "Each mark keeps the candidates at or above a threshold, in steps of 0.05.",
            f"The ring marks {THRESHOLD}. A useful score falls toward the left.",
            "The recalibrated score is drawn only where it is shown to tell more than a model's "
            "accuracy does. In a mixed pool it also gains by keeping the better models' answers.",
        ],
        limits=["This describes the traces as they ran. A threshold would change later turns."],
        counts={"candidates": candidates},
        height=1.5 + 2.6 * common.panel_rows(settings),
    )


def _worth_drawing(setting: SettingAudit, score: Score) -> bool:
    """Flattened scores would still give a falling curve, by keeping the better model's answers."""
    return score == "stated" or any(one.recalibration == "informative" for one in setting.by_model)


def _at_threshold(steps: list[RiskAtThreshold]) -> list[RiskAtThreshold]:
    return [step for step in steps if step.threshold == THRESHOLD]
