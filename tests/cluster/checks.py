"""Studies on a real SLURM. run.sh starts one and runs these; plain pytest leaves them out."""

import json
import math
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
import yaml

from routeaudit.collect.coding.scripted import respond
from routeaudit.collect.preflight import PROBE
from routeaudit.config.registry import Price
from routeaudit.files import HOME, files_under
from routeaudit.ledger.journal import Journal, calls
from routeaudit.llm.scripted import Answer, ScriptedServer

KEY = "sk-planted-8d41c07be95a2f63"
OUTCOMES = "results/toy/collect/outcomes.parquet"
TABLE = "results/toy/outcomes.csv"
IN_FLIGHT = 4
# This cluster keeps no accounts, and answers at once.
SITE = [
    "--slurm-status-command=squeue",
    "--slurm-no-account",
    "--slurm-init-seconds-before-status-checks=2",
    "--seconds-between-status-checks=2",
]


@pytest.fixture
def study():
    study = yaml.safe_load((HOME / "config/toy.yaml").read_text())
    study["collect"]["sample_size"] = 3
    return study | {"routing": {"embedder": "tfidf"}}


@pytest.fixture
def server(study, monkeypatch):
    """One provider for all the jobs, which wants a key and keeps its own bill."""
    prices = {name: Price(**model["price"]) for name, model in study["registry"]["models"].items()}
    monkeypatch.setenv("TOY_KEY", KEY)
    with ScriptedServer(respond, prices, KEY) as server:
        study["registry"]["providers"]["toy"] |= {"base_url": server.url, "api_key_env": "TOY_KEY"}
        yield server


@pytest.fixture
def run(routeaudit, study, server, tmp_path):
    def run(*arguments, folder=tmp_path, profile=("--profile", "slurm", *SITE), expect=0):
        folder.mkdir(exist_ok=True)
        (folder / "toy.yaml").write_text(yaml.safe_dump(study))
        return routeaudit(folder, "run", "toy.yaml", *arguments, *profile, expect=expect)

    return run


@pytest.fixture
def prompts(study, server, tmp_path):
    """Turns the study into one of prompts, with a grader that the default would disagree with."""
    rows = "".join(f"t{n},Repeat {n},{n}\n" for n in range(20))
    for folder in (tmp_path / "cluster", tmp_path / "local"):
        folder.mkdir()
        (folder / "prompts.csv").write_text(f"task,text,reference\n{rows}")
        (folder / "helper.py").write_text("def is_even(text): return int(text) % 2 == 0")
        (folder / "grade.py").write_text(
            "from helper import is_even\ndef grade(prompt, reply, reference): return is_even(reply)"
        )
    study["collect"] = {"prompts": "prompts.csv", "grader": {"python": "grade.py:grade"}}
    study["collect"] |= {"max_cost": 1, "concurrency": IN_FLIGHT}
    del study["stamp"]
    server.respond = repeat


def repeat(request):
    return Answer(request["messages"][-1]["content"].split()[-1])


def times_asked(server):
    asked = Counter(json.dumps(r) for r in server.requests if r["messages"] != PROBE)
    return [*asked.values()]


def table(folder):
    """Without its timings, which no two runs share."""
    return pl.read_csv(folder / TABLE).drop("seconds")


def metrics(folder, part):
    def untimed(fields):
        return {name: value for name, value in fields.items() if not name.endswith("_seconds")}

    text = (folder / "results/toy" / part / "metrics.json").read_text()
    return json.loads(text, object_hook=untimed)


def scripts(folder):
    return (folder / "submitted.txt").read_text().splitlines()


def test_results_equal_a_local_run_and_the_key_is_written_nowhere(run, server, tmp_path):
    run("--live", folder=(cluster := tmp_path / "cluster"))
    submitted, bill = scripts(cluster), server.bill
    assert all("live=true" in script for script in submitted)
    assert sum("rule_buy_challenge" in script for script in submitted) > 1
    assert sum("group_figures" in script for script in submitted) == 1
    jobs = subprocess.check_output(["scontrol", "--details", "show", "jobs"], text=True)
    assert "JobState=COMPLETED" in jobs and KEY not in jobs
    assert not [file for file in files_under(cluster) if KEY.encode() in file.read_bytes()]

    run("--live", folder=(local := tmp_path / "local"), profile=())
    assert bill > 0 and math.isclose(server.bill, 2 * bill)
    assert table(local).equals(table(cluster))
    for part in ("routing", "escalation"):
        assert metrics(local, part) == metrics(cluster, part)

    run(folder=cluster)
    assert scripts(cluster) == submitted, "a finished study submits nothing"


