"""However the journal goes missing, the server's own bill stays under the cap."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from collect.live_study import registry
from routeaudit.collect.client import Client
from routeaudit.collect.validation import inspect
from routeaudit.config.registry import Registry
from routeaudit.config.spending import Spending
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.store import Ledger
from routeaudit.llm.faults import BudgetStop, Halt, ProviderFault
from routeaudit.llm.scripted import Answer

CAP = 0.005


def connect(server, root, study="s"):
    settings = Spending(max_cost=CAP, ledger=root, retries=0)
    return Client(Registry.model_validate(registry(server.url)), settings, study)


def spend(client, calls=100):
    with suppress(BudgetStop):
        for _ in range(calls):
            with (
                client.purchase("test", {"n": time.time_ns()}) as purchase,
                suppress(ProviderFault),
            ):
                purchase.ask(client.registry.offer("weak"), [{"role": "user", "content": "Hi"}])


LOSSES = {
    "deleted": None,
    "emptied": lambda lines: [],
    "first line": lambda lines: lines[1:],
    "first reservation": lambda lines: lines[2:],
    "second half": lambda lines: lines[: len(lines) // 2],
    "mid-line": lambda lines: [*lines[:3], lines[3][:20]],
    "torn head": lambda lines: [lines[2][30:], *lines[3:]],
    "middle": lambda lines: lines[:3] + lines[7:],
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("hangs_up", [False, True])
def test_a_lost_journal_is_found_and_mended(server, tmp_path, capsys, loss, hangs_up):
    def respond(request):
        lost = hangs_up and len(server.requests) == 2
        return Answer("OK", reasoning_tokens=200, mangle=lambda reply: None if lost else reply)

    server.respond, ledger = respond, Ledger(tmp_path)
    with connect(server, tmp_path) as client:
        spend(client)
    assert "Opening a new ledger" in capsys.readouterr().err
    journal, spent, bill = ledger.journal("s"), client.budget.journal.spent, server.bill
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(LOSSES[loss](lines))) if LOSSES[loss] else journal.unlink()
    assert inspect(ledger).errors

    with connect(server, tmp_path) as client:
        spend(client)
    assert server.bill == bill <= CAP and Journal(journal).spent == pytest.approx(spent)
    assert not inspect(ledger).errors


def test_a_journal_that_is_emptied_during_a_run_halts_it(server, tmp_path):
    with connect(server, tmp_path) as client, pytest.raises(Halt, match="was cut"):
        spend(client, 2)
        client.ledger.journal("s").write_text("")
        spend(client)
    assert len(server.requests) == 2


def test_another_studys_loss_is_its_own(server, tmp_path, capsys):
    with connect(server, tmp_path, "other") as client:
        spend(client, 2)
    client.ledger.journal("other").write_text("")
    with connect(server, tmp_path) as client:
        assert client.budget.journal.spent == 0
    assert "new budget of $0.005 for the study 's'" in capsys.readouterr().err


@pytest.mark.parametrize("gone", [["journals"], ["journals", "tapes"]])
def test_a_ledger_of_the_first_format_is_mended_too(server, tmp_path, gone):
    shutil.copytree(Path(__file__).with_name("format-1") / "bought", tmp_path, dirs_exist_ok=True)
    ledger = Ledger(tmp_path)
    spent = Journal(ledger.journal("s")).spent
    recorded = sum(r.body["cost"] for kind in ("run", "difficulty") for r in ledger.records(kind))
    for folder in gone:
        shutil.rmtree(tmp_path / folder)
    for _ in range(2):
        with connect(server, tmp_path) as client:
            assert client.budget.journal.spent == pytest.approx(recorded if gone[1:] else spent)


def test_a_renamed_study_or_another_folder_opens_no_second_budget(routeaudit, server, tmp_path):
    first, second, files = (tmp_path / name for name in ("first", "second", "deep/in/files"))
    for folder in first, second, files:
        folder.mkdir(parents=True)
    (files / "problems.csv").write_text("id,question,answer\np,Why?,7\n")
    deliberate = {"problems": str(files / "problems.csv"), "pools": {"pool": ["weak", "strong"]}}
    study = {"registry": registry(server.url), "deliberate": deliberate | {"max_cost": 1}}
    (files / "a.yaml").write_text(json.dumps(study))

    def run(folder, name, expect=0):
        traces = f"results/{name}/deliberate/traces.jsonl"
        return routeaudit(folder, "run", files / f"{name}.yaml", traces, "--live", expect=expect)

    assert "Opening a new ledger" in run(first, "a").stderr
    bill = server.bill
    assert f"`ledger: {first / 'ledger'}`" in run(second, "a", expect=2).stderr
    (files / "a.yaml").rename(files / "b.yaml")
    assert "`study: a`" in run(first, "b", expect=2).stderr
    assert "the study 'a' has spent" in run(second, "b", expect=2).stderr
    assert server.bill == bill

    journal = first / "ledger/journals/a.jsonl"
    (files / "b.yaml").rename(files / "a.yaml")
    shutil.rmtree(first / "ledger/tapes")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:8]))
    assert "lack" in routeaudit(first, "validate", files / "a.yaml", expect=1).stdout
    routeaudit(first, "validate", files / "a.yaml", "--mend")
    assert Journal(journal).spent > 0.5 * bill


@pytest.mark.sandboxed
def test_a_full_disk_is_named_before_a_call_is_paid_for(server, tmp_path):
    script = (
        "from collect.test_lost_journal import *\n"
        f"class server: url = {server.url!r}\n"
        f"with connect(server, Path({str(tmp_path)!r})) as client: spend(client)"
    )
    small = ["bwrap", "--dev-bind", "/", "/", "--size", str(2**20), "--tmpfs", tmp_path]
    command = [*small, sys.executable, "-c", script]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert "the disk is full" in done.stderr and not server.requests
