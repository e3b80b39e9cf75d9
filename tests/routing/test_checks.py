"""The user's check: its measured errors, its cost, and retries under it."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from matrices import cells_of, evidence_of, scored
from planted import wrong_pass_with_sampled_rates
from routeaudit.policy import Policy, Step
from routeaudit.routing.backtest import backtest


def independent(rates, tasks, seed=0):
    return (np.random.default_rng(seed).random((tasks, len(rates))) < rates) * 1.0


def with_replicates(runs, cost, **extra):
    """From arrays as (replicate, task, model)."""
    return pl.concat(
        cells_of(passed, cost, replicate=run, **{name: grid[run] for name, grid in extra.items()})
        for run, passed in enumerate(runs)
    )


def test_the_checks_errors_are_counted_by_model_with_wilsons_interval():
    passed = np.repeat([[0.0, 1], [1, 1]], [40, 60], axis=0)
    verified = np.c_[[1] * 10 + [0] * 33 + [1] * 57, [np.nan] * 100]
    check = scored(cells_of(passed, [1, 9], verified=verified))["check"]
    assert [*check["by_model"]] == ["m0"]
    for kind, counts in {"false_accept": (10, 40), "false_reject": (3, 60)}.items():
        expected = [counts[0] / counts[1], *binomtest(*counts).proportion_ci(method="wilson")]
        assert [check[kind][part] for part in ("value", "low", "high")] == pytest.approx(expected)


def test_counted_rates_widen_the_interval_and_bare_ones_are_called_assumed():
    cells = cells_of(independent([0.7, 0.8], 2000), [1, 20])
    bare, counted = (scored(cells, verifier={"false_accept": r}) for r in (0.4, "4/10"))
    rates = [metrics["rows"]["price_cascade"]["pass_rate"] for metrics in (bare, counted)]
    assert rates[0]["value"] == pytest.approx(rates[1]["value"])
    assert rates[1]["high"] - rates[1]["low"] > 3 * (rates[0]["high"] - rates[0]["low"])
    assert "assumed" in bare["headline"] and "public checks accept 81%" in bare["headline"]
    assert "assumed" not in counted["headline"]


def test_rates_from_a_hundred_attempts_seldom_give_a_wrong_pass():
    assert wrong_pass_with_sampled_rates(2000, trials=100) <= 0.08


@pytest.mark.parametrize("given", [{"check_cost": 3}, {"verifier": {"false_accept": 0, "cost": 3}}])
def test_each_check_is_paid_for_but_the_last_rungs(given):
    columns = {"verified": [[1, 1], [0, 1]]} | {k: v for k, v in given.items() if k != "verifier"}
    cells = cells_of([[1, 1], [0, 1]], [1, 10], **columns)
    rows = scored(cells, verifier=given.get("verifier"))["rows"]
    assert rows["price_cascade"]["cost"]["value"] == (1 + 3) + (1 + 3 + 10)
    assert rows["always_cheap"]["cost"]["value"] == 2


def test_a_cost_alone_describes_no_check():
    metrics = scored(cells_of(independent([0.6, 0.8], 300), [1, 20]), verifier={"cost": 0.1})
    assert (metrics["verifier"], metrics["verdict"]["status"]) == ("unknown", "FAIL")


@pytest.mark.parametrize(("check", "status"), [("submitted", "PASS"), ("no_regression", "FAIL")])
def test_the_graders_own_tests_earn_only_the_conditional_verdict(check, status):
    passed = independent([0.6, 0.8], 400)
    metrics = scored(cells_of(passed, [1, 20], **{check: passed}), check=check)
    assert (metrics["verdict"]["status"], metrics["if_verified"]["status"]) == (status, "PASS")


def test_retries_equal_a_walk_through_every_order_of_the_replicates(tmp_path):
    rng = np.random.default_rng(0)
    runs, accepted = (rng.random((2, 3, 30, 2)) < 0.5) * 1.0
    runs[2, :8, 0] = np.nan
    Policy.ladder(Step(model=m) for m in ("m0", "m1", "m0", "m1")).save(path := tmp_path / "p.yaml")
    evidence = evidence_of(with_replicates(runs, [1, 5], verified=accepted), policies=[path])

    def walk(task, first, second):
        spent = 0
        for run, model in [(first[0], 0), (second[0], 1), (first[1], 0), (second[1], 1)]:
            spent += [1, 5][model]
            if accepted[run, task, model]:
                break
        return runs[run, task, model], spent

    def orders(task, model):
        return permutations(np.flatnonzero(~np.isnan(runs[:, task, model])))

    expected = [
        np.mean([walk(task, a, b) for a in orders(task, 0) for b in orders(task, 1)], axis=0)
        for task in range(30)
    ]
    row = backtest("policy:p", evidence)
    assert np.c_[row.passed, row.cost] == pytest.approx(np.array(expected))
    assert backtest("single:m0", evidence).passed == pytest.approx(np.nanmean(runs[..., 0], axis=0))


def test_the_search_repeats_a_model_where_that_is_cheapest():
    runs = [independent([0.55, 0.75], 400, seed) for seed in range(3)]
    metrics = scored(with_replicates(runs, [1, 50]), verifier={})
    assert metrics["verdict"]["strategy"] == "learned_ladder"
    assert metrics["rows"]["learned_ladder"]["relative_cost"]["value"] < 0.04


def test_reruns_of_failures_alone_do_not_change_a_models_pass_rate():
    first, again = (independent([0.5, 0.8], 300, seed) for seed in range(2))
    metrics = scored(with_replicates([first, np.where(first == 0, again, np.nan)], [1, 9]))
    assert metrics["rows"]["single:m0"]["pass_rate"]["value"] == pytest.approx(first[:, 0].mean())
    assert any("count only as retries" in warning for warning in metrics["warnings"])
