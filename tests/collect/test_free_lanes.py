"""Collecting on free lanes. The server's own record of requests and tokens is the truth."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import yaml

from collect.live_study import PRICES, scripted, toy_of
from routeaudit.collect.coding.buying import client_for
from routeaudit.config.registry import Price
from routeaudit.errors import InputError
from routeaudit.files import read_json
from routeaudit.lanes.concordance import concordance
from routeaudit.ledger import meter
from routeaudit.llm.faults import Halt, LanePaused
from routeaudit.llm.scripted import Answer

pytestmark = pytest.mark.sandboxed

FREE = Price(input=0, output=0)


def limits(**values):
    return {name: {"value": value, "source": "their page"} for name, value in values.items()}


def willing(request):
    """Lane `a` solves every task, and lane `b` none."""
    model = {"a": "strong"}.get(request["model"], request["model"])
    return scripted()(request | {"model": model}) if toy_of(request) else Answer("", "echo OK")


@pytest.fixture
def lanes(study):
    """Writes an overlay of lanes `a` and `b`, on one account, with these changes."""
    study.server.prices, study.server.respond = PRICES | {"a": FREE, "b": FREE}, willing
    study.collect |= {"overlay": str(study.folder / "overlay.yaml"), "lanes": ["a", "b"]}
    study.collect |= {"require_zero_cost": True, "max_cost": None, "prompt_budget": 500}

    def write(account=None, **changes):
        model = {"provider": "tier", "price": {"input": 0, "output": 0}, "max_tokens": 200}
        lane = {"catalogue": "openrouter", "entitlement": "catalogue"}
        overlay = {
            "providers": {"tier": study.registry["providers"]["loopback"]},
            "accounts": {"tier": account or {}},
            "models": dict.fromkeys("ab", model),
            "lanes": {name: lane | {"model": name} | changes.get(name, {}) for name in "ab"},
        }
        (study.folder / "overlay.yaml").write_text(yaml.safe_dump(overlay))

    write()
    return write


def crowd(study, names, calls):
    """Eight workers, each with its own client and study, that share only the ledger's folder."""
    experiment = study.experiment

    def work(worker):
        own = experiment.model_copy(update={"study": f"s{worker}"})
        with client_for(own, "run") as client, suppress(LanePaused, Halt):
            offer = experiment.registry.offer(names[worker % len(names)])
            with client.purchase("test", {"worker": worker}) as purchase:
                for _ in range(calls):
                    purchase.ask(offer, [{"role": "user", "content": "Hello."}])

    with ThreadPoolExecutor(8) as threads:
        [*threads.map(work, range(8))]


def test_no_limit_of_a_minute_is_broken_by_eight_workers(study, lanes, monkeypatch):
    minute, seen = 0.5, []
    for name in ("requests_per_minute", "tokens_per_minute"):
        monkeypatch.setitem(meter.WINDOWS, name, minute)
    lanes(limits(requests_per_minute=5), a={"limits": limits(tokens_per_minute=2600)})

    def counted(request):
        seen.append((time.time(), request["model"]))
        usage = {"prompt_tokens": 800, "completion_tokens": 200}
        return Answer("OK", mangle=lambda reply: reply | {"usage": usage})

    study.server.respond = counted
    crowd(study, "ab", 3)
    windows = [[lane for at, lane in seen if start <= at < start + minute] for start, _ in seen]
    assert len(seen) == 24 and max(map(len, windows)) <= 5
    assert max(window.count("a") for window in windows) * 1000 <= 2600


def test_a_day_is_counted_in_actual_tokens_and_the_other_lane_goes_on(study, lanes):
    lanes(a={"limits": limits(tokens_per_day=2000)})
    usage = {"prompt_tokens": 90, "completion_tokens": 10}
    study.server.respond = lambda request: Answer("OK", mangle=lambda r: r | {"usage": usage})
    crowd(study, "ab", 4)
    sent = [request["model"] for request in study.server.requests]
    # Each call must have room for about 1,290 tokens, and then uses 100.
    assert (sent.count("a"), sent.count("b")) == (8, 16)


