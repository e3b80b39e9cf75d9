"""The ledger's format, and the commands that read it. `format-1` is never to be edited."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.coding.runs import AgentRun, file_run, read_transcript
from routeaudit.collect.validation import inspect
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.files import digest
from routeaudit.ledger.journal import Call, Journal, calls
from routeaudit.ledger.reconciliation import reconcile
from routeaudit.ledger.store import Ledger, Record
from routeaudit.llm.charge import WORST_CASE, Charge


@pytest.fixture
def old(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Ledger(Path("bought"))


def test_a_ledger_of_the_first_format_opens_whole_and_nothing_in_it_is_stale(old):
    progress = CodingProgress(CodingExperiment.of(Study.load(Path("s.yaml"))))
    [state], [bought] = progress.states, progress.runs()
    assert bought.passed and not state.has_work and state.label.body["difficulty"] == 4
    assert bought.transcript(old).patch.startswith("diff --git")
    assert Journal(old.journal("s")).spent > bought.run.cost > 0
    assert not inspect(old).errors


def test_of_many_writers_one_wins_and_all_are_told_the_same(tmp_path):
    ledger = Ledger(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        told = [*pool.map(lambda n: ledger.put("kind", {}, {"n": n}).body["n"], range(32))]
    assert len({*told}) == 1
    assert [*ledger.paths()[0].parent.iterdir()] == ledger.paths()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace('"submitted"', '"step_limit"'), "checksum"),
        (lambda text: text[:100], "broken JSON"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
    ],
)
def test_a_damaged_record_is_named_and_never_bought_again(old, edit, message):
    [path] = old.paths("run")
    path.write_text(edit(path.read_text()))
    with pytest.raises(InputError, match=message):
        CodingProgress(CodingExperiment.of(Study.load(Path("s.yaml")))).runs()
    assert path.name in inspect(old).errors[0]


def test_an_edit_under_a_fresh_checksum_is_caught_by_the_raw_replies(old):
    [record] = old.records("run")
    transcript, run = read_transcript(old, record), AgentRun.of(record)
    record.path.unlink()
    file_run(old, record.identity, run.model_copy(update={"cost": run.cost / 2}), transcript)
    [error] = inspect(old).errors
    assert "but its replies give" in error


@pytest.mark.parametrize("change", [{"cost": 0}, {"steps": 0}, {"stop": "step_limit"}])
def test_a_run_that_breaks_an_invariant_is_never_written(old, change):
    [record] = old.records("run")
    run, before = AgentRun.of(record).model_copy(update=change), old.paths()
    with pytest.raises(InputError):
        file_run(old, {"other": 1}, run, read_transcript(old, record))
    assert old.paths() == before


def test_a_record_under_another_name_is_refused(old):
    [path] = old.paths("run")
    with pytest.raises(InputError, match="another's name"):
        Record.read(path.rename(path.with_stem(digest("other"))))


def test_reconciling_flags_drift_gaps_and_holes(old):
    made = [*calls(old.journal("s"))]
    total = sum(call.charge.cost for call in made)

    def edited(call, **changes):
        return Call(call.reservation, replace(call.charge, **changes))

    def alarms(made, billed):
        return " ".join(reconcile(made, billed, 0.15, 3).alarms)

    assert not alarms(made, total * 1.1)
    assert "drift of 50.0%" in alarms(made, total * 2) and "drift" in alarms(made, 0)
    assert not alarms([*made, Call(made[0].reservation, Charge(5, WORST_CASE))], total * 2)
    assert "tokens worth" in alarms([edited(c, estimated=c.charge.billed / 4) for c in made], None)
    assert "reported $0 for 1 call" in alarms([edited(made[0], billed=0)], None)


def test_the_commands(routeaudit, old, tmp_path):
    assert "0 errors" in routeaudit(tmp_path, "validate", "s.yaml").stdout
    assert "Nothing to buy" in routeaudit(tmp_path, "plan", "s.yaml").stdout
    spent = Journal(old.journal("s")).spent
    routeaudit(tmp_path, "reconcile", "bought", "--billed", spent)
    routeaudit(tmp_path, "reconcile", "bought", "--billed", spent, "--end", "2020-01-01", expect=1)
    log = (old.root / "reconciliations.jsonl").read_text().splitlines()
    assert [json.loads(line)["tracked"] for line in log] == pytest.approx([spent, 0])

    [tape] = [t for t in old.root.glob("tapes/*/*") if t.stem == old.paths("run")[0].stem]
    tape.unlink()
    assert "missing from" in routeaudit(tmp_path, "validate", "bought", expect=1).stdout
    assert "no ledger" in routeaudit(tmp_path, "validate", expect=2).stderr
