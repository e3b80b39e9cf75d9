"""A provider on loopback, and studies that buy from it."""

import math
from pathlib import Path

import polars as pl
import yaml

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.coding.prompts import SUBMIT
from routeaudit.config.registry import Price
from routeaudit.config.study import Study
from routeaudit.files import read_json
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.store import Ledger
from routeaudit.llm.scripted import Answer
from routeaudit.tables.toy import toys
from routeaudit.workflow.jobs.buy_challenge import buy_challenge
from routeaudit.workflow.jobs.export_ledger import export_ledger
from routeaudit.workflow.jobs.preflight import preflight

KEY = "sk-planted-5f1c9a7e3b2d4086"
PRICES = {
    "weak": Price(input=1, output=2, cache_read=0.1),
    "strong": Price(input=5, output=20, cache_read=0.5),
}


def toy_of(request):
    return next((toy for toy in toys() if toy.problem in str(_opening(request))), None)


def _opening(request):
    content = request["messages"][1]["content"] if request["messages"][1:] else ""
    return content if isinstance(content, str) else content[0]["text"]


def step_of(request):
    return sum(message["role"] == "assistant" for message in request["messages"])


def scripted(*commands):
    """Runs these commands, then applies a fix that is right only for `strong`, then submits."""

    def respond(request):
        toy = toy_of(request)
        if toy is None:
            return Answer("OK")
        if "tools" not in request:
            return Answer("Difficulty: 4")
        fix = toy.right_fix if request["model"] == "strong" else toy.wrong_fix
        return Answer("", [*commands, fix, f"echo {SUBMIT}"][step_of(request)])

    return respond


def registry(url):
    provider = {"base_url": url, "api_key_env": "PROVIDER_KEY", "scripted": True}
    models = {
        name: {"provider": "loopback", "price": price.model_dump(), "max_tokens": 200}
        for name, price in PRICES.items()
    }
    return {"providers": {"loopback": provider}, "models": models}


class LiveStudy:
    """A study in a folder. `collect` holds its settings, and `models` its registry's."""

    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        self.registry = registry(server.url)
        self.models = self.registry["models"]
        self.collect = {"challenges": "toy", "sandbox": "bubblewrap", "mode": "full"}
        self.collect |= {"sample_size": 1, "max_cost": 1, "ledger": str(folder / "ledger")}
        self.extra = {}

    @property
    def file(self) -> Path:
        study = {"registry": self.registry, "collect": self.collect} | self.extra
        study = {name: settings for name, settings in study.items() if settings is not None}
        (self.folder / "s.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
        return self.folder / "s.yaml"

    @property
    def experiment(self):
        return CodingExperiment.of(Study.load(self.file))

    @property
    def progress(self):
        return CodingProgress(self.experiment)

    @property
    def journal(self):
        return Journal(Ledger(Path(self.collect["ledger"])).journal("s"))

    def buy(self):
        """The paying jobs, one after another, in this process."""
        experiment, run_id = self.experiment, self.folder / "run_id"
        preflight(experiment, [], run_id)
        for challenge in experiment.challenges:
            buy_challenge(experiment, challenge.instance_id, run_id, self.folder / "done")

    def tables(self):
        paths = [self.folder / name for name in ("outcomes", "tasks", "remarks")]
        export_ledger(self.experiment, *paths)
        return pl.read_parquet(paths[0]), pl.read_parquet(paths[1]), " ".join(read_json(paths[2]))

    @property
    def reasons(self):
        return self.tables()[0]["stop_reason"].to_list()

    @property
    def agent_requests(self):
        return [request for request in self.server.requests if toy_of(request)]

    def assert_ledger_equals_bill(self):
        assert math.isclose(self.journal.spent, self.server.bill, abs_tol=1e-12)
