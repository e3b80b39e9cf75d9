import json

import pytest

from routeaudit.collect.deliberation.experiment import DeliberationExperiment
from routeaudit.config.registry import Price
from routeaudit.llm.scripted import Answer, ScriptedServer
from routeaudit.workflow.jobs.buy_runs import buy_runs
from routeaudit.workflow.jobs.write_traces import write_traces

PRICE = {"input": 1, "output": 2}


class Bench:
    """A loopback server, whose `script` gets the model and the prompt, and a study that uses it."""

    def __init__(self, folder, server):
        self.folder, self.server, self.script = folder, server, None
        model = {"provider": "local", "price": PRICE, "max_tokens": 200}
        self.registry = {
            "providers": {"local": {"base_url": server.url}},
            "models": {"a": dict(model), "b": dict(model)},
        }
        server.respond = self._respond
        self.write_problems({"p": "7"})

    def _respond(self, request):
        prompt = request["messages"][-1]["content"]
        reply = "OK" if prompt == "Reply with OK." else self.script(request["model"], prompt)
        return reply if isinstance(reply, Answer) else Answer(reply)

    @property
    def prompts(self):
        sent = [request["messages"][-1]["content"] for request in self.server.requests]
        return [prompt for prompt in sent if prompt != "Reply with OK."]

    def write_problems(self, references):
        rows = [f"{name},Riddle {name}?,{answer}\n" for name, answer in references.items()]
        (self.folder / "problems.csv").write_text("id,question,answer\n" + "".join(rows))

    def run(self, **settings):
        """Buys, then returns the traces by problem and arm."""
        defaults = {
            "problems": str(self.folder / "problems.csv"),
            "pools": {"pool": ["a", "a", "b"]},
            "arms": ["argmax"],
            "ledger": self.folder / "ledger",
            "max_cost": 1,
            "retries": 0,
        }
        given = {"registry": self.registry, "answer_format": "auto", "seed": 0}
        given["settings"] = defaults | settings
        buy_runs(DeliberationExperiment(**given), "study", self.folder / "state")
        traces, remarks = self.folder / "traces.jsonl", self.folder / "remarks.json"
        write_traces(DeliberationExperiment(**given), "study", traces, remarks)
        self.remarks = " ".join(json.loads(remarks.read_text()))
        lines = map(json.loads, traces.read_text().splitlines())
        return {(trace["problem"], trace.get("arm", "argmax")): trace for trace in lines}


@pytest.fixture
def bench(tmp_path):
    with ScriptedServer(None, dict.fromkeys("ab", Price(**PRICE))) as server:
        yield Bench(tmp_path, server)
