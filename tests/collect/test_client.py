import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect.live_study import KEY, PRICES, registry
from routeaudit.collect import preflight
from routeaudit.collect.client import Client
from routeaudit.config.registry import Price, Registry
from routeaudit.config.spending import Spending
from routeaudit.files import files_under
from routeaudit.ledger.journal import Forecast, Journal
from routeaudit.llm.charge import charge_for
from routeaudit.llm.faults import BudgetStop, ContextFull, Halt, ProviderFault
from routeaudit.llm.scripted import Answer
from routeaudit.llm.serving import is_local

HELLO = [{"role": "user", "content": "Hello."}]
BUSY = Answer("Slow down", status=429, headers={"Retry-After": "0.01"})


@pytest.fixture
def connect(server, tmp_path):
    def client(max_cost=1, run=None, weak=None, **settings):
        models = registry(server.url)
        models["models"]["weak"] |= weak or {}
        spending = Spending(max_cost=max_cost, ledger=tmp_path, **settings)
        return Client(Registry.model_validate(models), spending, "s", run)

    return client


def ask(client, name="a", messages=HELLO):
    with client.purchase("test", {"name": name}) as purchase:
        return purchase.ask(client.registry.offer("weak"), messages)


def in_turn(server, *answers):
    queue = [*answers]
    server.respond = lambda request: queue.pop(0) if queue else Answer("OK")


def test_a_reply_is_bought_once(connect, server):
    with connect() as client:
        first = ask(client)
    with connect(max_cost=0) as client:
        again = ask(client)
    assert (again.text, again.cost, again.replayed) == (first.text, server.bill, True)
    assert len(server.requests) == 1


def test_the_same_question_twice_gives_two_samples_and_replays_both(connect, server):
    in_turn(server, Answer("one"), Answer("two"))
    for _ in range(2):
        with connect() as client, client.purchase("test", {}) as purchase:
            offer = client.registry.offer("weak")
            assert [purchase.ask(offer, HELLO).text for _ in range(2)] == ["one", "two"]
    assert len(server.requests) == 2


def test_a_cap_of_zero_sends_nothing(connect, server):
    with connect(max_cost=0) as client, pytest.raises(BudgetStop):
        ask(client)
    assert not server.requests


@pytest.mark.parametrize("real_price", [1, 30])
def test_racing_workers_with_the_longest_replies_stay_under_the_cap(connect, server, real_price):
    """At 30, the provider bills thirty times the registry's price, which the preflight reveals."""
    server.prices = {"weak": Price(input=real_price, output=2 * real_price)}
    cap = 0.02 * real_price
    with connect(cap) as client:
        preflight.check(client, [client.registry.offer("weak")])

    def slow_and_long(request):
        time.sleep(0.01)
        return Answer("OK", reasoning_tokens=10**6)

    def spend(worker):
        with connect(cap) as client, suppress(BudgetStop):
            for call in range(100):
                ask(client, [worker, call])

    server.respond = slow_and_long
    with ThreadPoolExecutor(8) as pool:
        [*pool.map(spend, range(8))]
    assert 0.9 * cap < server.bill <= cap
    with connect() as client:
        assert client.budget.journal.spent == pytest.approx(server.bill)


def test_a_bill_past_the_worst_case_halts_the_run(connect, server):
    with connect(weak={"price": {"input": 0, "output": 0}}) as client:
        for name in "ab":
            with pytest.raises(Halt, match="past its worst case"):
                ask(client, name)
        assert client.budget.journal.spent == server.bill > 0
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "mangle",
    [
        lambda reply: reply | {"choices": []},
        lambda reply: reply | {"choices": [{"message": None}]},
        lambda reply: json.dumps(reply)[:-1],
    ],
)
def test_an_unusable_reply_is_on_the_bill_and_in_the_ledger(connect, server, mangle):
    in_turn(server, Answer(mangle=mangle, headers={"Retry-After": "0.01"}))
    with connect() as client:
        assert ask(client).cost == pytest.approx(server.bill)
        assert client.budget.journal.spent == pytest.approx(server.bill)


