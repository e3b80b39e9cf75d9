"""The page, as its readers meet it: in a browser, on a phone, on paper and without scripts."""

import re
from dataclasses import replace

import numpy as np
import pytest

from browser import (
    LAPTOP,
    PHONE,
    assert_fits_the_screen,
    assert_prints_whole,
    chromium,
    opened,
    raw_identifiers,
)
from matrices import cells_of, evidence_of, pair
from routeaudit.files import write_json
from routeaudit.report.page import Part, render
from routeaudit.report.routing import section
from routeaudit.results.figures import FigureRecord
from routeaudit.results.storage import read_as
from routeaudit.routing.study import study_routing
from routeaudit.routing.what_if import what_if
from routeaudit.workflow.jobs.figure import write_figure

pytestmark = pytest.mark.xdist_group("browser")
HOSTILE = "<img src=x onerror=alert(1)></script>"
MODELS = [HOSTILE, "middle", "best"]


def evidence(**settings):
    """The middle model is as good as the best, for 40% of its cost."""
    passed = np.column_stack([np.arange(600) % 2, pair(450, 20, 22, 108)])
    return evidence_of(cells_of(passed, [0.1, 2, 5], MODELS), **settings)


@pytest.fixture(scope="module")
def result():
    return study_routing(evidence()).result


@pytest.fixture(scope="module")
def ladders(result):
    return what_if(evidence(), result)


@pytest.fixture(scope="module")
def file(result, ladders, tmp_path_factory):
    folder, figures, pictures = tmp_path_factory.mktemp("page"), {}, {}
    write_json(metrics := folder / "metrics.json", result)
    for name in ("routing_cost_quality", "routing_arms"):
        write_figure(name, metrics, png := folder / "one.png", record := folder / "one.json")
        figures[name], pictures[name] = read_as(record, FigureRecord), png.read_bytes()
    parts = {"routing": Part(section(result, what_if=ladders), False, "From runs.csv.")}
    (file := folder / "report.html").write_text(render("s", [], parts, figures, pictures, "By us."))
    return file


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_first_screen_has_the_one_recommendation_and_the_rest_fits(browser, file, viewport):
    with opened(browser, file, viewport) as page:
        lead = page.locator(".lead")
        box, words = lead.bounding_box(), " ".join(lead.inner_text().split())
        assert box["y"] + box["height"] <= viewport["height"]
        assert page.locator("h1").inner_text() == "PASS Switch to middle"
        assert "60% less than best" in words and "$2,000 against $5,000 for 1,000" in words
        assert re.search("How sure.*1 of 20.*Next step.*live traffic.*runs.csv. By us.", words)
        assert_fits_the_screen(page)


def test_the_strategies_start_in_order_of_cost_with_each_play_once_and_sort(browser, file):
    with opened(browser, file) as page:
        table = page.locator("table", has_text="Total cost").first

        def column(place):
            return table.locator(f"tbody tr > :nth-child({place})").all_inner_texts()

        costs = [float(re.sub("[$,]", "", cell.split()[0])) for cell in column(2)]
        assert costs == sorted(costs) and max(costs) >= 1000
        assert column(1)[0] == HOSTILE and "Best model" not in column(1)
        table.get_by_role("button", name="Total cost").dblclick()
        assert column(1)[-1] == HOSTILE
        table.get_by_role("button", name="Points from").click()
        gaps = [float(cell.split()[0].replace("−", "-")) for cell in column(6)]
        assert gaps == sorted(gaps) and gaps[0] < -10 < 0 < gaps[-1]
        assert "No figure" not in page.content() and raw_identifiers(page) == []


def test_the_sliders_show_the_policy_its_cost_and_its_status(browser, file):
    with opened(browser, file) as page:
        budget, check = page.locator(".explorer").all()
        assert re.search(r"\$2,000.*Use middle.*PASS.*the one to run", budget.text_content())
        budget.locator("input").press("Home")
        assert re.search(rf"\$100.*Use {re.escape(HOSTILE)}.*FAIL", budget.text_content())
        assert "accepts: 0%" in check.text_content() and "PASS" in check.text_content()
        check.locator("input").press("End")
        assert re.search("accepts: 100%.*Use best.*saves nothing", check.text_content())


def test_without_scripts_all_of_it_can_be_read_and_printed(browser, file):
    with opened(browser, file, scripts=False) as page:
        assert all(table.is_visible() for table in page.locator("[data-slider]").all())
        assert_prints_whole(page)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_a_stop_of_the_slider_is_what_a_study_with_that_check_finds(ladders, rate):
    [shown] = (ladder for ladder in ladders.ladders if ladder.false_accept == rate)
    again = study_routing(evidence(verifier={"false_accept": rate})).result
    row, found = again.scored[shown.strategy], again.assessments[shown.strategy]
    assert (shown.in_words, shown.status) == (found.in_words, found.status)
    assert shown.cost.ends == pytest.approx(row.cost.ends)
    assert shown.pass_rate.point == pytest.approx(row.pass_rate.point)


def test_a_check_that_was_counted_is_as_uncertain_at_every_stop():
    def counted(rate):
        return evidence(verifier={"false_accept": rate})

    stops = what_if(counted("1/10"), study_routing(counted("1/10")).result).ladders
    assert [stop.false_accept for stop in stops] == pytest.approx(np.arange(11) / 10)
    found = study_routing(counted("0/10")).result.assessments[stops[0].strategy]
    assert (stops[0].in_words, stops[0].status) == (found.in_words, found.status)


def test_a_missed_budget_is_a_caution_on_the_first_screen(result):
    miss = "It misses your budget of $1.00 a task: it costs $2.00."
    verdict = replace(result.verdict, missed_aim=miss, caveats=[miss])
    facts = section(replace(result, verdict=verdict)).lead.facts
    assert facts["Caution"].startswith(miss) and miss not in facts["How sure"]


def test_the_saving_is_against_the_priciest_where_the_best_model_is_the_cheapest():
    result = study_routing(evidence_of(cells_of(pair(100, 60, 2), [1, 5]))).result
    assert (result.saving.against, result.saving.share.point) == ("m1", pytest.approx(0.8))
    lead = section(result).lead
    assert lead.action == "Use m0" and lead.facts["What it saves"].startswith(
        "It costs 80% less than m1"
    )


def test_a_cost_in_doubt_lowers_the_least_saving_to_the_verdicts_own_figure():
    cost = np.tile([1.0, 5], (500, 1))
    cost[:20, 0] = 0
    result = study_routing(evidence_of(cells_of(pair(400, 20, 22, 58), cost))).result
    assert "80% to 81% less" in result.headline
    assert "80% to 81% less" in section(result).lead.facts["What it saves"]
    assert result.saving.share.low <= 0.8 < result.saving.share.point
    assert section(replace(result, saving=None)).lead.facts["What it saves"] == result.headline
