from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from matrices import cells_of, evidence_of, scored
from routeaudit.routing.check import accepts
from routeaudit.routing.hull import hull, mean_quality
from routeaudit.routing.player import Ladders, play

COSTS, CALLS = [1.0, 2.0, 4.0, 8.0], [1, 4, 2, 5]


@given(
    st.lists(st.booleans(), min_size=4, max_size=4),
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from([np.inf, 3.0])), min_size=1, max_size=6),
    st.floats(0, 1),
    st.floats(0, 1),
)
def test_expectations_equal_a_walk_through_every_draw(passed, steps, false_accept, false_reject):
    steps = [(model, dict(steps)[model]) for model, _ in steps]
    chances = [1 - false_reject if result else false_accept for result in passed]
    expected = np.zeros(3)
    for draw in product([True, False], repeat=4):
        weight = np.prod(
            [chance if yes else 1 - chance for chance, yes in zip(chances, draw, strict=True)]
        )
        bills = []
        for model, cap in steps:
            made = 0
            while made < CALLS[model] and made * COSTS[model] / CALLS[model] < cap:
                made += 1
            bills.append(made * COSTS[model] / CALLS[model])
            finished = made == CALLS[model]
            if finished and draw[model]:
                break
        expected += weight * np.array([finished and passed[model], sum(bills), len(bills)])

    matrix = evidence_of(cells_of([passed], COSTS, calls=CALLS)).pool.matrix
    rungs, caps = np.transpose(steps)[:, None, None]
    ladders = Ladders(rungs.astype(int), np.ones((1, 1)), caps)
    played = play(ladders, accepts(matrix.passed, false_accept, false_reject), matrix)
    assert [
        *played.passed(matrix.passed),
        *played.cost(matrix.cost),
        *played.attempts,
    ] == pytest.approx(expected)


def test_a_missing_cell_matters_only_where_the_ladder_reaches_it():
    matrix = evidence_of(cells_of([[1, np.nan], [0, np.nan], [0, 1]], [1, 2])).pool.matrix
    played = play(Ladders.fixed(3, [0, 1]), matrix.passed, matrix)
    np.testing.assert_equal(played.cost(matrix.cost), [1, np.nan, 3])


def test_the_users_own_check_replaces_the_rates():
    cells = cells_of([[0, 1], [1, 0], [1, 1]], [1, 10], verified=[[1, 1], [0, 0], [1, 1]])
    metrics = scored(cells, control_model="m1", verifier={"false_accept": 0.5})
    row = metrics["rows"]["price_cascade"]
    assert metrics["verifier"] == "measured"
    assert (row["pass_rate"]["value"], row["cost"]["value"]) == pytest.approx((1 / 3, 13))


@pytest.mark.parametrize(("tasks_on_high", "cost"), [(2, 2 * (1 + 1 + 10)), (1, 2 * (1 + 1 + 100))])
def test_a_session_climbs_the_higher_arms_that_every_task_has(tasks_on_high, cost):
    default = cells_of([[0, 1], [0, 1]], [1, 100])
    high = cells_of([[1]] * tasks_on_high, 10).with_columns(arm=pl.lit("high"))
    low = cells_of([[1], [1]], 0.5).with_columns(arm=pl.lit("low"))
    metrics = scored(pl.concat([default, high, low]), control_model="m1")
    assert metrics["rows"]["session_cascade"]["cost"]["value"] == cost
    sizes = {arm["arm"]: arm["difference"]["n"] for arm in metrics["arms"]}
    assert sizes == {"high": tasks_on_high, "low": 2}


def test_cost_models_and_regret_match_a_case_worked_by_hand():
    cells = cells_of([[0, 1]], [1.0, 10.0], input_tokens=3e6, output_tokens=5e5, calls=30)
    prices = {
        "m0": {"price": {"input": 1, "output": 2, "cache_read": 0.2}},
        "m1": {"price": {"input": 5, "output": 25}},
    }
    row = scored(cells, registry={"models": prices}, cache_hit_rate=0.5)["rows"]["session_cascade"]
    cached = 1 + (1 - 0.75 * 0.5 * 0.8) + 10
    expected = {
        "cost": 12,
        "cache_aware_cost": cached,
        "context_cost_30": cached + 0.3 * 2e5 * 5e-6,
        "reward": 1 - 1.2,
        "quality_regret": 0,
        "cost_regret": 0.2,
        "oracle_agreement": 1,
        "gap_recovered": 1,
    }
    assert {name: row[name]["value"] for name in expected} == pytest.approx(expected)
    assert "token counts" in scored(cells)["rows"]["session_cascade"]["cache_aware_cost"]["reason"]


def test_a_stopped_run_fails_and_has_its_bounds():
    reasons = [["step_limit", "solved"], ["solved", "solved"], ["unsolved", "solved"]]
    metrics = scored(cells_of([[0, 1], [1, 1], [0, 1]], [1, 5], stop_reason=reasons))
    readings = "pass_rate pass_rate_if_censored_pass pass_rate_uncensored cost".split()
    found = [metrics["rows"]["always_cheap"][reading]["value"] for reading in readings]
    assert found == pytest.approx([1 / 3, 2 / 3, 1 / 2, 3])


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(0, 20)), min_size=1, max_size=8))
def test_the_hull_is_the_best_mix_that_a_linear_program_finds(points):
    cost, quality = np.transpose(points) * 1.0
    corners = hull(cost, quality)
    best = -linprog(-quality, [cost], [cost.mean()], [np.ones(len(cost))], [1]).fun
    assert np.interp(cost.mean(), cost[corners], quality[corners]) == pytest.approx(best, abs=1e-6)


def test_the_area_under_the_curve_runs_flat_past_the_best_point():
    area = mean_quality(np.array([0.0, 1, 2]), np.array([0.2, 0.6, 0.5]), low=0, high=2)
    assert area == pytest.approx((0.4 + 0.6) / 2)