@pytest.mark.parametrize(
    "mangle", [lambda r: None, lambda r: "", lambda r: "<html>", lambda r: r | {"usage": None}]
)
def test_a_reply_with_no_cost_counts_at_its_worst_case(connect, server, mangle):
    in_turn(server, Answer(mangle=mangle))
    with connect(retries=0) as client:
        with pytest.raises(ProviderFault):
            ask(client)
        assert client.budget.journal.unknown == [client.budget.journal.spent]
        assert client.budget.journal.spent > server.bill > 0


def test_a_reply_that_never_comes_counts_at_its_worst_case(connect, server):
    server.respond = lambda request: time.sleep(0.5) or Answer()
    with connect(retries=0, request_timeout=0.05) as client:
        with pytest.raises(ProviderFault, match="no reply came"):
            ask(client)
        assert len(client.budget.journal.unknown) == 1


def test_a_reply_taped_just_before_a_crash_is_charged_its_real_cost(connect, server):
    with connect() as client:
        ask(client)
    journal = client.ledger.journal("s")
    journal.write_text(journal.read_text()[:-40])
    assert Journal(journal).spent > server.bill
    with connect() as client:
        assert client.budget.journal.spent == server.bill
        assert ask(client).replayed


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_busy_provider_is_waited_for_and_costs_nothing(connect, server, status):
    in_turn(server, Answer(status=status, headers={"Retry-After": "0.3"}), BUSY)
    with connect() as client:
        start = time.monotonic()
        assert ask(client).cost == server.bill == client.budget.journal.spent
    assert time.monotonic() - start >= 0.3
    assert len(server.requests) == 3


def test_a_wait_of_hours_is_left_to_the_next_run(connect, server):
    tomorrow = formatdate(time.time() + 86400, usegmt=True)
    in_turn(server, Answer(status=429, headers={"Retry-After": tomorrow}))
    with connect() as client, pytest.raises(ProviderFault, match="429"):
        ask(client)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "refusal", [Answer(status=401), Answer(status=402), Answer("insufficient_quota", status=429)]
)
def test_a_refusal_stops_every_worker_of_the_run_but_not_the_next_run(connect, server, refusal):
    in_turn(server, refusal)
    for worker in "ab":
        with connect(run="first") as client, pytest.raises(Halt):
            ask(client, worker)
    assert len(server.requests) == 1
    with connect(run="second") as client:
        assert ask(client).text == "OK"


def test_a_key_that_the_provider_echoes_is_struck_out(connect, server, tmp_path):
    server.key = "another"
    with connect() as client, pytest.raises(Halt, match=r"\[key\]") as halt:
        ask(client)
    assert KEY not in str(halt.value) + "".join(f.read_text() for f in files_under(tmp_path))


def test_a_task_is_begun_only_if_its_measured_cost_fits(connect):
    with connect(max_cost=1, run="r") as client:
        with client.budget.hold("guessed", lambda journal: Forecast(2, measured=False)):
            assert "guessed" in client.budget.journal.holds
        for cost in (2, 0.1):  # The cheap task mustn't jump the queue.
            likely = Forecast(cost, measured=True)
            with pytest.raises(BudgetStop), client.budget.hold("t", lambda _, f=likely: f):
                pass


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 900}},
        {"prompt_tokens": 1000, "prompt_cache_hit_tokens": 900, "cache_read_input_tokens": 900},
        {"prompt_tokens": 100, "cache_read_input_tokens": 900},
    ],
)
def test_cached_tokens_are_charged_once(usage):
    body = json.dumps({"usage": usage | {"completion_tokens": 10}})
    charge = charge_for(200, body, PRICES["weak"], 1)
    assert charge.cost == pytest.approx((100 * 1 + 900 * 0.1 + 10 * 2) / 1e6)
    assert (charge.basis, charge.billed) == ("estimated", None)


@pytest.mark.parametrize(
    ("usage", "millionths"),
    [
        ({"cost": 0}, 120),
        ({"cost": 0.001}, 1000),
        ({"total_tokens": 150}, 200),
        ({"prompt_tokens_details": {"cache_write_tokens": 50}}, 220),
        (
            {"cost": 0.0001, "is_byok": True, "cost_details": {"upstream_inference_cost": 1e-3}},
            1100,
        ),
    ],
)
def test_providers_ways_of_billing(usage, millionths):
    body = json.dumps({"usage": {"prompt_tokens": 100, "completion_tokens": 10} | usage})
    price = Price(input=1, output=2, cache_write=3)
    assert charge_for(200, body, price, 1).cost == pytest.approx(millionths / 1e6)