def test_a_lane_that_starts_billing_gets_one_reply_and_stays_barred(study, lanes):
    def turning(request):
        time.sleep(0.02)
        if len(study.server.requests) > 5:
            study.server.prices["a"] = PRICES["strong"]
        return willing(request)

    study.server.respond = turning
    crowd(study, "a", 4)
    assert [cost > 0 for _, cost in study.server.charges] == [False] * 5 + [True]
    with pytest.raises(InputError, match=r"lane 'a'.*billed"):
        study.buy()
    assert len(study.server.requests) == 6
    assert "listed at $0, and it billed" in study.tables()[2]


def test_eight_jobs_keep_to_the_account_and_the_verdict_sees_no_lane(routeaudit, study, lanes):
    lanes(limits(requests_per_day=14), b={"limits": limits(requests_per_day=2)})
    study.collect["sample_size"] = 8
    done = routeaudit(study.folder, "run", study.file, "routing", "--live", "--cores", 8)
    sent = [request["model"] for request in study.server.requests]
    assert len(sent) == 14 and sent.count("b") <= 2 and not study.server.bill
    assert "paused, as requests_per_day is 14 (source: their page)" in done.stdout
    metrics = read_json(study.folder / "results/s/routing/metrics.json")
    assert study.progress.runs() and not metrics["strategies"] and "Lane a" in str(metrics)


def test_lanes_extend_a_paid_study_and_enter_it_only_on_request(study, lanes):
    lanes(a={"model": "weak", "list_price": {"input": 1, "output": 1}})
    named = dict(study.collect)
    study.collect |= {"lanes": [], "require_zero_cost": False, "max_cost": 1, "models": ["weak"]}
    study.buy()
    paid, bill = study.tables()[0], study.server.bill
    assert {request["model"] for request in study.server.requests} == {"weak"}

    def limited(request):
        return (
            Answer("Enough for today", status=429) if request["model"] == "b" else willing(request)
        )

    study.collect, study.server.respond = named | {"concordance": True, "retries": 0}, limited
    study.buy()
    outcomes, _, remarks = study.tables()
    assert study.server.bill == bill and outcomes.equals(paid)
    assert "weak and a agree on 0.0% of 1 task" in remarks and "Enough for today" in remarks
    assert "listed at $0, and its provider billed $0" in remarks
    study.collect["exploratory"] = True
    lane = study.tables()[0].filter(model="a").row(0, named=True)
    assert lane["passed"] and lane["cost"] == 0 < lane["estimated_cost"]


@pytest.mark.parametrize(
    ("collect", "lane", "message"),
    [
        ({"models": ["weak"]}, {}, "none of `lanes`"),
        ({"judge": "weak"}, {}, "none of `lanes`"),
        ({"lanes": []}, {}, "only free lanes"),
        ({"lanes": ["weak"]}, {}, "no lane 'weak'"),
        ({}, {"withdrawn": "it isn't free"}, "withdrawn, as it isn't free"),
        ({}, {"limits": limits(tokens_per_minute=600)}, "needs 700 tokens.*their page"),
        ({}, {"model": "a"}, "same model as 'a'"),
        ({}, {"model": "strong"}, "same model as 'strong'"),
    ],
)
def test_refusals_come_before_any_request(study, lanes, collect, lane, message):
    lanes(b=lane)
    study.collect |= collect
    with pytest.raises(InputError, match=message):
        study.buy()
    assert not study.server.requests


@pytest.mark.parametrize(
    ("change", "message"),
    [({"command": None, "text": "OK"}, "called no tool"), ({"status": 403}, "trial call failed")],
)
def test_a_lane_that_fails_its_probe_runs_nothing(study, lanes, change, message):
    study.server.respond = lambda request: replace(willing(request), **change)
    with pytest.raises(Halt, match=message):
        study.buy()
    assert not study.agent_requests


def test_a_planted_difference_between_providers_is_flagged_and_none_is_invented():
    rng = np.random.default_rng(0)

    def compared(*drops):
        ease = rng.beta(0.5, 0.5, 150)
        runs = [rng.random(150) < ease * (1 - drop) for drop in drops]
        passed = {f"p{n}": dict(enumerate(run.tolist())) for n, run in enumerate(runs)}
        return concordance(dict.fromkeys(passed, "one model"), passed)

    planted = [compared(0, 0.4)[0] for _ in range(200)]
    assert np.mean([pair.flagged for pair in planted]) > 0.95
    assert np.mean([p.difference.low <= 0.2 <= p.difference.high for p in planted]) > 0.93
    assert np.mean([any(p.flagged for p in compared(0, 0, 0)) for _ in range(300)]) <= 0.05
