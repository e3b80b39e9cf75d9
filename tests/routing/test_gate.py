"""`--json` and `--gate`, and the decision behind them."""

import json

import numpy as np
import polars as pl
import pytest

from matrices import cells_of
from routeaudit import audit

CHECK = {"verifier": {"false_accept": 0}}


def outcomes(rates, costs=(1, 10), tasks=1600):
    passed = np.random.default_rng(0).random((tasks, 1)) < rates
    return cells_of(passed, list(costs)).select("task", "model", "passed", "cost")


OLD = pl.col("task") < "t000800"


@pytest.fixture
def saved(tmp_path):
    study = audit(outcomes([0.5, 0.8]).filter(OLD), **CHECK)
    for name in ("learned_ladder", "always_cheap"):
        study.policies[name].save(tmp_path / f"{name}.yaml")
    return lambda *names: [tmp_path / f"{name}.yaml" for name in names]


def test_a_policy_is_scored_on_just_the_tasks_that_it_has_not_seen(saved):
    frame, settings = outcomes([0.5, 0.8]), {"policies": saved("learned_ladder")} | CHECK
    mixed, new, old = (
        audit(f, **settings).metrics for f in (frame, frame.filter(~OLD), frame.filter(OLD))
    )
    [policy] = mixed.decision.policies
    assert (
        policy.now == new.decision.policies[0].now and policy.now.tasks == policy.saved.tasks == 800
    )
    assert mixed.decision.status == mixed.statements[0].status == "PASS"
    assert (
        mixed.decision.sentence == mixed.statements[0].sentence and "saved with" in policy.sentence
    )
    assert old.decision.status == "UNTESTED" and "leaves too few" in old.decision.sentence


def test_the_worst_policy_decides_and_a_single_model_has_seen_nothing(routeaudit, saved, tmp_path):
    outcomes([0.5, 0.8]).write_csv(tmp_path / "o.csv")
    routing = {"policies": [*map(str, saved("learned_ladder", "always_cheap"))]} | CHECK
    (tmp_path / "s.yaml").write_text(json.dumps({"outcomes": "o.csv", "routing": routing}))
    said = json.loads(
        routeaudit(tmp_path, "run", "s.yaml", "routing", "--json", "--gate", expect=3).stdout
    )
    assert (said["status"], said["strategy"]) == ("FAIL", "policy:always_cheap")
    assert [(one["status"], one["now"]["tasks"]) for one in said["policies"]] == [
        ("PASS", 800),
        ("FAIL", 1600),
    ]
    assert json.loads(routeaudit(tmp_path, "run", "--json", "s.yaml", "routing").stdout) == said


def test_a_best_model_that_is_also_the_cheapest_passes():
    decision = audit(outcomes([0.8, 0.6])).metrics.decision
    assert (decision.status, decision.strategy) == ("PASS", "always_frontier")
