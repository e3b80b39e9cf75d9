"""Against a real server. Set ROUTEAUDIT_GGUF to a small chat model, with llama-server on PATH."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import polars as pl
import pytest
import urllib3

from routeaudit.collect.client import Client
from routeaudit.collect.validation import inspect
from routeaudit.ledger.store import Ledger
from routeaudit.llm.faults import Halt

MODEL = os.environ.get("ROUTEAUDIT_GGUF")
pytestmark = pytest.mark.skipif(not MODEL, reason="no model for llama.cpp: set ROUTEAUDIT_GGUF")


@contextmanager
def serving(study, *options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    model = {"provider": "llama", "price": {"input": 0, "output": 0}}
    study.registry = {
        "providers": {"llama": {"base_url": f"http://127.0.0.1:{port}/v1"}},
        "models": {"tiny": model | {"max_tokens": 64, "tool_calls": False}},
    }
    study.collect |= {"max_cost": 0, "prompt_budget": 1500, "limits": {"steps": 4}}
    command = ["llama-server", "-m", MODEL, "--port", str(port), "-np", "1", "-t", "1", *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not is_up(port):
                time.sleep(0.2)
            yield
        finally:
            process.kill()


def is_up(port):
    with suppress(urllib3.exceptions.HTTPError):
        return (
            urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=False).status == 200
        )


def test_one_cell(study):
    with serving(study, "-c", "2048"):
        study.buy()
    [bought] = study.progress.runs()
    assert bought.run.output_tokens > 0 and bought.run.serving == "local"
    assert not bought.run.simulated and not inspect(study.experiment.ledger).errors


def test_prompts_with_log_probabilities(study, routeaudit):
    (study.folder / "p.csv").write_text(
        "task,text,reference\n"
        "right,What is the capital of France?,Paris\n"
        "wrong,What is the capital of Italy?,Paris\n"
        "cut,Tell a long story.,7\n"
        f"overlong,{'word ' * 600},7\n"
    )
    study.extra = {"collect": {"prompts": "p.csv", "max_cost": 0, "concurrency": 2}}
    table = "results/s/outcomes.csv"
    with serving(study, "-c", "512"):
        study.registry["models"]["tiny"]["request"] = {"logprobs": True, "temperature": 0}
        routeaudit(study.folder, "run", study.file, table, "--live")
    rows = pl.read_csv(study.folder / table)
    assert dict(rows.select("task", "stop_reason").rows()) == {
        "right": "solved",
        "wrong": "unsolved",
        "cut": "limit",
        "overlong": "context_limit",
    }
    answered = rows.filter(pl.col("task") != "overlong")
    assert all(0 < confidence < 1 for confidence in answered["confidence"])
    assert answered["output_tokens"].max() == 64
    assert not inspect(Ledger(study.folder / "ledger")).errors


def test_a_small_context_is_refused(study):
    with serving(study, "-c", "512"), pytest.raises(Halt, match="context of 512 tokens"):
        study.buy()


def test_context_shift_is_refused_and_also_shows_in_a_reply(study):
    with serving(study, "-c", "256", "--context-shift"):
        with pytest.raises(Halt, match="context shift is on"):
            study.buy()
        experiment, prompt = study.experiment, [{"role": "user", "content": "word " * 200}]
        with (
            Client(experiment.registry, experiment.settings, "s") as client,
            client.purchase("test", {}) as purchase,
            pytest.raises(Halt, match="in a context of 256"),
        ):
            purchase.ask(experiment.offers[0], prompt, ignore_eos=True)
