import json

import pytest
from pydantic import TypeAdapter

from routeaudit.files import file_digest, read_json
from routeaudit.readers.catalogues import scan
from routeaudit.report.repricing import topic
from routeaudit.results.repricing import Repricing
from routeaudit.tables.listings import cheapest

STUDY = """\
outcomes: outcomes.csv
registry: {models: {large: {id: acme/big-2.5}}}
routing: {resamples: 100, control_model: large, max_tries: 1}
"""


def outcomes():
    """`small` passes the even tasks. `gappy` lacks tokens on one, and `mystery` has no listing."""
    rows = ["task,model,passed,cost,input_tokens,output_tokens,cached_tokens"]
    for task in range(10):
        rows += [
            f"t{task},small,{1 - task % 2},0.5,1000000,100000,",
            f"t{task},gappy,0,0.6,{1000 if task else ''},10,",
            f"t{task},mystery,0,0.7,1000,10,",
            f"t{task},large,1,4,1000000,100000,900000",
        ]
    return "\n".join(rows)


def test_the_sheet_has_each_models_cheapest_paid_listings(catalogues):
    sheet = {
        model: [(q.listing, q.price.input, q.price.cache_read, q.price.output) for q in quotes]
        for model, quotes in cheapest(scan(catalogues.urls).listings).items()
    }
    assert sheet == {
        "big-2-5": [
            ("requesty/fast/big-2-5@eu", 1.5, None, 10),
            ("openrouter/acme/big-2.5", 2, 0.2, 10),
        ],
        "big-2-5:batch": [("openrouter/acme/big-2.5:batch", 1, None, 5)],
        "small-1": [("huggingface/Acme/Small-1:one", 0.1, None, 0.2)],
    }


def test_strategies_are_repriced_and_nothing_recorded_changes(catalogues, tmp_path, routeaudit):
    (tmp_path / "lanes.yaml").write_text(json.dumps({"catalogues": catalogues.urls}))
    routeaudit(tmp_path, "lanes", "prices", "--output", "sheet.json")
    again = routeaudit(tmp_path, "lanes", "prices", "--output", "sheet.json", expect=2)
    assert "this sheet exists" in again.stderr
    (tmp_path / "outcomes.csv").write_text(outcomes())
    (tmp_path / "s.yaml").write_text(STUDY)
    routeaudit(tmp_path, "run", "s.yaml", "routing")
    results = tmp_path / "results/s/routing"
    recorded = (results / "metrics.json").read_bytes()

    names = "{small: Acme/Small-1, gappy: small-1}"
    (tmp_path / "s.yaml").write_text(f"{STUDY}repricing: {{sheet: sheet.json, names: {names}}}")
    routeaudit(tmp_path, "run", "s.yaml", "routing", "figures/s/routing_repricing.png")
    assert (results / "metrics.json").read_bytes() == recorded
    repricing = read_json(results / "repricing.json")
    assert repricing["sheet"]["sha256"] == file_digest(tmp_path / "sheet.json")
    rows = {row["strategy"]: row for row in repricing["strategies"]}
    # With 90% of its input cached, the large model is cheapest where the cache is discounted.
    small, large = 0.1 + 0.02, 0.2 + 0.18 + 1
    assert rows["always_frontier"]["today"]["value"] == pytest.approx(10 * large)
    assert rows["price_cascade"]["today"]["value"] == pytest.approx(10 * small + 5 * large)
    for row in json.loads(recorded)["strategies"]:
        assert row["reason"] or rows[row["strategy"]]["then"] == row["cost"]
    shown = {
        row[0]: row[2]
        for row in topic(TypeAdapter(Repricing).validate_python(repricing)).tables[0].rows
    }
    assert shown["gappy"] == "missing: token counts are missing on 1 task"
    assert shown["mystery"] == "missing: the sheet has no price for mystery"


def test_a_frontier_that_has_not_run_yet_is_no_error(routeaudit, tmp_path):
    (tmp_path / "outcomes.csv").write_text("task,model,passed,cost\nt,small,1,1\n")
    (tmp_path / "sheet.json").write_text(json.dumps({"date": "2026-01-01", "models": {}}))
    (tmp_path / "mine.yaml").write_text(STUDY + "repricing: {sheet: sheet.json}\n")
    routeaudit(tmp_path, "run", "mine.yaml", "results/mine/routing/repricing.json")
    repricing = read_json(tmp_path / "results/mine/routing/repricing.json")
    assert "large, the model to beat, has no outcomes yet" in repricing["headline"]
