"""The policy that is backtested is the one that is saved and run."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from matrices import cells_of, evidence_of, scored, signals_of, simulated_world
from routeaudit.policy import Attempt, load_policy
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.strategies import STRATEGIES, TUNED, fit
from routeaudit.routing.study import study_routing

# A deployment: it sees only the file, the task, and what each attempt that it buys gives back.
DEPLOYMENT = """
import json, sys
from routeaudit.policy import Attempt, load_policy

tasks, played = json.load(sys.stdin), {}
for path in sys.argv[1:]:
    policy, played[path] = load_policy(path), []
    for task in tasks:
        def attempt(step):
            cell, cap = task["cells"][f"{step.model}/{step.arm}"], step.max_cost or float("inf")
            done = cell["cost"] <= cap
            grades.append(cell["passed"] and done)
            return Attempt(answer=f"Let me see. So the answer is ({cell['answer']}).",
                           cost=min(cell["cost"], cap), verified=cell["verified"] and done,
                           output_tokens=cell["output_tokens"], confidence=cell["confidence"])
        grades, known = [], {key: task[key] for key in ("text", "segment", "difficulty")}
        result = policy.run(task["task"], attempt, **known)
        bought = [[step.model, step.arm] for step in result.steps]
        played[path].append([bought, grades[result.kept], result.cost])
json.dump(played, sys.stdout)
"""


@pytest.fixture(scope="module")
def halves():
    """With a check that errs on record, and a second arm of one model."""
    passed, cost, tasks = simulated_world(400)
    ids, rng = tasks["task"].to_list(), np.random.default_rng(0)
    verified = np.where(rng.random(passed.shape) < 0.1, 1 - passed, passed)
    cells = cells_of(passed, cost, tasks=ids, verified=verified, calls=1e12, **signals_of(passed))
    high = cells_of(
        passed[:, 2:3], 2 * cost[:, :1], tasks=ids, verified=verified[:, 2:3], calls=1e12
    )
    cells = pl.concat([cells, high.with_columns(arm=pl.lit("high"))])
    first = pl.col("task").is_in(ids[::2])
    return cells.filter(first), cells.filter(~first), tasks


def test_every_saved_policy_makes_the_backtests_decisions_in_a_new_process(halves, tmp_path):
    old, new, tasks = halves
    fitted = study_routing(
        evidence_of(old, tasks, spend_caps=True, target_pass_rate=0.78, signals=["confidence"])
    ).policies
    assert {*fitted} == {*STRATEGIES, *(f"single:m{m}" for m in range(5))} - {"oracle"}
    assert len(fitted["learned_ladder"].ladders) == 2
    paths = [tmp_path / f"{number}.yaml" for number in range(len(fitted))]
    for policy, path in zip(fitted.values(), paths, strict=True):
        policy.save(path)

    evidence = evidence_of(
        new, tasks, policies=paths, strategies=["random"], signals=["confidence"]
    )
    backtests, matrix = Backtests.of(evidence), evidence.pool.matrix
    records = evidence.features.table.to_dicts()
    for record in records:
        record["cells"] = {
            f"{cell['model']}/{None if cell['arm'] == 'default' else cell['arm']}": cell
            for cell in new.filter(task=record["task"]).to_dicts()
        }
    command = [sys.executable, "-c", DEPLOYMENT, *paths]
    played = json.loads(subprocess.check_output(command, input=json.dumps(records).encode()))

    for policy, path in zip(fitted.values(), paths, strict=True):
        backtest = backtests.get(f"policy:{path.stem}")
        play, rungs = backtest.play, backtest.ladders.rungs
        bills, kept = (
            play.bills(matrix.cost),
            play.ladders.at_rungs(matrix.passed) * play.finished,
        )
        assert backtest.policy == policy
        for row, (bought, answer, cost) in enumerate(played[str(path)]):
            at = policy.branch(evidence.features.ids[row]), row
            steps = [matrix.step(column) for column in rungs[at][play.tried[at] > 0]]
            assert bought == [[step.model, step.arm] for step in steps]
            assert [answer] == [*kept[at][play.kept[at] > 0]]
            assert cost == pytest.approx(bills[at][play.tried[at] > 0].sum())


def test_a_folds_policy_is_the_one_that_a_study_of_the_other_folds_saves(halves):
    cells, _, tasks = halves
    # The tuned strategies have folds of their own.
    settings = {"control_model": "m4", "strategies": [n for n in STRATEGIES if n not in TUNED]}
    evidence = evidence_of(cells, tasks, **settings)
    backtests, fold = Backtests.of(evidence), evidence.folds[0]
    held = evidence.features.table[fold.rows]
    others = cells.filter(~pl.col("task").is_in(held["task"].to_list()))
    for name, policy in study_routing(evidence_of(others, tasks, **settings)).policies.items():
        for row, task in zip(fold.rows, held.to_dicts(), strict=True):
            known = {key: task[key] for key in ("text", "difficulty")}
            steps = policy.run(task["task"], lambda step: Attempt(verified=False), **known).steps
            rungs = backtests.played[name].ladders.rungs[policy.branch(task["task"]), row]
            assert [evidence.pool.matrix.column(step) for step in steps] == [*rungs[rungs >= 0]]


def test_a_policy_is_untested_on_tasks_that_it_has_seen_or_without_what_it_needs(halves, tmp_path):
    old, new, tasks = halves
    path = tmp_path / "mine.yaml"
    only = {"strategies": ["knn_semantic"]}
    study_routing(evidence_of(old, tasks, **only)).policies["knn_semantic"].save(path)
    assert not any(word in path.read_text() for word in ("docstring", "deadlock", "cedar"))
    for cells, described, words in [
        (old, tasks, "was learned on 200 of these 200 tasks"),
        (new, None, "needs a `tasks:` table with each task's text"),
        (new.filter(pl.col("model") != "m1"), tasks, "needs outcomes of m1"),
    ]:
        first = scored(cells, tasks=described, policies=[path], **only)["statements"][0]
        assert first["status"] == "UNTESTED" and words in first["sentence"]


def test_the_largest_router_fits_in_its_file(tmp_path):
    rng = np.random.default_rng(0)
    cells = cells_of(rng.random((9000, 2)) < [0.5, 0.9], [1, 5])
    tasks = cells.select(pl.col("task").unique()).with_columns(text=pl.lit("dense"))
    vectors = rng.standard_normal((9000, 2048), np.float32)
    evidence = evidence_of(cells, tasks, vectors, strategies=["knn_semantic"])
    fit("knn_semantic", evidence).save(path := tmp_path / "large.yaml")
    assert 2**24 < path.stat().st_size < 2**25
    assert load_policy(path).needs == ["text"]
