"""The promises about money, through the real command. The server's own bill is the truth."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl
import psutil
import pytest

from collect.live_study import KEY, scripted, toy_of
from routeaudit.collect.validation import inspect
from routeaudit.files import digest, files_under, read_json
from routeaudit.llm.scripted import Answer
from routeaudit.workflow.jobs.preflight import preflight

pytestmark = pytest.mark.sandboxed

RUN = ["run", "s.yaml", "results/s/outcomes.csv"]


def test_the_toy_study_reaches_its_report_with_no_key(routeaudit, tmp_path):
    done = routeaudit(tmp_path, "run", "toy", "--live")
    assert "Simulated data" in done.stdout and "of $5.00" in done.stderr
    results = tmp_path / "results" / "toy"
    outcomes = pl.read_csv(results / "outcomes.csv").filter(pl.col("arm") != "high")
    solved = outcomes.group_by("model").agg(pl.sum("passed"), pl.sum("cost")).sort("cost")
    assert len(outcomes) == 36 and solved["passed"].is_sorted() and solved["passed"][0] < 12
    assert "knn_difficulty" in pl.read_csv(results / "routing" / "strategies.csv")["strategy"]
    assert (results / "report.html").exists()
    routeaudit(tmp_path, "check", "toy")
    routeaudit(tmp_path, "validate", "toy")


def test_eight_jobs_stay_under_the_cap_and_a_higher_cap_resumes(routeaudit, study):
    spoilers = [
        lambda reply: reply | {"choices": []},
        lambda reply: json.dumps(reply)[:-1],
        lambda reply: json.dumps(reply).replace('{\\"command', "{command"),
        lambda reply: reply | {"choices": [{"message": {"content": ""}}]},
    ]
    spoilt, busy, crowds = set(), [], []

    def unreliable(request):
        answer, toy = replace(scripted()(request), reasoning_tokens=10**6), toy_of(request)
        busy.append(None)
        time.sleep(0.2)
        crowds.append(len(busy))
        busy.pop()
        if not toy or (toy.id, request["model"]) in spoilt:
            return answer
        spoilt.add((toy.id, request["model"]))
        return replace(answer, mangle=spoilers[len(spoilt) % 4], headers={"Retry-After": "0.01"})

    study.server.respond = unreliable
    study.collect |= {"sample_size": 9, "max_cost": 0.16}
    done = routeaudit(study.folder, "run", study.file, "routing", "--live", "--cores", 8)
    assert 0.08 < study.server.bill <= 0.16 and max(crowds) > 1
    study.assert_ledger_equals_bill()
    metrics = read_json(study.folder / "results/s/routing/metrics.json")
    assert "budget of $0.16 stopped" in done.stderr and "budget of" in str(metrics["warnings"])
    scored = pl.read_csv(study.folder / "results/s/outcomes.csv")["task"].value_counts()
    assert 2 <= len(scored) < 9 and set(scored["count"]) == {2}

    study.collect["max_cost"] = 1
    routeaudit(study.folder, "run", study.file, RUN[-1], "--live", "--cores", 8)
    assert Counter(study.reasons) == {"solved": 9, "unsolved": 9}
    assert len(study.agent_requests) == 18 * 3
    study.assert_ledger_equals_bill()


def test_rebuilds_send_nothing_and_the_key_is_nowhere(routeaudit, study):
    study.server.respond = scripted("env; cat /proc/*/environ /proc/*/cmdline")
    assert "a guess" in routeaudit(study.folder, "plan", study.file).stdout
    routeaudit(study.folder, *RUN)
    assert not study.server.requests and not (study.folder / "ledger").exists()

    done = routeaudit(study.folder, *RUN, "--live", "--verbose")
    assert "PATH=" in str(study.server.requests)
    assert KEY not in done.stdout + done.stderr + str(study.server.requests)
    assert not [file for file in files_under(study.folder) if KEY.encode() in file.read_bytes()]

    table = study.folder / "results/s/outcomes.csv"
    bought = table.read_text()
    study.server.requests.clear()
    routeaudit(study.folder, *RUN, "--live", "--forceall")
    routeaudit(study.folder, *RUN, "--live", "--delete-all-output")
    assert not table.exists()
    routeaudit(study.folder, *RUN, "--live")
    assert table.read_text() == bought
    shutil.rmtree(study.folder / "results")
    routeaudit(study.folder, *RUN, "--live")
    assert table.read_text() == bought and not study.server.requests


def test_a_live_run_needs_a_budget_and_a_good_key(routeaudit, study):
    study.collect["max_cost"] = None
    refused = routeaudit(study.folder, "run", study.file, "--live", expect=2)
    assert "max_cost" in refused.stderr and not study.server.requests

    study.collect["max_cost"] = 1
    wrong = {"PROVIDER_KEY": "sk-wrong-0123456789"}
    refused = routeaudit(study.folder, "run", study.file, "--live", env=wrong, expect=2)
    assert "key was refused" in refused.stderr and "sk-wrong" not in refused.stderr
    assert len(study.server.requests) == 1


def test_scoring_a_ledger_imports_nothing_of_the_live_extra():
    modules = ["collect.plan", "collect.validation"]
    jobs = "export_ledger grade_replies close_run export_steps write_traces write_verdicts".split()
    modules += [f"workflow.jobs.{job}" for job in jobs]
    code = "".join(f"import routeaudit.{name}\n" for name in modules)
    code += "import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"docker", "minisweagent", "psutil", "swebench", "tenacity"} & {*loaded}


def test_runs_killed_at_random_moments_lose_nothing_and_buy_nothing_twice(routeaudit, study):
    """Twenty kills of a paying job, then two of the whole workflow."""
    chance, called, working = random.Random(0), threading.Event(), scripted("date +%N", "ls")

    def respond(request):
        if toy_of(request):
            called.set()
        time.sleep(0.02)
        return working(request) if toy_of(request) else Answer("OK")

    def kill_soon_after_a_call(command):
        called.clear()
        process = subprocess.Popen(command, cwd=study.folder, stderr=subprocess.DEVNULL)
        while not called.wait(0.01):
            if process.poll() is not None:
                return False
        time.sleep(chance.expovariate(1 / 0.06))
        for member in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(member.pid, signal.SIGKILL)
        return process.wait() == -signal.SIGKILL

    study.server.respond = respond
    study.collect["sample_size"] = 12
    experiment, run_id = study.experiment, study.folder / "run_id"
    preflight(experiment, [], run_id)
    job = [sys.executable, "-m", "routeaudit.workflow.job"]
    job.append("routeaudit.workflow.jobs.buy_challenge:buy_challenge")
    workflow = [Path(sys.executable).with_name("routeaudit"), *RUN, "--live", "--cores", "1"]
    kills, finished = 0, {}
    while kills < 22:
        task = next(state.task for state in study.progress.states if state.has_work)
        given = {"experiment": experiment.model_dump(mode="json"), "task": task, "done": "done"}
        arguments = [json.dumps(given | {"run_id": str(run_id)}), "job.log"]
        kills += kill_soon_after_a_call([*job, *arguments] if kills < 20 else workflow)
        finished |= {
            path: path.read_bytes() for path in experiment.ledger.paths() if path not in finished
        }

    routeaudit(study.folder, *RUN, "--live")
    assert Counter(study.reasons) == {"solved": 12, "unsolved": 12}
    assert all(path.read_bytes() == content for path, content in finished.items())
    journal = study.journal
    repeats = len(study.agent_requests) - 24 * 4
    assert repeats == len(study.agent_requests) - len({*map(digest, study.agent_requests)})
    assert repeats <= len(journal.unknown) <= kills
    assert journal.charged <= study.server.bill + 1e-12 <= journal.spent + 2e-12
    assert not inspect(experiment.ledger).errors
