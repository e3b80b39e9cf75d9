"""The promises about money and rebuilds, for prompts, through the real command."""

import os
import signal
import subprocess
import sys
import tarfile
import threading
import time
from pathlib import Path

import polars as pl
import pytest

from collect.live_study import KEY
from collect.test_prompts import Prompts, doubling
from routeaudit.collect.validation import inspect
from routeaudit.files import files_under
from routeaudit.ledger.journal import Journal
from routeaudit.policy import Attempt, load_policy

TABLE = "results/s/outcomes.csv"
IN_FLIGHT = 64


@pytest.fixture
def prompts(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server.respond = doubling
    study = Prompts(server)
    study.collect["concurrency"] = IN_FLIGHT
    return study


def test_the_example_reaches_an_adaptive_policy_with_no_key(routeaudit, tmp_path):
    assert "Simulated" in routeaudit(tmp_path, "run", "prompts", "routing", "--live").stdout
    policy = load_policy(tmp_path / "results/prompts/routing/policy.yaml")
    assert (policy.strategy, policy.status, policy.simulated) == ("adaptive", "PASS", True)
    assert policy.run("t", lambda step: Attempt(answer="7"), text="Why?").answer == "7"


def test_the_cap_holds_through_a_kill_with_64_calls_in_flight(routeaudit, prompts, tmp_path):
    server, waiting, killed = prompts.server, [], threading.Event()
    prompts.write(500)

    def respond(request):
        if len(server.requests) > 100 and not killed.is_set():
            waiting.append(request)
            killed.wait(60)
        return doubling(request)

    server.respond = respond
    command = [Path(sys.executable).with_name("routeaudit"), "run", prompts.file, TABLE, "--live"]
    process, deadline = subprocess.Popen(command, start_new_session=True), time.monotonic() + 60
    while len(waiting) < IN_FLIGHT and time.monotonic() < deadline:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    killed.set()
    assert len(waiting) == IN_FLIGHT

    ledger = prompts.experiment.ledger
    cap = prompts.collect["max_cost"] = Journal(ledger.journal("s")).spent + 0.05
    assert "budget" in routeaudit(tmp_path, "run", prompts.file, TABLE, "--live").stderr
    assert server.bill <= Journal(ledger.journal("s")).spent <= cap
    assert 100 < len(pl.read_csv(TABLE)) < 1000

    prompts.collect["max_cost"] = 5
    routeaudit(tmp_path, "run", prompts.file, TABLE, "--live")
    assert pl.read_csv(TABLE)["passed"].sum() == 750 and not inspect(ledger).errors
    assert sum("Double" in str(request) for request in server.requests) == 1000 + IN_FLIGHT
    assert not any(KEY.encode() in file.read_bytes() for file in files_under(tmp_path))


def test_edits_show_in_a_dry_run_and_an_archive_rebuilds_alone(routeaudit, prompts, tmp_path):
    Path("helper.py").write_text("def same(a, b): return a.endswith(f' {b}.')")
    Path("g.py").write_text("from helper import same\ndef grade(p, a, b): return same(a, b)")
    prompts.collect["grader"] = {"python": "g.py:grade"}
    prompts.extra = {"routing": {"strategies": ["always_cheap"]}}
    routeaudit(tmp_path, "run", prompts.file, TABLE, "--live")
    sent = len(prompts.server.requests)

    Path("helper.py").write_text("def same(a, b): return True")
    stale = routeaudit(tmp_path, "check", "s.yaml", TABLE, expect=1)
    assert "outcomes.csv" in stale.stdout + stale.stderr
    routeaudit(tmp_path, "run", "s.yaml", TABLE, "--live", "--forceall")
    assert pl.read_csv(TABLE)["passed"].all() and len(prompts.server.requests) == sent

    subprocess.run(["git", "init", "-q"], check=True)
    routeaudit(tmp_path, "run", "s.yaml", "--archive", "study.tar.gz")
    with tarfile.open("study.tar.gz") as archive:
        archive.extractall(elsewhere := tmp_path / "elsewhere", filter="data")
    routeaudit(elsewhere, "run", "s.yaml", TABLE, env={"PROVIDER_KEY": ""})
    assert (elsewhere / TABLE).read_text() == Path(TABLE).read_text()
    assert len(prompts.server.requests) == sent
