"""A signal stops every mode of buying after the calls in flight, whose replies are kept."""

import os
import signal
import subprocess
import sys
import threading
import time
from itertools import product
from pathlib import Path

import psutil
import pytest

from collect.live_study import scripted
from routeaudit.collect.preflight import PROBE
from routeaudit.llm.scripted import Answer

pytestmark = pytest.mark.sandboxed

WORKERS = 2
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]
TARGETS = ["workflow", "group", "job"]


def collect(study):
    study.collect["sample_size"] = 6
    return "routing"


def until_decided(study):
    study.collect |= {"mode": "until_decided", "strategy": "always_cheap", "batch": WORKERS}
    return collect(study)


def deliberate(study):
    rows = "".join(f"p{n},Riddle {n}?,7\n" for n in range(30))
    (study.folder / "problems.csv").write_text(f"id,question,answer\n{rows}")
    settings = {"problems": "problems.csv", "pools": {"pool": ["weak", "strong"]}}
    study.extra = {"collect": None, "deliberate": settings | {"max_cost": 1, "workers": WORKERS}}
    return "deliberation"


def judges(study):
    rows = "".join(f"p{n},{a},90,Town {n}{a},New York\n" for n in range(30) for a in "ab")
    (study.folder / "polls.csv").write_text(f"problem,agent,confidence,answer,reference\n{rows}")
    settings = {"models": ["weak"], "max_cost": 1, "workers": WORKERS}
    study.extra = {"collect": None, "traces": "polls.csv", "judges": settings}
    return "deliberation"


def prompts(study):
    rows = "".join(f"p{n},Riddle {n}?,7\n" for n in range(30))
    (study.folder / "prompts.csv").write_text(f"task,text,reference\n{rows}")
    study.extra = {"collect": {"prompts": "prompts.csv", "max_cost": 1, "concurrency": WORKERS}}
    return "routing"


MODES = [prompts, collect, until_decided, deliberate, judges]
# Every signal in every mode, with the targets taking turns.
CASES = [(*case, TARGETS[n % 3]) for n, case in enumerate(product(MODES, SIGNALS))]


@pytest.mark.parametrize(("mode", "number", "target"), CASES)
def test_a_signal_ends_the_buying(study, mode, number, target):
    in_flight, sent, working = threading.Event(), threading.Event(), scripted("ls", "ls")

    def respond(request):
        if request["messages"] == PROBE:
            return Answer("OK")
        in_flight.set()
        sent.wait(60)
        return working(request)

    study.server.respond, part = respond, mode(study)
    command = [Path(sys.executable).with_name("routeaudit"), "run", study.file, part, "--live"]
    process = subprocess.Popen(
        [*command, f"--cores={WORKERS}"],
        cwd=study.folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in SIGNALS],
    )
    assert in_flight.wait(60)
    if target == "job":
        for child in psutil.Process(process.pid).children():
            if "jobs.buy_" in " ".join(child.cmdline()):
                child.send_signal(number)
    else:
        os.kill(-process.pid if target == "group" else process.pid, number)
    time.sleep(0.3)
    calls = len(study.server.requests)
    sent.set()

    said = process.communicate(timeout=60)[1]
    assert "Every reply is kept" in said and "Traceback" not in said
    assert process.returncode == (2 if target == "job" else 128 + number)
    assert len(study.server.requests) == calls and not study.journal.unknown
    study.assert_ledger_equals_bill()


SIGNAL_UNDER_A_LOCK = """
import pathlib, signal, sys, threading
from routeaudit.collect.interrupts import Grant

lock, told = threading.Lock(), threading.Event()
def as_the_scheduler_does(*args):
    with lock:
        told.set()

signal.signal(signal.SIGTERM, as_the_scheduler_does)
grant = Grant(pathlib.Path(sys.argv[1]))
with lock:
    signal.raise_signal(signal.SIGTERM)
print(told.wait(10), grant.signal.name)
"""


def test_a_signal_that_comes_while_the_scheduler_holds_its_lock_still_reaches_it(tmp_path):
    command = [sys.executable, "-c", SIGNAL_UNDER_A_LOCK, tmp_path / "permit"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert done.stdout == "True SIGTERM\n"
