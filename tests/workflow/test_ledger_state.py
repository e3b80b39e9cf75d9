"""How the real workflow follows the ledger, in each stage that buys."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from routeaudit.files import HOME, files_under

POLLS = "problem,agent,confidence,answer,reference\np,1,90,NYC,New York\np,2,80,Boston,New York\n"


def bundled(name):
    return yaml.safe_load((HOME / "config" / f"{name}.yaml").read_text())


def coding():
    study = bundled("toy")
    study["collect"] |= {"sample_size": 1, "models": ["toy-small"], "judge": None}
    return study, ["collect/outcomes.parquet", "stamps/steps.parquet"], "run"


def deliberations():
    study = bundled("deliberate")
    study["deliberate"] |= {"sample_size": 1, "arms": ["argmax"]}
    return study, ["deliberate/traces.jsonl"], "deliberation"


def judges():
    study = {"registry": bundled("deliberate")["registry"], "traces": "polls.csv"}
    study["judges"] = {"models": ["toy-small"], "max_cost": 1}
    return study, ["tables/verdicts.parquet"], "verdict"


@pytest.fixture
def start(routeaudit, tmp_path, monkeypatch):
    def write(study, tables):
        monkeypatch.chdir(tmp_path)
        Path("polls.csv").write_text(POLLS)
        Path("s.yaml").write_text(json.dumps(study))
        targets = [f"results/s/{table}" for table in tables]
        return lambda command, *options, expect=0: routeaudit(
            tmp_path, command, "s.yaml", *targets, *options, expect=expect
        )

    return write


def snapshot():
    """Every file but those of Snakemake's own bookkeeping."""
    roots = [path for path in Path().iterdir() if path.name != ".snakemake"]
    roots += Path().glob(".snakemake/routeaudit")
    files = [file for root in roots for file in files_under(root)]
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in files}


def assert_dry_runs_change_nothing(run, stale):
    before = snapshot()
    for options in ([], ["--live"]):
        assert stale in run("run", "--dry-run", *options).stdout
    said = run("check", expect=1).stdout
    assert stale in said and "the ledger is to be read again" in said
    assert snapshot() == before


@pytest.mark.parametrize(
    "stage", [pytest.param(coding, marks=pytest.mark.sandboxed), deliberations, judges]
)
def test_the_results_follow_the_ledger_and_a_dry_run_changes_nothing(start, stage):
    study, tables, kind = stage()
    run, table = start(study, tables), Path("results/s", tables[0])
    run("run")
    empty = table.read_bytes()
    run("run", "--live")
    built, bought = snapshot(), table.read_bytes()
    assert bought != empty

    run("check")
    run("run", "--live")
    changed = {file.suffix for file, _ in snapshot().items() ^ built.items()}
    assert changed <= {".lock"}, "with nothing to buy, nothing is sent or rebuilt"

    shutil.move(f"ledger/records/{kind}", "elsewhere")
    assert_dry_runs_change_nothing(run, tables[0])
    run("run")
    assert table.read_bytes() != bought
    run("check")
    shutil.move("elsewhere", f"ledger/records/{kind}")
    run("run", "--live")
    assert table.read_bytes() == bought


def test_a_live_run_buys_what_the_budget_or_a_new_setting_left_to_buy(start):
    study, tables, _ = deliberations()
    for change, runs in [({"max_cost": 0}, 0), ({"max_cost": 1}, 1), ({"sample_size": 2}, 2)]:
        study["deliberate"] |= change
        start(study, tables)("run", "--live")
        assert len(Path("results/s", tables[0]).read_text().splitlines()) == runs


def test_a_live_run_judges_a_pair_that_is_new(start):
    study, tables, kind = judges()
    run = start(study, tables)
    run("run", "--live")
    before = len(files_under(Path("ledger/records", kind)))
    Path("polls.csv").write_text(POLLS + "p,3,70,Albany,New York\n")
    run("run")
    run("run", "--live")
    assert len(files_under(Path("ledger/records", kind))) > before


def test_a_damaged_record_gives_one_message_but_the_rules_still_load(routeaudit, tmp_path):
    shutil.copytree(HOME / "tests/collect/format-1", tmp_path, dirs_exist_ok=True)
    [record] = tmp_path.glob("bought/records/run/*/*")
    record.write_text("{")
    for options in ([], ["--live"]):
        routeaudit(tmp_path, "run", "s.yaml", "--list-rules", *options)
        (line,) = routeaudit(tmp_path, "run", "s.yaml", *options, expect=2).stderr.splitlines()
        assert line.startswith("error: bought/") and record.name in line
