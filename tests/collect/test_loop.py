"""The buying loop, with the least that a task must have."""

import threading
from dataclasses import dataclass

import pytest

from collect.live_study import registry
from routeaudit.collect.client import Client
from routeaudit.collect.loop import MAX_FAULTS_IN_A_ROW, BuyingLoop, Task
from routeaudit.config.registry import Registry
from routeaudit.config.spending import Spending
from routeaudit.llm.faults import Halt
from routeaudit.llm.scripted import Answer


@dataclass
class Prompt(Task):
    client: Client
    text: str
    finished: bool = False

    @property
    def name(self):
        return self.text

    def buy(self):
        with self.client.purchase("test", {"text": self.text}, self.name) as purchase:
            offer = self.client.registry.offer("weak")
            purchase.ask(offer, [{"role": "user", "content": self.text}])

    def finish(self):
        self.finished = True


@pytest.fixture
def buy(server, tmp_path):
    def run(tasks, workers=1, max_cost=1):
        settings = Spending(max_cost=max_cost, ledger=tmp_path, retries=0)
        with Client(Registry.model_validate(registry(server.url)), settings, "s") as client:
            prompts = [Prompt(client, str(number)) for number in range(tasks)]
            loop = BuyingLoop(client.budget, "test")
            loop.run(prompts, workers)
        assert all(prompt.finished for prompt in prompts)
        assert client.budget.journal.spent == pytest.approx(server.bill)
        return loop

    return run


def asked(server):
    return [int(request["messages"][0]["content"]) for request in server.requests]


def test_the_first_task_goes_alone_and_then_every_worker_has_a_call_in_flight(buy, server):
    together = threading.Barrier(64, timeout=60)

    def respond(request):
        if server.charges:
            together.wait()
        return Answer("OK")

    server.respond = respond
    assert not buy(1 + 64, workers=64).stopped
    assert sorted(asked(server)) == [*range(1 + 64)]


def test_the_cap_stops_it_in_order_and_a_higher_one_resumes(buy, server):
    assert buy(100, max_cost=0.003).stopped
    assert 0 < server.bill <= 0.003 and asked(server) == [*range(len(server.requests))]
    assert not buy(100).stopped
    assert asked(server) == [*range(100)]


def test_faults_in_a_row_stop_it_and_those_tasks_go_last_next_time(buy, server):
    server.respond = lambda request: Answer(status=500)
    failed = [*range(MAX_FAULTS_IN_A_ROW)]
    assert buy(len(failed) + 1).stopped and asked(server) == failed
    server.respond = lambda request: Answer("OK")
    server.requests.clear()
    assert not buy(len(failed) + 1).stopped
    assert asked(server) == [len(failed), *failed]


def test_a_halt_ends_every_worker(buy, server):
    server.respond = lambda request: Answer(status=402)
    with pytest.raises(Halt, match="no balance"):
        buy(50, workers=8)
    assert len(server.requests) == 1
