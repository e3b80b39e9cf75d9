"""The audit of the log that a saved policy writes, against a planted truth."""

import json

import numpy as np
import pytest

from routeaudit import InputError
from routeaudit.config.deployment import Judging
from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.deployment.study import audit_deployment
from routeaudit.files import read_json
from routeaudit.policy import Attempt, Ladder, Policy, Step, record_grade
from routeaudit.policy.segments import SegmentRouter
from routeaudit.readers.attempts import read_attempts
from routeaudit.results.backtested import Backtested

RATES = {"easy": {"small": 0.9, "big": 0.9}, "hard": {"big": 0.6}}
BETTER = RATES | {"easy": {"small": 0.95, "big": 0.85}}
COSTS = {"small": 1, "big": 10}
POLICY = Policy(
    strategy="by_segment",
    router=SegmentRouter(segments={"easy": Step(model="small")}, fallback=Step(model="big")),
    frontier="big",
    backtest=Backtested(tasks=900, pass_rate=[0.75, 0.72, 0.78], cost_per_task=[5.5, 5.2, 5.8]),
)
CHEAP = Policy(ladders=[Ladder(steps=[Step(model="small")])], frontier="big")


def serve(log, tasks, holdout, rates=RATES, seed=0):
    rng = np.random.default_rng(seed)
    for task in (f"{seed}-{n}" for n in range(tasks)):
        segment = rng.choice([*rates])
        result = POLICY.run(
            task,
            lambda step: Attempt(cost=COSTS[step.model] * rng.uniform(0.5, 1.5)),
            segment=segment,
            log=log,
            holdout=holdout,
        )
        record_grade(log, task, rng.random() < rates[segment][result.model])


def audited(log, *outcomes):
    sources = [Source(path=path) for path in outcomes]
    read = read_attempts([Source(path=log)], sources, None, Registry())
    return audit_deployment(*read, Judging(resamples=500), 0)


def test_the_bare_log_gives_a_verdict_and_is_set_beside_its_backtest(routeaudit, tmp_path):
    serve(tmp_path / "live.jsonl", 3000, 0.2)
    said = routeaudit(tmp_path, "run", "live.jsonl", "deployment", "--json", "--gate").stdout
    assert json.loads(said).items() >= {"status": "PASS", "strategy": "by_segment"}.items()
    metrics, backtest = (
        read_json(tmp_path / f"results/live/deployment/{name}.json")
        for name in ("metrics", "backtest")
    )
    truths = {"live": (0.75, 5.5), "single:big": (0.75, 10)}
    for row in metrics["policies"]:
        for measure, truth in zip(
            ("pass_rate", "cost_per_task"), truths.pop(row["policy"]), strict=True
        ):
            assert row[measure]["low"] < truth < row[measure]["high"]
    gap = backtest["gaps"]["cost_per_task"]["gap"]
    assert (
        not truths
        and gap["low"] < 0 < gap["high"] < 0.6 < metrics["live"]["cost_per_task"]["value"] - 5.2
    )


def test_an_open_verdict_says_how_many_more_tasks_and_those_settle_it(tmp_path):
    serve(log := tmp_path / "log", 30, 0.3, BETTER)
    assert 10 < audited(log).verdict.more_tasks < 200
    serve(log, 120, 0.3, BETTER, seed=1)
    verdict = audited(log).verdict
    assert (
        verdict.status == "UNDECIDED" and f"{verdict.more_tasks:,} more tasks" in verdict.sentence
    )
    assert verdict.more_tasks < 2000
    serve(log, 2 * verdict.more_tasks, 0.3, BETTER, seed=2)
    assert audited(log).verdict.status == "PASS"


def test_a_worse_policy_fails_and_one_with_no_holdout_is_told_to_have_one(tmp_path):
    serve(tmp_path / "worse", 800, 0.3, RATES | {"easy": {"small": 0.6, "big": 0.9}})
    assert audited(tmp_path / "worse").verdict.status == "FAIL"
    serve(tmp_path / "none", 200, 0)
    assert "holdout=0.05" in audited(tmp_path / "none").verdict.sentence


