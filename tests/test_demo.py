import json
from pathlib import Path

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
from routeaudit.words import SIMULATED

DEMO = Path(__file__).parents[1] / "config" / "demo.yaml"


pytestmark = pytest.mark.xdist_group("demo")


@pytest.fixture(scope="module")
def demo(routeaudit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    *verdicts, page = routeaudit(folder, "run", DEMO).stdout.splitlines()
    return folder, verdicts, folder / page


def test_the_demo_builds_and_is_marked_as_simulated_everywhere(routeaudit, demo):
    folder, verdicts, page = demo
    assert all(verdict.startswith(SIMULATED) for verdict in verdicts)
    assert SIMULATED in page.read_text()
    figures = json.loads((folder / "figures/demo/figures.json").read_text())["figures"]
    assert all(figure["simulated"] for figure in figures.values())
    for table in (folder / "results/demo").rglob("*.csv"):
        assert table.read_text().partition("\n")[0].endswith(",simulated"), table
    assert "up to date" in routeaudit(folder, "check").stdout


def test_its_page_of_all_four_studies_reads_on_a_laptop_on_a_phone_and_on_paper(demo):
    with chromium() as browser:
        for viewport in (LAPTOP, PHONE):
            with opened(browser, demo[-1], viewport) as page:
                assert_fits_the_screen(page)
                assert raw_identifiers(page) == []
        with opened(browser, demo[-1]) as page:
            assert_prints_whole(page)
