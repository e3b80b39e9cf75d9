import json
import shutil

import polars as pl
import pytest
import yaml

from routeaudit.collect.judges.questions import read_verdict
from routeaudit.files import HOME


def audited(folder, metric):
    table = pl.read_csv(folder / "results/study/deliberation/audit.csv")
    return table.filter(pl.col("metric") == metric)["value"][0]


def test_the_example_runs_every_arm_and_a_rebuild_buys_nothing(routeaudit, tmp_path):
    study = yaml.safe_load((HOME / "config/deliberate.yaml").read_text())
    study["deliberate"] |= {"sample_size": 5, "calibration_problems": 2}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    run = ["run", "study.yaml", "deliberation"]

    assert "Simulated" in routeaudit(tmp_path, *run, "--live").stdout
    traces, journal = (
        tmp_path / "results/study/deliberate/traces.jsonl",
        tmp_path / "ledger/journals/study.jsonl",
    )
    bought, spent = traces.read_text(), journal.read_text()
    assert len(bought.splitlines()) == 2 + 3 * 5
    arms = pl.read_csv(tmp_path / "results/study/deliberation/arms.csv")
    assert set(arms["arm"]) == set(study["deliberate"]["arms"])
    assert "up to date" in routeaudit(tmp_path, "check", *run[1:]).stdout

    shutil.rmtree(tmp_path / "results")
    routeaudit(tmp_path, "run", "study.yaml", traces.relative_to(tmp_path), "--live")
    assert (traces.read_text(), journal.read_text()) == (bought, spent)


def test_nothing_is_bought_without_both_live_and_a_budget(routeaudit, bench):
    deliberate = {"problems": "problems.csv", "pools": {"pool": ["a", "b"]}}
    path = bench.folder / "study.yaml"
    path.write_text(json.dumps({"registry": bench.registry, "deliberate": deliberate}))
    assert "max_cost" in routeaudit(bench.folder, "run", path, "--live", expect=2).stderr

    deliberate["max_cost"] = 1
    path.write_text(json.dumps({"registry": bench.registry, "deliberate": deliberate}))
    routeaudit(bench.folder, "run", path, "deliberation")
    assert "0 of 2 runs" in (bench.folder / "results/study/deliberation/metrics.json").read_text()
    assert bench.server.requests == []


def test_judges_settle_a_users_own_traces_once(routeaudit, bench):
    rows = ["p,1,90,NYC,New York", "p,2,80,Boston,New York", "q,1,70,2/4,0.5", "q,2,60,3,0.5"]
    header = "problem,agent,confidence,answer,reference"
    (bench.folder / "polls.csv").write_text("\n".join([header, *rows]))
    study = {"registry": bench.registry, "traces": "polls.csv"}
    study["judges"] = {"models": ["a", "b"], "max_cost": 1}
    (bench.folder / "study.yaml").write_text(json.dumps(study))
    bench.script = lambda m, p: f"Verdict: {'DIFFERENT' if 'Boston' in p else 'SAME'}"

    routeaudit(bench.folder, "run", "study.yaml", "deliberation", "--live")
    assert audited(bench.folder, "accuracy") == 0.5
    assert all("NYC" in prompt or "Boston" in prompt for prompt in bench.prompts)

    bench.server.requests.clear()
    routeaudit(bench.folder, "run", "study.yaml", "deliberation", "--live", "--forceall")
    assert audited(bench.folder, "accuracy") == 0.5
    assert bench.server.requests == []


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Both name one city.\n**Verdict: SAME**", True),
        ("different.", False),
        ("Verdict: UNSURE", None),
        ("They are not the same", None),
        ("Verdict: SAME\nVerdict: DIFFERENT", None),
    ],
)
def test_verdicts(reply, verdict):
    assert read_verdict(reply) is verdict
