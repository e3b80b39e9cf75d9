"""The four strategies that need no check, and the signals that they may read."""

import numpy as np
import polars as pl
import pytest

from matrices import cells_of, evidence_of, scored, signals_of
from routeaudit import InputError, audit
from routeaudit.policy import Attempt, load_policy
from routeaudit.routing.backtest import backtest
from routeaudit.routing.strategies import TUNED

pytestmark = pytest.mark.xdist_group("without-a-check")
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
    with pytest.raises(InputError, match="as the grade would"):
        evidence_of(cells_of(world[0], COSTS, confidence=copy(world[0])), signals=["confidence"])


def test_a_signal_that_no_column_holds_is_refused(world):
    with pytest.raises(InputError, match="no numbers under 'confidence'"):
        evidence_of(cells_of(world[0], COSTS), signals=["confidence"])


def test_an_answer_column_that_is_the_reference_is_ignored_by_name(world):
    key = np.take([*"ABCD"], np.arange(TASKS) % 4)[:, None]
    metrics = scored(cells_of(world[0], COSTS, answer=key))
    assert not metrics["rows"].keys() & {"adaptive", "agreement_cascade"}
    assert any("as the reference would" in warning for warning in metrics["warnings"])


def test_signals_that_say_nothing_find_no_saving():
    rng = np.random.default_rng(2)
    passed = (rng.random((TASKS, 4)) < [0.4, 0.4, 0.4, 0.85]) * 1.0
    noise = signals_of(rng.random(passed.shape).round(), seed=3)
    metrics = scored(cells_of(passed, COSTS, **noise), signals=["confidence"])
    for name in ("adaptive", "agreement_cascade"):
        assert metrics["rows"][name]["relative_cost"]["value"] > 0.9


def frame_of(passed, **columns):
    frame = cells_of(passed, COSTS).select("task", "model", "passed", "cost")
    return frame.with_columns(**{name: np.ravel(values) for name, values in columns.items()})


NOISE = np.random.default_rng(2).normal(size=(TASKS, 4))
DISGUISES = {
    "blank on fails": lambda passed: np.where(passed, NOISE, np.nan),
    "a few flipped": lambda passed: (passed > 0) ^ (NOISE > 2.4),
    "zero for one model": lambda passed: passed * [1, 1, 1, 0],
    "a signed error": lambda passed: np.where(passed, 0, NOISE),
    "a wide gap": lambda passed: NOISE - 20 * passed,
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_grade_in_disguise_is_refused_as_a_signal(world, disguise):
    frame = frame_of(world[0], s=DISGUISES[disguise](world[0]) * 1.0).fill_nan(None)
    with pytest.raises(InputError, match="as the grade would"):
        audit(frame, signals=["s"], strategies=["adaptive"])


@pytest.mark.parametrize("leak", ["labels", "one wrong answer", "one model's reference"])
def test_answers_that_come_from_the_grade_are_ignored(world, leak):
    passed, right = world[0] > 0, (np.arange(TASKS)[:, None] % 50).astype(str)
    answers = {
        "labels": np.where(passed, "correct", "incorrect"),
        "one wrong answer": np.where(passed, right, "wrong"),
        "one model's reference": np.where(
            passed | [True, False, False, False], right, NOISE.astype(str)
        ),
    }
    study = audit(frame_of(world[0], answer=answers[leak]), strategies=["agreement_cascade"])
    assert study.verdict.status != "PASS" and "answer column is ignored" in repr(study)


def test_the_saved_policy_saves_what_its_verdict_says():
    """One segment's gap is on the edge of what is allowed, so the folds choose differently."""
    easy, seen = np.arange(600) % 2 == 0, set()
    tasks = pl.DataFrame({"task": [f"t{n:06d}" for n in range(600)], "segment": easy.astype(str)})
    for seed in range(12):
        rng = np.random.default_rng(seed)
        passed = rng.random((600, 2)) < np.where(easy[:, None], [0.925, 0.95], [0.2, 0.7])
        frame = cells_of(passed, [1, 20]).select("task", "model", "passed", "cost")
        study = audit(frame, tasks, strategies=["by_segment"], control_model="m1")
        seen.add(study.verdict.status)
        if study.verdict.status == "PASS":
            assert len(study.policy.rule.steps) == 2
        elif study.verdict.status == "FAIL":
            assert "every cheaper" not in study.verdict.sentence or passed[:, 0][easy].mean() < 0.92
    assert "PASS" in seen and len(seen) > 1


def test_a_check_that_was_measured_on_the_frontier_alone_earns_no_pass(world):
    passed = world[0]
    frame = frame_of(passed, verified=np.where([False, False, False, True], passed, np.nan))
    verdict = audit(frame.fill_nan(None), strategies=["price_cascade"]).verdict
    assert verdict.status != "PASS" and "too few attempts measure" in verdict.sentence


def test_a_checks_score_costs_what_the_check_does(world):
    frame = frame_of(world[0], s=NOISE + 3 * world[0], check_cost=np.full((TASKS, 4), 0.5))
    free, paid = (
        audit(table, signals=["s"], strategies=["adaptive"]).strategies.set_index("strategy")
        for table in (frame.drop("check_cost"), frame)
    )
    assert paid.cost["adaptive"] > free.cost["adaptive"] + 0.5 * TASKS
