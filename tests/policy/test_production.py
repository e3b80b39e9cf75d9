"""A policy in a service: attempts that break, the holdout, and the log."""

import asyncio
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from routeaudit import InputError
from routeaudit.policy import Attempt, Ladder, Policy, Step
from routeaudit.policy.agreement import AgreementCascade, AgreementLadder

A, B, C, BIG = (Step(model=name) for name in ("a", "b", "c", "big"))
CASCADE = Policy(ladders=[Ladder(steps=[A, B])], frontier="big")
AGREEMENT = Policy(
    router=AgreementCascade(ladders=[AgreementLadder(steps=[A, B, C])]), frontier="big"
)


def rows_of(log):
    return [*map(json.loads, log.read_text().splitlines())]


def breaking(*models):
    def attempt(step):
        if step.model in models:
            raise ConnectionError("secret prompt")
        return Attempt(answer=f"secret {step.model}", cost=1, verified=False)

    return attempt


@pytest.mark.parametrize(
    ("policy", "broken", "tried", "kept"),
    [
        (CASCADE, ["a"], [A, B], "b"),
        (CASCADE, ["b"], [A, B, BIG], "big"),
        (CASCADE, ["b", "big"], [A, B, BIG], "a"),
        (AGREEMENT, ["a"], [A, B, C], "c"),
        (AGREEMENT, ["c"], [A, B, C, BIG], "big"),
    ],
)
def test_an_attempt_that_raises_is_logged_and_passed_over(tmp_path, policy, broken, tried, kept):
    result = policy.run("t", breaking(*broken), text="secret", log=tmp_path / "log")
    assert (result.steps, result.model, result.cost) == (tried, kept, len(tried) - len(broken))
    rows = rows_of(tmp_path / "log")
    assert [row["model"] for row in rows if row["error"] == "ConnectionError"] == broken
    assert [row["model"] for row in rows if row["kept"]] == [kept] and "secret" not in str(rows)


def test_where_every_attempt_raises_so_does_the_run(tmp_path):
    with pytest.raises(ConnectionError):
        CASCADE.run("secret", breaking("a", "b", "big"), text="secret", log=tmp_path / "log")
    assert len(rows := rows_of(tmp_path / "log")) == 3 and "secret" not in str(rows)


def test_a_slow_attempt_is_given_up_and_a_cancelled_one_is_logged(tmp_path):
    def attempt(step):
        time.sleep(5 * (step == A))
        return Attempt()

    async def awaited(step):
        await asyncio.sleep(5 * (step == A))
        return Attempt()

    assert CASCADE.run("t", attempt, timeout=0.2).model == "b"
    assert asyncio.run(CASCADE.arun("t", awaited, timeout=0.2)).model == "b"
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(CASCADE.arun("t", awaited, log=tmp_path / "log"), 0.05))
    assert [row["error"] for row in rows_of(tmp_path / "log")] == ["InterruptedError"]


def test_the_timeout_holds_for_a_check_that_blocks_an_async_run():
    async def attempt(step):
        return Attempt(verified=lambda: time.sleep(0.3) or True)

    assert asyncio.run(CASCADE.arun("t", attempt, timeout=0.05)).model == "b"


def test_a_cost_is_dollars_or_unknown():
    costs = [Attempt(cost=given).cost for given in ("0.25", Decimal("0.25"), float("nan"), "")]
    assert costs == [0.25, 0.25, None, None]
    for given in ({"cost": -1}, {"cost": "$1"}, {"error": "down"}):
        with pytest.raises(InputError):
            Attempt(**given)


def test_an_async_check_is_awaited_and_one_that_raises_accepts_nothing():
    async def accept():
        return True

    assert asyncio.run(CASCADE.arun("t", lambda step: Attempt(verified=accept))).model == "a"
    assert CASCADE.run("t", lambda step: Attempt(verified=lambda: 1 / 0)).model == "b"
    assert CASCADE.run("t", lambda step: Attempt(verified=lambda: None)).model == "b"
    with pytest.raises(InputError, match="arun"):
        CASCADE.run("t", lambda step: accept())


def test_a_log_that_cannot_be_written_loses_no_answer(tmp_path, caplog):
    assert CASCADE.run("t", breaking(), log=tmp_path / "no" / "log").answer == "secret b"
    assert "isn't in the log" in caplog.text


@pytest.mark.parametrize("options", [{"holdout": 0.05}, {"holdout": 5, "log": "log"}])
def test_a_holdout_that_would_prove_nothing_is_refused_before_any_attempt(options):
    with pytest.raises(InputError, match="holdout"):
        CASCADE.run("t", pytest.fail, **options)


def test_the_holdout_takes_its_share_of_whole_groups(tmp_path):
    for n in range(4000):
        CASCADE.run(n, breaking(), group=n // 2, log=tmp_path / "log", holdout=0.2)
    opening = [row for row in rows_of(tmp_path / "log") if not row["attempt"]]
    assert {(r["model"], r["probability"]) for r in opening} == {("big", 0.2), ("a", 0.8)}
    assert sum(row["model"] == "big" for row in opening) == pytest.approx(800, abs=90)
    assert len({(row["group"], row["model"]) for row in opening}) == 2000


def test_threads_and_processes_share_a_log_and_import_nothing_heavy(tmp_path):
    CASCADE.save(tmp_path / "p.yaml")
    script = (
        "import sys\nfrom routeaudit.policy import *\npolicy = load_policy('p.yaml')\n"
        "for n in range(500): policy.run(n, lambda step: Attempt(verified=False), log='log')\n"
        "assert not {'snakemake', 'matplotlib', 'polars', 'scipy'} & sys.modules.keys()"
    )
    others = [subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) for _ in range(2)]
    with ThreadPoolExecutor(8) as threads:
        [*threads.map(lambda n: CASCADE.run(n, breaking(), log=tmp_path / "log"), range(2000))]
    assert [other.wait() for other in others] == [0, 0]
    assert [row["model"] for row in rows_of(tmp_path / "log")] == ["a", "b"] * 3000