FIELDS = "prompt_tokens completion_tokens total_tokens cost prompt_tokens_details cached_tokens"
ODD = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3)


@given(st.recursive(ODD, lambda odd: st.dictionaries(st.sampled_from(FIELDS.split()), odd)))
def test_no_reply_from_a_priced_model_is_free(usage):
    assert 0 < charge_for(200, json.dumps({"usage": usage}), PRICES["weak"], 1).cost < 1e300


def test_addresses_are_classified_from_their_text():
    local = ["127.0.0.1:8080", "[::1]", "10.1.2.3", "100.64.0.1", "gpu7", "llm.lan", "a.internal."]
    assert all(is_local(f"http://{host}/v1") for host in local)
    assert not any(is_local(f"https://{host}/v1") for host in ["api.example.com", "8.8.8.8"])


def counting(tokens, written=9):
    return Answer(
        mangle=lambda r: r | {"usage": {"prompt_tokens": tokens, "completion_tokens": written}}
    )


@pytest.mark.parametrize(
    ("tokens", "sign"), [(995, "in a context of 1,000"), (50, "words"), (300, "conversation grew")]
)
def test_a_local_server_that_drops_tokens_halts_the_run(connect, server, tokens, sign):
    opening = [{"role": "user", "content": "word " * 200}]
    in_turn(server, counting(300, 8), counting(tokens), counting(320))

    def converse():
        with connect(weak={"context": 1000}) as client, client.purchase("test", {}) as purchase:
            first = purchase.ask(client.registry.offer("weak"), opening)
            return purchase.ask(client.registry.offer("weak"), [*opening, first.message, *HELLO])

    with pytest.raises(Halt, match=sign):
        converse()
    assert not converse().replayed
    assert len(server.requests) == 3


def test_a_context_that_is_too_small_is_refused_before_any_call(connect, server):
    with connect(weak={"context": 1000}) as client, pytest.raises(Halt, match="can't hold"):
        preflight.check(client, [client.registry.offer("weak")], prompt_budget=900)
    assert not server.requests


def test_a_stub_with_the_same_counts_on_every_reply_is_believed(connect, server):
    server.respond, messages = lambda request: counting(100), []
    with connect() as client, client.purchase("test", {}) as purchase:
        for _ in range(3):
            messages += [{"role": "user", "content": "word " * 100}]
            messages += [purchase.ask(client.registry.offer("weak"), messages).message]
    assert len(server.requests) == 3


def test_a_refusal_inside_a_200_costs_nothing_and_keeps_its_meaning(connect, server):
    def refusing(code):
        error = {"error": {"code": code, "message": "No"}}
        return Answer(headers={"Retry-After": "0.01"}, mangle=lambda reply: error)

    in_turn(server, refusing(429), refusing(402))
    with connect() as client, pytest.raises(Halt, match="no balance"):
        ask(client)
    assert client.budget.journal.spent == 0 and len(server.requests) == 2


def test_a_reply_of_no_tokens_is_tried_again(connect, server):
    in_turn(server, replace(counting(5, 0), headers={"Retry-After": "0.01"}))
    with connect() as client:
        assert ask(client).text == "OK"


@pytest.mark.parametrize(
    "said",
    [
        "The input token count (9) exceeds the maximum number of tokens allowed (8)",
        "This model's maximum prompt length is 8",
        "Input is too long for requested model",
    ],
)
def test_each_wording_of_a_full_context_is_known(connect, server, said):
    in_turn(server, Answer(said, status=400))
    with connect() as client, pytest.raises(ContextFull):
        ask(client)


def test_no_trial_call_is_paid_for_unless_each_would_fit(connect, server):
    with connect(max_cost=0.005) as client, pytest.raises(BudgetStop):
        preflight.check(client, [*map(client.registry.offer, PRICES)])
    assert not server.requests and client.budget.journal.cap_needed > 0.005
