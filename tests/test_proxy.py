"""All the way round: collect, verdict, a real LiteLLM proxy, OpenAI's client, log, audit."""

import json
import os
import random
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

import openai
import pytest

from routeaudit.config.deployment import Judging
from routeaudit.config.registry import Price, Registry
from routeaudit.config.source import Source
from routeaudit.deployment.study import audit_deployment
from routeaudit.files import HOME
from routeaudit.llm.scripted import Answer, ScriptedServer
from routeaudit.policy import Policy, Step, record_grade
from routeaudit.readers.attempts import read_attempts

LITELLM = HOME / ".venv/proxy/bin/litellm"
pytestmark = pytest.mark.skipif(not LITELLM.exists(), reason="no proxy: run `make .venv/.proxy`")

KEY = "sk-only-for-this-test"
PRICES = {name: Price(input=n, output=n) for name, n in {"a": 1, "b": 1.2, "big": 30}.items()}
TOOL = {"type": "function", "function": {"name": "bash", "parameters": {"type": "object"}}}
# What LiteLLM's own spend tracking is told.
BOOKS = """
from litellm.integrations.custom_logger import CustomLogger

class Books(CustomLogger):
    async def async_log_success_event(self, kwargs, **others):
        record = kwargs["standard_logging_object"]
        with open("books.txt", "a") as file:
            print(record["response_cost"], record["metadata"]["user_api_key_hash"], file=file)

books = Books()
"""


class World:
    """On the one task in five that is hard, only `big` is ever right, and half the time."""

    worse = False

    def __call__(self, request):
        text, model = request["messages"][-1]["content"], request["model"]
        if "tools" in request:
            return Answer(command="ls")
        draw, number = (
            random.Random(text + model),
            int(text.split()[-1]) if text[-1].isdigit() else 0,
        )
        chance = 1 if number % 5 else 0.5 * (model == "big")
        chance *= 0.3 if self.worse and model == "a" else 1
        return Answer(f"Answer: {number if draw.random() < chance else -draw.randrange(10**6)}")


@contextmanager
def proxy(folder, upstream, routed):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    models = [
        {"model_name": name}
        | {"litellm_params": {"model": f"openai/{name}", "api_base": upstream, "api_key": "none"}}
        for name in PRICES
    ]
    for model, price in zip(models, PRICES.values(), strict=True):
        model["litellm_params"] |= {
            f"{side}_cost_per_token": price.input / 1e6 for side in ("input", "output")
        }
    models.append(
        {"model_name": "big:deep", "litellm_params": models[-1]["litellm_params"] | {"seed": 7}}
    )
    free = {f"{side}_cost_per_token": 0 for side in ("input", "output")}
    models.append({"model_name": "free", "litellm_params": models[0]["litellm_params"] | free})
    models += [
        {
            "model_name": name,
            "litellm_params": {"model": f"routeaudit/{path}", "routeaudit": options},
        }
        for name, (path, options) in routed.items()
    ]
    handler = {"provider": "routeaudit", "custom_handler": "routeaudit.proxy.handler"}
    config = {
        "model_list": models,
        "litellm_settings": {"custom_provider_map": [handler], "callbacks": "books.books"},
    }
    (folder / "books.py").write_text(BOOKS)
    config |= {"general_settings": {"master_key": KEY}, "router_settings": {"num_retries": 0}}
    (folder / "litellm.yaml").write_text(json.dumps(config))
    offline = {
        f"LITELLM_LOCAL_{name}": "True"
        for name in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS")
    }
    command = [LITELLM, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port)]
    with (
        (folder / "proxy.log").open("w") as said,
        subprocess.Popen(
            command, cwd=folder, env=os.environ | offline, stdout=said, stderr=said
        ) as process,
    ):
        try:
            while True:
                assert process.poll() is None, (folder / "proxy.log").read_text()
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            yield openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key=KEY, max_retries=0)
        finally:
            process.kill()


def asking(number):
    return [{"role": "user", "content": f"Repeat {number}"}]


