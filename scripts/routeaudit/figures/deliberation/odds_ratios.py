"""What goes with a trace that ends right."""

from routeaudit.figures.canvas import Canvas, format_axis, interval_row, name_rows, rows_height
from routeaudit.figures.chart import Chart
from routeaudit.figures.deliberation import common
from routeaudit.figures.style import BLUE, GREY, INK, ORANGE
from routeaudit.results.deliberation import (
    DeliberationResult,
    SettingAudit,
)
from routeaudit.results.deliberation_labels import PREDICTORS
from routeaudit.words import count, listing

_FITS = {
    "outcome": ("plain fit", -0.24, INK, "o"),
    "outcome_firth": ("Firth's refit", 0, BLUE, "s"),
    "outcome_dropped": ("without solvable turns", 0.24, ORANGE, "D"),
}


def draw(metrics: DeliberationResult) -> Chart:
    settings = common.shown(
        metrics, _terms, "The outcome model needs graded final answers, both right and wrong."
    )
    terms = [*dict.fromkeys(term for setting in settings for term in _terms(setting))]

    def paint(canvas: Canvas) -> None:
        for axes, setting in common.panels(canvas, settings, "odds ratio per standard deviation"):
            axes.set_xscale("log")
            axes.axvline(1, color=GREY, linewidth=0.8)
            for model, (_, offset, color, marker) in _FITS.items():
                for term, ratio in setting.regressions[model].terms.items():
                    if term in terms:
                        interval_row(axes, terms.index(term) + offset, ratio, color, marker=marker)
            name_rows(axes, [PREDICTORS[term] for term in terms])
        for label, _, color, marker in _FITS.values():
            axes.plot([], [], marker, color=color, label=label)
        common.legend(canvas, axes)
        format_axis(axes.xaxis, "{:g}".format)

    named = listing(dict.fromkeys(filter(None, map(_surest_sign, settings))))
    fits = [setting.regressions["outcome"] for setting in settings]
    traces = sum(fit.n for fit in fits)
    return Chart(
        claim=f"The surest sign that a trace ends right: {named}"
        if named
        else "Nothing is shown to predict how a trace ends",
        sample=common.sample(metrics, settings, count(traces, "graded outcome")),
        caveat="The outcome is separated, so the plain fit has no finite odds ratios."
        if any(fit.separated for fit in fits)
        else common.caveat(settings),
        paint=paint,
        reading=[
            "Right of 1, more of the predictor goes with a right final answer.",
            "A turn is solvable if some agent's poll has the right answer.",
        ],
        limits=[
            "These are associations within the same traces, not the effects of a change.",
            "The intervals are not corrected for the number of predictors.",
        ],
        counts={"traces": traces},
        height=(rows_height(len(terms)) + 1) * common.panel_rows(settings),
    )


def _surest_sign(setting: SettingAudit) -> str | None:
    if not (clear := {term: gap for term, gap in _terms(setting).items() if gap > 1}):
        return None
    term = max(clear, key=clear.__getitem__)
    is_good = setting.regressions["outcome_firth"].terms[term].above(1)
    return f"a {'higher' if is_good else 'lower'} {PREDICTORS[term]}"


def _terms(setting: SettingAudit) -> dict[str, float]:
    """The factor by which each estimated term's interval clears 1, or falls short of it."""
    terms = setting.regressions["outcome_firth"].terms.items()
    return {name: max(r.low, 1 / r.high) for name, r in terms if r.low and r.high}
