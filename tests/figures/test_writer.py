import re
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from browser import SMALLEST_LABEL_POINTS
from matrices import cells_of, evidence_of
from routeaudit.figures.canvas import name_rows
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.lettering import shortened
from routeaudit.figures.writer import save, shown_texts
from routeaudit.report.routing import section
from routeaudit.routing.study import study_routing

# Matplotlib warns of each letter that it draws as a box.
pytestmark = pytest.mark.filterwarnings("error:Glyph")
FIGURES = "policy cost_quality differences verifier gate regret solves capability coverage arms"
LONG = "a$b$c-a-provider/a-very-long-{}-model-name-with-thinking-preview"
# Of the private use area, so no font draws them.
UNWRITTEN = "\U0010ff00\U0010ff01", "\U0010ff02 \U0010ff03"


def crowd(models, **settings):
    rng = np.random.default_rng(0)
    passed = (rng.random((60, models)) < np.linspace(0.3, 0.8, models)) * 1.0
    passed[:3, 0] = np.nan
    cost = rng.lognormal(np.linspace(-4, 0, models), 0.3, passed.shape)
    return evidence_of(cells_of(passed, cost, [*map(LONG.format, range(models))]), **settings)


# Each with the figures that it strains.
STUDIES = {
    "2 models": (lambda: crowd(2), FIGURES),
    "25 models": (lambda: crowd(25, strategies=["price_cascade"]), "cost_quality differences"),
    "one model, two tasks": (lambda: evidence_of(cells_of([[1], [0]], 1)), FIGURES),
    "all pass at no cost": (lambda: evidence_of(cells_of(np.ones((30, 3)), 0)), FIGURES),
    "all fail": (lambda: evidence_of(cells_of(np.zeros((30, 2)), [1, 2])), FIGURES),
    "no overlap, no costs": (
        lambda: evidence_of(cells_of(np.tile([[1, np.nan], [np.nan, 0]], (15, 1)), np.nan)),
        FIGURES,
    ),
}


def words_in(sheet):
    return [text.get_text() for text in shown_texts(sheet.figure)]


@pytest.mark.parametrize("study", STUDIES)
def test_every_figure_is_drawn_cleanly_or_says_why_not(study, tmp_path):
    evidence, figures = STUDIES[study]
    metrics, words = study_routing(evidence()).result, []
    for name in figures.split():
        try:
            chart = import_module(f"routeaudit.figures.routing.{name}").draw(metrics)
        except NotDrawn:
            continue
        sheet = save(chart, tmp_path / f"{name}.png", simulated=True)
        assert sheet.caveat == chart.caveat
        assert min(text.get_size() for text in shown_texts(sheet.figure)) >= SMALLEST_LABEL_POINTS
        words += words_in(sheet)
        if name == "cost_quality" and "models" in study:
            labels = {text.get_text() for text in sheet.figure.axes[0].texts}
            assert sum("preview" in label for label in labels) == len(metrics.models)
    assert len([*tmp_path.iterdir()]) >= {"2 models": 9, "25 models": 2}.get(study, 1)
    assert not re.findall(r"\w+_\w+", " ".join(words))
    page = repr(section(metrics)).replace("'", " ")
    assert not {"nan", "nan%", "inf"} & {*" ".join([*words, page]).split()}


@given(st.sets(st.tuples(*[st.sampled_from(["", "a", "b", "ab"])] * 3), min_size=2))
def test_long_names_get_distinct_labels_wherever_they_differ(parts):
    names = {("-filler" * 5).join(["", *part, ""]) for part in parts}

    labels = shortened(names)

    assert len({*labels.values()}) == len(names)
    assert all(len(label) < len(name) for name, label in labels.items())


def naming(*names):
    def paint(canvas):
        axes = canvas.axes()
        name_rows(axes, names)
        axes.plot([0, 1], [0, 1], label=names[0])
        axes.legend()
        canvas.label(axes, 0.5, 0.5, names[-1], weight="bold")

    return Chart(f"{names[0]} wins", "A sample", paint, [], caveat="Take care.", height=2)


def test_words_that_no_font_has_get_stand_ins_and_a_key(tmp_path):
    first, second = UNWRITTEN

    sheet = save(naming(f"{second}-7b", first), tmp_path / "f.png", simulated=False)

    shown = words_in(sheet)
    assert (shown.count("[2]-7b"), shown.count("[1]")) == (2, 2) and "[2]-7b wins" in shown
    assert re.fullmatch(rf"Take care\. .*: \[1\] is {first}; \[2\] is {second}\.", sheet.caveat)


def test_another_font_draws_what_it_has_and_chinese_is_never_boxes(tmp_path):
    # Of the fonts that come with matplotlib, STIX has this letter, and DejaVu Sans doesn't.
    sheet = save(naming("の", "通义千问"), tmp_path / "f.png", simulated=False)

    assert "の wins" in words_in(sheet)
    assert ("通义千问" in words_in(sheet)) != ("[1] is 通义千问" in sheet.caveat)


def test_a_label_with_no_room_is_left_out_and_named(tmp_path):
    def paint(canvas):
        axes = canvas.axes()
        axes.set_axis_off()
        for x, words in [(0.5, "first"), (0.5, "second"), (1.4, "astray")]:
            axes.text(x, 0.5, words, in_layout=False)

    sheet = save(Chart("A claim", "A sample", paint, [], height=1), tmp_path / "f.png", False)

    assert (tmp_path / "f.png").exists()
    assert {"first", "second", "astray"} & {*words_in(sheet)} == {"first"}
    assert sheet.caveat == "Some labels are left out for lack of room: second and astray."
