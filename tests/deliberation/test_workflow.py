import json
import re
from pathlib import Path

import grimp
import polars as pl

MANUAL = Path(__file__).parents[2] / "docs" / "deliberation.md"


def test_the_documented_trace_is_audited_and_settings_compare_nothing_again(routeaudit, tmp_path):
    trace = json.loads(re.search(r"```json\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    hostile = trace | {"actor": "=1+1", "benchmark": "<script>a$b$c"}
    (tmp_path / "traces.jsonl").write_text(json.dumps(hostile))
    study = tmp_path / "mine.yaml"
    study.write_text("traces: traces.jsonl")

    routeaudit(tmp_path, "run", study)

    results = tmp_path / "results/mine"
    table = pl.read_csv(results / "deliberation/audit.csv")
    assert table.columns[:7] == "actor benchmark metric value low high n".split()
    assert table.filter(metric="divergence").row(0)[:4] == (
        "'=1+1",
        "<script>a$b$c",
        "divergence",
        1,
    )
    page = (results / "report.html").read_text()
    assert page.count("<script>") == 1
    assert "Trace-Audit Card" in page

    compared = (results / "tables/pairs.parquet").stat().st_mtime_ns
    study.write_text("traces: traces.jsonl\ndeliberation: {resamples: 100, confidence_scale: 10}")
    routeaudit(tmp_path, "run", study, "deliberation")

    (card,) = json.loads((results / "deliberation/card.json").read_text())["cards"]
    assert card["uncertainty"]["resamples"] == 100
    assert card["metrics"]["mean_confidence"]["value"] == 0.75
    assert (results / "tables/pairs.parquet").stat().st_mtime_ns == compared


def test_a_change_to_the_audit_compares_nothing_again():
    graph = grimp.build_graph("routeaudit", cache_dir=None)

    used = graph.find_upstream_modules("routeaudit.workflow.jobs.compare_answers")

    assert {name for name in used if "deliberation." in name or "results" in name} == {
        "routeaudit.deliberation.compared",
        "routeaudit.deliberation.equivalence",
    }
