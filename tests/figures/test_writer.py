from importlib import import_module

import numpy as np
import pytest

from matrices import cells_of, evidence_of
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.writer import LayoutError, save
from routeaudit.report.routing import section
from routeaudit.routing.study import study_routing

FIGURES = "policy cost_quality differences verifier gate regret solves capability coverage arms"


def crowd(models):
    rng = np.random.default_rng(0)
    passed = (rng.random((120, models)) < np.linspace(0.3, 0.8, models)) * 1.0
    passed[:3, 0] = np.nan
    names = [
        f"a$b$c-a-provider/a-very-long-model-name-with-thinking-{m:02d}-preview"
        for m in range(models)
    ]
    return cells_of(passed, rng.lognormal(np.linspace(-4, 0, models), 0.3, passed.shape), names)


STUDIES = {
    "2 models": crowd(2),
    "25 models": crowd(25),
    "one model, two tasks": cells_of([[1], [0]], 1),
    "all pass at no cost": cells_of(np.ones((30, 6)), 0),
    "all fail": cells_of(np.zeros((30, 2)), [1, 2]),
    "no overlap, no costs": cells_of(np.tile([[1, np.nan], [np.nan, 0]], (15, 1)), np.nan),
}


@pytest.mark.parametrize("study", STUDIES)
def test_every_figure_is_drawn_cleanly_or_says_why_not(study, tmp_path):
    metrics, words = study_routing(evidence_of(STUDIES[study])).result, []
    for name in FIGURES.split():
        try:
            chart = import_module(f"routeaudit.figures.routing.{name}").draw(metrics)
        except NotDrawn:
            continue
        save(chart, tmp_path / f"{name}.png", simulated=True)
        words += [*chart.claim.split(), *chart.sample.split()]
    assert len([*tmp_path.iterdir()]) >= (9 if "models" in study else 1)
    assert not {"nan", "nan%", "inf"} & {*words, *repr(section(metrics)).replace("'", " ").split()}


def texts_at(*places):
    def paint(canvas):
        axes = canvas.axes()
        for x in places:
            axes.text(x, 0.5, "some words", in_layout=False)

    return Chart("A claim", "A sample", paint, [])


@pytest.mark.parametrize(("places", "fault"), [((0.5, 0.5), "overlaps"), ((1.4,), "is clipped")])
def test_overlapping_or_clipped_text_is_refused(places, fault, tmp_path):
    with pytest.raises(LayoutError, match=fault):
        save(texts_at(*places), tmp_path / "refused.png", simulated=False)
    assert not (tmp_path / "refused.png").exists()