def test_from_prompts_to_a_live_verdict(routeaudit, tmp_path):
    world, log = World(), tmp_path / "live.jsonl"
    with ScriptedServer(world, PRICES) as server:
        rows = "".join(f"t{n},Repeat {n},{n}\n" for n in range(1000, 1250))
        (tmp_path / "p.csv").write_text(f"task,text,reference\n{rows}")
        models = {
            n: {"provider": "p", "price": p.model_dump(), "max_tokens": 99}
            for n, p in PRICES.items()
        }
        study = {
            "registry": {
                "providers": {"p": {"base_url": server.url, "scripted": True}},
                "models": models,
            },
            "collect": {"prompts": "p.csv", "max_cost": 5},
            "routing": {"strategies": ["agreement_cascade"]},
        }
        (tmp_path / "s.yaml").write_text(json.dumps(study))
        routeaudit(tmp_path, "run", "s.yaml", "routing", "--live", "--gate")
        Policy.ladder([Step(model="big", arm="deep")]).save(tmp_path / "arm.yaml")
        Policy.ladder([Step(model="a"), Step(model="big")]).save(tmp_path / "cascade.yaml")
        Policy.ladder([Step(model="free"), Step(model="big")]).save(tmp_path / "free.yaml")
        (tmp_path / "c.py").write_text("def check(prompt, reply): return prompt[-1] == '1'")
        routed = {
            "checked": ("free.yaml", {"check": "c.py:check", "log": "checked.jsonl"}),
            "routed": ("results/s/routing/policy.yaml", {"log": "live.jsonl", "holdout": 0.5}),
            "arm": ("arm.yaml", {}),
            "cascade": ("cascade.yaml", {}),
        }
        with proxy(tmp_path, server.url, routed) as client:
            create, collected = client.chat.completions.create, server.bill
            check_arms_streams_and_refusals(create, server)

            def serve(number):
                reply = create(model="routed", messages=asking(number), metadata={"task": number})
                record_grade(log, reply.id, reply.choices[0].message.content == f"Answer: {number}")

            billed = server.bill
            with ThreadPoolExecutor(4) as threads:
                [*threads.map(serve, range(2000, 2100))]
                steady = audit(log)
                assert steady.spend == pytest.approx(server.bill - billed)
                books = [line.split() for line in (tmp_path / "books.txt").read_text().splitlines()]
                assert sum(float(cost) for cost, _ in books) == pytest.approx(
                    server.bill - collected
                )
                assert (
                    len({key for _, key in books} - {"None"}) == len({key for _, key in books}) == 1
                )
                world.worse = True
                [*threads.map(serve, range(2100, 2200))]
            check_a_free_model_and_its_check(client, tmp_path / "checked.jsonl")

    for row in steady.policies:
        assert row.pass_rate.low < 0.9 < row.pass_rate.high
    assert steady.verdict.saving_per_task.low > 0 and "Repeat" not in log.read_text()
    [cost] = (shift for shift in audit(log).drift if shift.measure == "cost_per_task")
    assert cost.drifted and cost.after.value > cost.before.value


def audit(log):
    """As if a task had come each minute, since drift takes twelve periods."""
    rows = [*map(json.loads, log.read_text().splitlines())]
    for row in rows:
        row["time"] = datetime.fromtimestamp(60 * int(row["task"]), UTC).isoformat()
    (slowed := log.with_name("slowed.jsonl")).write_text("\n".join(map(json.dumps, rows)))
    read = read_attempts([Source(path=slowed)], [], None, Registry())
    return audit_deployment(*read, Judging(resamples=500), 0)


def check_a_free_model_and_its_check(client, log):
    for number, kept in [(1, "free"), (2, "big")]:
        reply = client.chat.completions.with_raw_response.create(
            model="checked", messages=asking(number)
        )
        assert reply.headers["llm_provider-x-routeaudit-model"] == kept
    rows = map(json.loads, log.read_text().splitlines())
    assert [(row["cost"] == 0, row["verified"]) for row in rows] == [
        (True, True),
        (True, False),
        (False, None),
    ]


def check_arms_streams_and_refusals(create, server):
    chunks = create(model="arm", messages=asking(1), stream=True, temperature=0.5)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Answer: 1"
    assert server.requests[-1].items() >= {"model": "big", "seed": 7, "temperature": 0.5}.items()
    [call] = create(model="arm", messages=asking(1), tools=[TOOL]).choices[0].message.tool_calls
    streamed = create(model="arm", messages=asking(1), tools=[TOOL], stream=True)
    [piece] = (one for chunk in streamed for one in chunk.choices[0].delta.tool_calls or [])
    assert call.function.arguments == piece.function.arguments == '{"command": "ls"}'

    sent = len(server.requests)
    with pytest.raises(openai.BadRequestError, match="takes no tools"):
        create(model="routed", messages=asking(1), tools=[TOOL])
    with pytest.raises(openai.BadRequestError, match="needs check"):
        create(model="cascade", messages=asking(1))
    with pytest.raises(openai.APIError, match="streams one reply"):
        [*create(model="arm", messages=asking(1), n=2, stream=True)]
    assert len(server.requests) == sent
