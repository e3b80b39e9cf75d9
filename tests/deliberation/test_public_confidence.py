import polars as pl
import pytest

COLUMNS = {
    "problem": "question_id",
    "agent": "llm",
    "benchmark": "qset",
    "confidence": "stated_confidence",
}
NAMES = "accuracy mean_confidence auroc brier ece pcca router_argmax router_random router_oracle"
REFERENCE = {
    "lsat_ar_test": [0.5305, 0.8159, 0.6356, 0.3203, 0.2982, 0.6199, 0.5990, 0.5248, 0.9826],
    "sciq_test": [0.9617, 0.9100, 0.7242, 0.0418, 0.0517, 0.4583, 0.9458, 0.9616, 0.9940],
}


@pytest.fixture
def stated(public_data):
    table = pl.read_csv(public_data / "deliberation/stated-confidence.csv", infer_schema=False)
    return table.filter(pl.col("qset").is_in(REFERENCE))


def test_reference_values_hold_in_any_row_order(audited, stated, tmp_path):
    stated.write_csv(tmp_path / "saved.csv")
    stated.sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / "shuffled.csv")

    results = audited({"path": tmp_path / "saved.csv", "columns": COLUMNS})

    assert audited({"path": tmp_path / "shuffled.csv", "columns": COLUMNS}) == results
    lsat, sciq = results["settings"]
    for setting, sizes in [(lsat, (2292, 225)), (sciq, (10996, 127))]:
        metrics = setting["metrics"]
        values = [metrics[name]["value"] for name in NAMES.split()]
        assert values == pytest.approx(REFERENCE[setting["benchmark"]], abs=5.1e-5)
        assert (metrics["accuracy"]["n"], metrics["pcca"]["n"]) == sizes
    assert [s["verdicts"]["route"]["status"] for s in (lsat, sciq)] == ["FAIL", "FAIL"]
    assert "20.4% to 92.2%" in lsat["verdicts"]["route"]["sentence"]
    assert lsat["metrics"]["gain_argmax"]["low"] > 0
    assert "worse than chance or one model alone in every setting" in results["headline"]


def test_the_tie_rule_alone_doubles_argmax(audited, stated):
    lsat = stated.filter(qset="lsat_ar_test").with_row_index("position")

    metrics = audited(lsat.write_csv())["settings"][0]["metrics"]

    worst, first, last, best = (
        metrics[f"ties_{r}"]["value"] for r in ["worst", "first", "last", "best"]
    )
    assert worst < first < last < best
    assert [first, last, metrics["ctr"]["value"]] == pytest.approx([0.40, 0.83, 0.94], abs=0.005)
