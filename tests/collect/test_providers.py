"""Each provider's dialect and bill, against a server that follows its docs."""

import json
from contextlib import ExitStack, suppress

import pytest

from collect import providers
from collect.live_study import KEY
from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.collect.coding.metered_model import MeteredModel
from routeaudit.collect.deliberation import prompts
from routeaudit.config.registry import Price, Registry
from routeaudit.config.spending import Spending
from routeaudit.llm.charge import Charge, charge_for
from routeaudit.llm.faults import BudgetStop, ContextFull, Halt, ProviderFault, Transient
from routeaudit.llm.refusals import Response, fault_of
from routeaudit.llm.serving import truncation
from routeaudit.llm.terms import Terms

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
PRICE = {"input": 3, "output": 15}


def registry_of(url, name, api=None, **model):
    provider = {"base_url": url, "api_key_env": "PROVIDER_KEY", "api": api}
    model = {"provider": "p", "id": name, "price": PRICE, "max_tokens": 4000} | model
    return Registry.model_validate({"providers": {"p": provider}, "models": {"m": model}})


@pytest.fixture
def connect(tmp_path, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    with ExitStack() as stack:

        def client(provider, name, api=None, max_cost=50, **model):
            registry = registry_of(
                stack.enter_context(providers.serving(provider)), name, api, **model
            )
            settings = Spending(max_cost=max_cost, ledger=tmp_path, retries=0)
            return stack.enter_context(Client(registry, settings, "s"))

        yield client


def converse(client, steps, output="x" * 4000):
    """As the agent does, with each command giving this output."""
    with client.purchase("test", {}) as purchase:
        model = MeteredModel(purchase, client.registry.offer("m"), lambda: 60)
        task = [{"type": "text", "text": "Fix it. " * 600}, PICTURE]
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": task}]
        for _ in range(steps):
            messages.append(turn := model.query(messages))
            [action] = turn["extra"]["actions"]
            assert action["command"] == "ls"
            messages.append(
                {"role": "tool", "tool_call_id": action["tool_call_id"], "content": output}
            )
        return model.replies


THINKING = {"request": {"reasoning_effort": "high"}}
EACH = [
    (providers.Anthropic, "claude-sonnet-4-5", "messages", THINKING),
    (providers.Anthropic, "claude-unheard-of-9", "messages", THINKING),
    (providers.OpenRouter, "anthropic/claude-sonnet-4.5", None, {}),
    (providers.LiteLLM, "claude-sonnet-4-5", None, {}),
    (providers.OpenAI, "gpt-5.4", "responses", THINKING | {"price": {"input": 2.5, "output": 15}}),
    (providers.DeepSeek, "deepseek-reasoner", None, {}),
    (providers.VLLM, "qwen", None, {}),
    (providers.XAI, "grok-4", None, {}),
]


@pytest.mark.parametrize(("kind", "name", "api", "model"), EACH)
def test_an_agents_run_is_billed_as_the_provider_bills_it_and_only_once(
    connect, kind, name, api, model
):
    client = connect(provider := kind(), name, api, **model)
    replies = converse(client, 3)
    assert sum(reply.cost for reply in replies) == pytest.approx(provider.bill)
    assert [reply.replayed for reply in converse(client, 4)] == [True] * 3 + [False]
    assert client.budget.journal.spent == pytest.approx(provider.bill)


@pytest.mark.parametrize(("kind", "name", "api", "model"), [EACH[0], EACH[2]])
def test_claude_is_cached_by_default_and_that_makes_nothing_stale(connect, kind, name, api, model):
    converse(connect(provider := kind(), name, api, **model), 30)
    assert provider.bill < provider.uncached_bill / 5
    uncached = connect(kind(), name, api, cache=False, **model)
    assert all(reply.replayed for reply in converse(uncached, 30))
    assert converse(uncached, 31)[-1].charge.written_tokens == 0


def test_a_single_question_pays_no_premium_and_a_long_system_prompt_is_shared(connect):
    client = connect(provider := providers.Anthropic(), "claude-sonnet-4-5", "messages")
    system = {"role": "system", "content": "Rules. " * 2000}

    def ask(*messages):
        with client.purchase("test", {"n": len(provider.requests)}) as purchase:
            fields = prompts.schema_fields(prompts.POLL)
            return purchase.ask(client.registry.offer("m"), [*messages], **fields).charge

    question = {"role": "user", "content": "Why? " * 2000}
    assert ask(question).written_tokens == 0
    assert ask(system, question).written_tokens == ask(system, question).cached_tokens > 3000
    assert provider.requests[0]["output_config"]["format"]["type"] == "json_schema"


def test_effort_reaches_each_model_in_the_form_that_it_takes():
    def sent(name, api):
        offer = registry_of("http://localhost/v1", name, api, **THINKING).offer("m")
        return Terms.of(offer).body(offer.request | {"messages": []}, goes_on=False)

    assert sent("claude-haiku-4-5-20251001", "messages")["thinking"]["budget_tokens"] == 3200
    assert sent("claude-opus-4-6", "messages")["output_config"] == {"effort": "high"}
    assert sent("gpt-5.4", "responses")["reasoning"] == {"effort": "high"}


@pytest.mark.parametrize(
    ("host", "name", "fields", "api"),
    [
        ("api.anthropic.com", "claude-opus-4-6", {}, "messages"),
        ("api.openai.com", "gpt-5.4", {}, "responses"),
        ("api.openai.com", "gpt-5.4", {"seed": 1}, "chat"),
        ("api.openai.com", "gpt-4.1", {}, "chat"),
        ("openrouter.ai", "openai/gpt-5.4", {}, "chat"),
    ],
)
def test_the_dialect_follows_from_the_address(host, name, fields, api):
    offer = registry_of(f"https://{host}/v1", name, request=fields).offer("m")
    assert Terms.of(offer).api == api


@pytest.mark.parametrize("long", [None, {"above": 272_000, "input": 5, "output": 22.5}])
def test_long_prompts_are_billed_at_their_tier(connect, long):
    price = {"input": 2.5, "output": 15, "cache_read": 0.25 if long else None, "long": long}
    name = "unheard-of" if long else "gpt-5.4"
    client = connect(provider := providers.OpenAI(), name, "responses", max_cost=9, price=price)
    with pytest.raises(BudgetStop):
        converse(client, 9, "x" * 600_000)
    assert max(providers.size(request["input"]) for request in provider.requests) > 272_000
    assert client.budget.journal.spent == pytest.approx(provider.bill) and provider.bill < 9


def test_a_long_prompt_at_an_unknown_price_stops_the_run_and_counts_double(connect):
    price = {"input": 2.5, "output": 15}
    client = connect(provider := providers.OpenAI(), "unheard-of", "responses", price=price)
    with pytest.raises(Halt, match="long:"):
        converse(client, 9, "x" * 1_200_000)
    assert len(provider.requests) == 2 and client.budget.journal.spent >= provider.bill


@pytest.mark.parametrize("name", ["grok-4", "unheard-of"])
def test_reasoning_past_the_limit_stays_under_the_cap(connect, name):
    client = connect(provider := providers.XAI(), name, max_cost=4)
    provider.reasoning = 30
    preflight.check(client, [client.registry.offer("m")])
    client.ledger.journal("s").unlink()  # What it showed is on the tape too.
    client, provider.reasoning = connect(provider, name, max_cost=4), 60_000
    with suppress(BudgetStop):
        converse(client, 9)
    assert 1 < provider.bill == pytest.approx(client.budget.journal.spent) and provider.bill < 4


@pytest.mark.parametrize(
    ("usage", "millionths"),
    [
        ({"cost": "0.001"}, 1000),
        ({"cost": {"total_cost": 0.001}}, 1000),
        ({"estimated_cost": 0.001}, 1000),
        ({"cost": "nan"}, 120),
        ({"cost": 1e-6, "is_byok": True}, 120),
        ({"prompt_tokens": "100"}, 120),
        ({"prompt_tokens_details": {"cache_creation_tokens": 50}}, 220),
        ({"prompt_tokens_details": {"cache_creation_input_tokens": 50}}, 220),
        ({"cache_creation_input_tokens": 50, "total_tokens": 160}, 270),
    ],
)
def test_every_spelling_of_a_bill(usage, millionths):
    body = json.dumps({"usage": {"prompt_tokens": 100, "completion_tokens": 10} | usage})
    price = Price(input=1, output=2, cache_write=3)
    assert charge_for(200, body, price, 1).cost == pytest.approx(millionths / 1e6)


@pytest.mark.parametrize(("status", "cost"), [(502, 1), (504, 1), (503, 0), (529, 0), (429, 0)])
def test_a_gateways_fault_may_have_been_billed(status, cost):
    assert charge_for(status, "<html>", Price(**PRICE), worst=1).cost == cost


@pytest.mark.parametrize(
    ("status", "error", "meaning"),
    [
        (402, {"metadata": {"reason": "in_flight_budget_exhausted"}}, Transient),
        (402, {"message": "Insufficient credits"}, Halt),
        (400, {"message": "Your credit balance is too low"}, Halt),
        (403, {"message": "Your team has used all available credits"}, Halt),
        (400, {"message": "input length and `max_tokens` exceed context limit"}, ContextFull),
        (400, {"code": "context_length_exceeded"}, ContextFull),
        (400, {"message": "Input tokens exceed the configured limit of 272000"}, ContextFull),
        (400, {"message": "Current length is 9000 while limit is 8192"}, ContextFull),
        (422, {"message": "`inputs` tokens + `max_new_tokens` must be <= 4096"}, ContextFull),
        (400, {"message": "the prompt is longer than the maximum model length"}, ContextFull),
        (429, {"message": "Too many tokens, please wait"}, Transient),
        (400, {"message": "Unknown parameter"}, ProviderFault),
    ],
)
def test_what_a_refusal_means(status, error, meaning):
    response = Response(status, json.dumps({"error": error}), 0, 0, None)
    assert type(fault_of(response, "p", "KEY")) is meaning


@pytest.mark.parametrize(("last", "is_cut"), [("tool", True), ("user", False)])
def test_reasoning_that_is_sent_back_hides_no_truncation(last, is_cut):
    thought = {"role": "assistant", "content": "", "carried": {"chat": {"reasoning": "hm " * 900}}}
    result = {"role": "tool", "content": "x" * 3000}
    messages = [
        {"role": "user", "content": "Go."},
        thought,
        result,
        thought,
        result | {"role": last},
    ]
    before, now = Charge(0, "", input_tokens=2000), Charge(0, "", input_tokens=1500)
    assert bool(truncation(messages, now, None, before)) == is_cut