def test_a_late_grade_goes_to_the_attempt_that_was_kept(tmp_path):
    log, grades = tmp_path / "log", tmp_path / "grades.csv"
    rows = ["time,task,model,cost,kept", "2026-01-01 10:00,t,a,1,yes", "2026-01-01 10:01,t,b,2,no"]
    log.write_text("\n".join(rows))
    grades.write_text("task,passed\nt,1")
    assert {model.model: model.passed for model in audited(log, grades).models} == {"a": 1, "b": 0}
    assert audited(log, grades).live["pass_rate"].value == 1
    for table, field in [
        ("task,passed\nT-1,1", "`task` is 'T-1'"),
        ("task,model,passed\nt,c,1", "`model`"),
    ]:
        grades.write_text(table)
        with pytest.raises(InputError, match=field):
            audited(log, grades)


def test_torn_lines_reruns_and_an_earlier_policy_are_left_out_by_name(tmp_path):
    Policy.ladder([Step(model="old")]).run(
        "first", lambda step: Attempt(), log=(log := tmp_path / "log")
    )
    log.write_text(log.read_text() + log.read_text()[:50])
    serve(log, 20, 0)
    serve(log, 5, 0)
    result = audited(log)
    assert result.tasks == result.attempts == 20 and result.verified_share == 1
    starts = ["1 broken line", "1 task under another policy", "5 tasks whose id was used again"]
    for start, warning in zip(starts, result.warnings, strict=True):
        assert warning.startswith(f"Left out: {start}")


def test_a_log_that_another_tool_wrote_out_again_keeps_its_grades(tmp_path):
    serve(log := tmp_path / "log.jsonl", 20, 0.3)
    before, rows = audited(log), map(json.loads, log.read_text().splitlines())
    log.write_text("\n".join(json.dumps(r, sort_keys=True, separators=(",", ":")) for r in rows))
    assert audited(log).headline == before.headline and before.verified_share == 1


def test_a_task_that_runs_again_loses_its_old_grade_and_the_old_cost_is_named(tmp_path):
    for cost in ("2.5", 1):
        CHEAP.run(7, lambda step, cost=cost: Attempt(cost=cost), log=(log := tmp_path / "log"))
        if cost != 1:
            record_grade(log, 7.0, True)
            assert audited(log).verified_share == 1
    result = audited(log)
    assert (result.spend, result.verified_share) == (1, 0) and "cost $2.50" in result.warnings[0]


def test_a_prompt_that_serves_as_an_id_is_graded_and_never_logged(tmp_path):
    log, grades = tmp_path / "log", tmp_path / "grades.csv"
    for task, text in [("secret 1", "secret 1"), ("secret 2", "secret 2"), ("ticket 3", "secret")]:
        CHEAP.run(task, lambda step: Attempt(cost=1), text=text, log=log)
    record_grade(log, "secret 1", True)
    record_grade(log, "ticket 3", True)
    grades.write_text("task,passed\nsecret 2,0")
    assert audited(log, grades).live["pass_rate"].value == pytest.approx(2 / 3)
    assert "secret" not in log.read_text()


def test_a_holdout_that_is_turned_on_later_gives_a_verdict_on_the_tasks_since(tmp_path):
    serve(log := tmp_path / "log", 400, 0, BETTER)
    serve(log, 600, 0.3, BETTER, seed=1)
    result = audited(log)
    assert (result.tasks, result.verdict.status) == (1000, "PASS")
    assert result.tasks_with_probability == pytest.approx(600, abs=5)
    assert "ran with no holdout" in result.warnings[0]


def test_a_frontier_that_times_out_now_and_then_still_gives_a_verdict(tmp_path):
    for task in range(400):

        def attempt(step, task=task):
            if step.model == "big" and task % 30 == 0:
                raise TimeoutError
            return Attempt(cost=COSTS[step.model] + task % 3 / 10)

        result = CHEAP.run(task, attempt, log=(log := tmp_path / "log"), holdout=0.5)
        record_grade(log, task, result.model == "small" or task % 4 > 0)
    assert audited(log).verdict.status == "PASS"