def test_plain_snakemake_buys_nothing_unless_live(study, server, tmp_path):
    (tmp_path / "toy.yaml").write_text(yaml.safe_dump(study))
    workflow = [f"--snakefile={HOME}/Snakefile", f"--profile={HOME}/profiles/slurm"]
    command = ["snakemake", OUTCOMES, *workflow, *SITE, "--configfile=toy.yaml"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert scripts(tmp_path) and not any("live=" in script for script in scripts(tmp_path))
    assert not server.requests


def test_the_budget_holds_across_jobs(run, study, server, tmp_path):
    cap = 0.28
    study["collect"] |= {"sample_size": 4, "max_cost": cap}
    run(OUTCOMES, "--live")
    journal = Journal(path := tmp_path / "ledger/journals/toy.jsonl")
    assert len({call.worker for call, _ in calls(path) if call.task}) > 1
    assert len(journal.budget_stops) == 1, "all the jobs belong to one run"
    assert 0 < server.bill <= cap and math.isclose(journal.spent, server.bill)


def test_a_cancelled_or_requeued_job_buys_nothing_twice(run, study, server, tmp_path):
    study["collect"] |= {"sample_size": 1, "judge": None}
    blows = {"toy-small": ["scontrol", "requeue"], "toy-large": ["scancel"]}

    def interrupt(request):
        """Strikes in the middle of a conversation, while the job waits for this reply."""
        if len(request["messages"]) > 5 and (blow := blows.pop(request["model"], None)):
            job = subprocess.check_output(["squeue", "--noheader", "--format=%i"], text=True)
            subprocess.run([*blow, job.strip()], check=True)
            return Answer("Busy", status=503, headers={"Retry-After": "60"})
        return respond(request)

    server.respond = interrupt
    for _ in range(len(blows)):  # A signal to one job ends the whole run.
        assert "Every reply is kept" in run(OUTCOMES, "--live", expect=2).stderr
    assert not blows and not (tmp_path / OUTCOMES).exists()
    run(OUTCOMES, "--live")

    assert pl.read_parquet(tmp_path / OUTCOMES)["model"].n_unique() == 3
    steps = [request for request, _ in server.charges if len(request["messages"]) > 1]
    assert {*Counter(map(json.dumps, steps)).values()} == {1}
    assert Journal(tmp_path / "ledger/journals/toy.jsonl").spent >= server.bill - 1e-12


def test_deliberations_and_their_judges_are_bought_once(run, study, tmp_path):
    study.clear()
    study |= yaml.safe_load((HOME / "config/deliberate.yaml").read_text())
    study["deliberate"] |= {"sample_size": 2, "arms": ["argmax"]}
    study["judges"] = {"models": ["toy-small"]}
    targets = ["results/toy/deliberate/traces.jsonl", "results/toy/tables/verdicts.parquet"]
    run(*targets, "--live")
    submitted = scripts(tmp_path)
    assert len((tmp_path / targets[0]).read_text().splitlines()) == 2
    assert any("rule_buy_verdicts" in script for script in submitted)
    run(*targets, "--live")
    assert scripts(tmp_path) == submitted


def test_a_fault_in_a_shared_job_is_named_and_spares_the_other_parts(run, study, tmp_path):
    (tmp_path / "bad.csv").write_text("task,model,passed,cost\na,m,1,-1\n")
    study.clear()
    study |= {"outcomes": "bad.csv", "simulate": ["deployment"]}
    done = run(expect=2)
    assert "bad.csv, row 2" in done.stderr and "unexpectedly" not in done.stderr
    assert "skipped: routing" in (tmp_path / "results/toy/report.html").read_text()


def test_prompts_give_a_local_runs_table_and_are_bought_once(run, prompts, server, tmp_path):
    targets = [TABLE, "results/toy/collect/tasks.parquet"]
    run(*targets, "--live", folder=(cluster := tmp_path / "cluster"))
    submitted = scripts(cluster)
    assert sum("rule_buy_prompts" in script for script in submitted) == 1
    assert times_asked(server) == [1] * len(table(cluster))
    assert not [file for file in files_under(cluster) if KEY.encode() in file.read_bytes()]

    run(*targets, "--live", folder=cluster)
    run(*targets, folder=cluster)
    assert scripts(cluster) == submitted, "a finished study submits nothing"

    run(TABLE, "--live", folder=(local := tmp_path / "local"), profile=())
    assert table(local).equals(table(cluster))
    assert all(row["passed"] == (row["answer"] % 2 == 0) for row in table(cluster).to_dicts())

    (cluster / "helper.py").write_text("def is_even(text): return True")
    sent = len(server.requests)
    run(TABLE, "--live", folder=cluster)
    assert table(cluster)["passed"].all() and len(server.requests) == sent


def test_a_signal_on_the_login_node_ends_a_jobs_buying(run, prompts, study, server, tmp_path):
    in_flight, signalled = threading.Semaphore(0), threading.Event()

    def hold(request):
        """Not the trial calls, nor the first task, which goes alone."""
        if len(server.requests) > 10:
            in_flight.release()
            signalled.wait(60)
        return repeat(request)

    server.respond, cluster = hold, tmp_path / "cluster"
    (cluster / "toy.yaml").write_text(yaml.safe_dump(study))
    command = [Path(sys.executable).with_name("routeaudit"), "run", "toy.yaml", TABLE, "--live"]
    command += ["--profile", "slurm", *SITE]
    workflow = subprocess.Popen(command, cwd=cluster, stderr=subprocess.PIPE, text=True)
    try:
        assert all(in_flight.acquire(timeout=60) for _ in range(IN_FLIGHT))
        sent = len(server.requests)
        workflow.terminate()
        time.sleep(1)
        signalled.set()
        said = workflow.communicate(timeout=120)[1]
    finally:
        workflow.kill()
    assert workflow.returncode == 128 + signal.SIGTERM
    assert "Every reply is kept" in said and "Traceback" not in said
    assert len(server.requests) == sent
    assert not subprocess.check_output(["squeue", "--noheader"]), "the workflow waits for its job"
    journal = Journal(cluster / "ledger/journals/toy.jsonl")
    assert not journal.unknown and math.isclose(journal.spent, server.bill)

    run(TABLE, "--live", folder=cluster)
    assert times_asked(server) == [1] * len(table(cluster))
