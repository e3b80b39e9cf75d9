"""The four strategies that need no check, and the signals that they may read."""

import numpy as np
import polars as pl
import pytest

from matrices import cells_of, evidence_of, scored, signals_of
from routeaudit import InputError, audit
from routeaudit.policy import Attempt, load_policy
from routeaudit.routing.backtest import backtest
from routeaudit.routing.strategies import TUNED

TASKS, COSTS = 1200, [1, 1.2, 1.4, 20]


@pytest.fixture(scope="module")
def world():
    """Three cheap models are as good as the dear one on the easy half, and poor on the rest."""
    rng = np.random.default_rng(0)
    hard = np.arange(TASKS) % 2
    passed = rng.random((TASKS, 4)) < np.where(hard[:, None], [0.2, 0.2, 0.2, 0.7], 0.95)
    words = [" ".join(rng.choice([*"abcdefghij"], 5)) for _ in hard]
    tasks = {
        "task": [f"t{row:06d}" for row in range(TASKS)],
        "text": np.char.add(np.take(["add up ", "prove that "], hard), words),
        "segment": np.take(["Sums", "Proofs"], hard),
    }
    return passed * 1.0, pl.DataFrame(tasks)


@pytest.fixture(scope="module")
def metrics(world):
    passed, tasks = world
    return scored(cells_of(passed, COSTS, **signals_of(passed)), tasks=tasks, strategies=[*TUNED])


@pytest.mark.parametrize("name", TUNED)
def test_each_finds_the_planted_saving_at_the_frontiers_quality(metrics, name):
    row = metrics["rows"][name]
    assert row["relative_cost"]["value"] < 0.7
    assert abs(row["difference"]["value"]) < 0.015
    assert metrics["assessments"][name]["status"] == "PASS"
    assert "verifier" not in row["needs"]


def test_the_segments_table_adds_up_to_its_row(metrics):
    segments = {row["segment"]: row for row in metrics["segments"]}
    assert segments["Proofs"]["model"] == "m3" != segments["Sums"]["model"]
    total = sum(row["cost"] for row in segments.values())
    assert total == pytest.approx(metrics["rows"]["by_segment"]["cost"]["value"])


@pytest.mark.parametrize("name", ["text_router", "agreement_cascade", "adaptive"])
def test_each_keeps_to_another_aim(world, name):
    passed, tasks = world
    cells = cells_of(passed, COSTS, **signals_of(passed))
    assert backtest(
        name, evidence_of(cells, tasks, target_pass_rate=0.72)
    ).passed.mean() == pytest.approx(0.72, abs=0.02)
    assert backtest(
        name, evidence_of(cells, tasks, budget_per_task=6)
    ).cost.mean() == pytest.approx(6, rel=0.1)


def test_a_named_signal_is_used_and_a_deployment_passes_it_by_name(world, tmp_path):
    passed, _ = world
    judge = np.random.default_rng(1).normal(3 * passed, 1)
    frame = cells_of(passed, COSTS).select("task", "model", "passed", "cost")
    study = audit(
        frame.with_columns(Score=judge.ravel()), signals=["score"], strategies=["adaptive"]
    )
    assert study.metrics.scored["adaptive"].relative_cost.value < 0.4
    study.policy.save(tmp_path / "policy.yaml")
    policy = load_policy(tmp_path / "policy.yaml")
    tries = [
        len(policy.run("t", lambda _, s=s: Attempt(signals={"score": s})).steps) for s in (4, -1)
    ]
    assert policy.needs == ["score"] and tries[0] == 1 < tries[1]


@pytest.mark.parametrize("copy", [lambda p: p, lambda p: 7 - 3 * p, lambda p: p + np.arange(4) * 5])
def test_a_signal_that_copies_the_grade_is_refused(world, copy):
    with pytest.raises(InputError, match="comes from the grade"):
        evidence_of(cells_of(world[0], COSTS, confidence=copy(world[0])), signals=["confidence"])


def test_a_signal_that_no_column_holds_is_refused(world):
    with pytest.raises(InputError, match="no numbers under 'confidence'"):
        evidence_of(cells_of(world[0], COSTS), signals=["confidence"])


def test_an_answer_column_that_is_the_reference_is_ignored_by_name(world):
    key = np.take([*"ABCD"], np.arange(TASKS) % 4)[:, None]
    metrics = scored(cells_of(world[0], COSTS, answer=key))
    assert not metrics["rows"].keys() & {"adaptive", "agreement_cascade"}
    assert any("it is the reference" in warning for warning in metrics["warnings"])


def test_signals_that_say_nothing_find_no_saving():
    rng = np.random.default_rng(2)
    passed = (rng.random((TASKS, 4)) < [0.4, 0.4, 0.4, 0.85]) * 1.0
    noise = signals_of(rng.random(passed.shape).round(), seed=3)
    metrics = scored(cells_of(passed, COSTS, **noise), signals=["confidence"])
    for name in ("adaptive", "agreement_cascade"):
        assert metrics["rows"][name]["relative_cost"]["value"] > 0.9
