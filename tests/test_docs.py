"""The manual's links lead somewhere, its settings exist, and its commands work as written."""

import re
import shlex

import pytest
import yaml
from pydantic import ValidationError

from matrices import CHECKOUT, cells_of
from routeaudit.config.study import Study

PAGES = [CHECKOUT / "README.md", CHECKOUT / "config/README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_of_study_files_have_only_real_settings(page):
    blocks = re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    for example in map(yaml.safe_load, blocks):
        if example.keys() & Study.model_fields.keys():
            try:
                Study.model_validate({"study": "example"} | example)
            except ValidationError as refusal:  # An excerpt may lack what a whole study needs.
                assert [e["loc"] for e in refusal.errors() if e["type"] == "extra_forbidden"] == []


def test_the_commands_for_your_own_data(routeaudit, tmp_path):
    cells = cells_of([[1, 1], [0, 1]] * 15, [0.1, 1]).select("task", "model", "passed", "cost")
    cells.write_csv(tmp_path / "outcomes.csv")
    manual = (CHECKOUT / "docs/your-data.md").read_text()
    commands = "".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)).splitlines()
    outputs = [routeaudit(tmp_path, *shlex.split(command)[1:]).stdout for command in commands]
    assert outputs[0].splitlines()[-1] == "results/outcomes/report.html"
    assert "up to date" in outputs[-1]
