"""Against reference values that were computed apart from this project."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from matrices import POOL, audit_mask, cells_of, evidence_of, ladder_mask, leaderboard, scored
from routeaudit import audit
from routeaudit.policy import Policy, Step
from routeaudit.stats.bootstrap import Bootstrap


@pytest.fixture(scope="module")
def pool(public_data):
    return leaderboard(public_data / "routing/swebench-leaderboards.json")


@pytest.fixture(scope="module")
def by_verifier(pool):
    cells = cells_of(*pool[:2], POOL, pool[2])
    return {
        rates: scored(
            cells, verifier=dict(zip(["false_accept", "false_reject"], rates, strict=True))
        )
        for rates in [(0, 0), (0.1, 0), (0.25, 0.05)]
    }


@pytest.mark.parametrize(
    ("strategy", "verifier", "expected"),
    [
        ("oracle", (0, 0), (0.844, 52.95, 1)),
        ("always_cheap", (0, 0), (0.6, 14.04, 1)),
        ("always_frontier", (0, 0), (0.744, 360.62, 1)),
        ("random", (0, 0), (0.6577, 157.56, 1)),
        ("session_cascade", (0, 0), (0.806, 214.13, 2.868)),
        ("price_cascade", (0, 0), (0.806, 182.30, 1.934)),
        ("price_cascade", (0.1, 0), (0.7728, 139.87, 1.772)),
        ("price_cascade", (0.25, 0.05), (0.7261, 93.40, 1.609)),
    ],
)
def test_the_strategy_table(by_verifier, strategy, verifier, expected):
    row = by_verifier[verifier]["rows"][strategy]
    digits = {"pass_rate": 4, "cost": 2, "attempts": 3}
    assert tuple(round(row[name]["value"], places) for name, places in digits.items()) == expected


def test_the_break_even_and_the_violation_rate(by_verifier):
    metrics = by_verifier[0, 0]
    assert round(metrics["rows"]["price_cascade"]["break_even_false_accept"], 3) == 0.197
    assert metrics["imputed"]["violation_rate"]["value"] == 0.344
    assert [model["model"] for model in metrics["models"]] == POOL


@pytest.mark.parametrize(
    ("verifier", "simple", "published"),
    [((0, 0), 40, 132), ((0.1, 0), 71, 119), ((0.25, 0.05), 361, 361)],
)
def test_the_learned_ladder_against_both_baselines(by_verifier, verifier, simple, published):
    learned = by_verifier[verifier]["learned"]
    for name, expected in (("simple", simple), ("published", published)):
        cost, rate = np.transpose(learned["curves"][name])
        assert np.interp(0.744, rate, cost) == pytest.approx(expected, abs=0.6)
    policy = learned["policies"][0]
    assert abs(policy["difference"]["value"]) <= 0.01
    assert policy["cost"]["value"] <= min(
        0.56 * published, 1.1 * policy["baseline_costs"]["simple"]
    )


def test_ladder_collection_gets_no_verdict_and_imputation_flatters_it(pool):
    passed, cost, tasks = pool
    orders = [[*range(7)], *([*np.random.default_rng(s).permutation(6), 6] for s in range(10))]
    results = [
        scored(
            cells_of(
                np.where(ladder_mask(passed, order), passed, np.nan),
                cost,
                POOL,
                tasks,
                probability=1,
            )
        )
        for order in orders
    ]
    assert {result[key]["status"] for result in results for key in ("verdict", "if_verified")} == {
        "UNTESTED"
    }
    claimed = results[0]["imputed"]["strategies"][0]
    assert (claimed["pass_rate"]["value"], round(claimed["cost"]["value"])) == (0.844, 457)


def test_a_random_audit_recovers_the_frontier_more_tightly_than_it_does_alone(pool):
    passed, cost, tasks = pool
    bootstrap, covered, widths = Bootstrap(500, 500, 0), [], []
    for seed in range(100):
        mask, probability, audited = audit_mask(passed, 0.2, np.random.default_rng(seed))
        cells = cells_of(np.where(mask, passed, np.nan), cost, POOL, tasks, probability=probability)
        matrix = evidence_of(cells).pool.matrix
        rate, mean = bootstrap.rate(matrix.passed[:, 6]), bootstrap.mean(matrix.cost[:, 6])
        covered.append(
            [e.low <= true <= e.high for e, true in ((rate, 0.744), (mean, 360.62 / 500))]
        )
        alone = (
            proportion_confint(passed[audited, 6].sum(), audited.sum(), method="wilson"),
            stats.ttest_1samp(cost[audited, 6], 0).confidence_interval(),
        )
        widths.append(
            [(e.high - e.low) / np.ptp(a) for e, a in zip((rate, mean), alone, strict=True)]
        )
    assert (np.mean(covered, axis=0) >= 0.93).all()
    assert (np.mean(widths, axis=0) < 1).all()
    metrics = scored(cells, control_model=POOL[6])
    assert (metrics["tasks"], metrics["if_verified"]["status"]) == (500, "PASS")


def run_file(routeaudit, folder, path):
    routeaudit(folder, "run", path, "routing")
    results = folder / "results" / path.stem
    return json.loads((results / "routing/metrics.json").read_text()), pl.read_csv(
        results / "outcomes.csv"
    )


def test_the_whole_leaderboard_names_the_run_that_contradicts_itself(
    routeaudit, public_data, tmp_path
):
    metrics, _ = run_file(routeaudit, tmp_path, public_data / "routing/swebench-leaderboards.json")
    assert (len(metrics["models"]), metrics["frontier"]) == (24, POOL[6])
    assert "claude-3-7-sonnet-20250219 is left out" in " ".join(metrics["warnings"])


def test_a_sparse_matrix_with_arms(routeaudit, public_data, tmp_path):
    metrics, outcomes = run_file(routeaudit, tmp_path, public_data / "routing/shunt-results.csv")
    assert (len(outcomes), round(outcomes["cost"].sum(), 2)) == (397, 62.49)
    found = {
        m["model"]: (m["arm"], m["passes"], m["measured"], round(m["spend"], 4))
        for m in metrics["models"]
    }
    assert found["deepseek-v4-flash"] == ("high", 35, 49, 0.4328)
    assert found["kimi-k3"] == ("max", 41, 44, 23.3171)
    assert "only 44 of 49" in metrics["headline"]


def test_a_matrix_with_zero_costs(routeaudit, public_data, tmp_path):
    metrics, _ = run_file(routeaudit, tmp_path, public_data / "routing/coderouterbench-176.csv")
    opus = next(model for model in metrics["models"] if model["model"] == "claude-opus-4-6")
    assert (opus["passes"], round(opus["spend"], 2)) == (112, 194.91)
    assert min(model["measured"] for model in metrics["models"]) == 176 - 87
    assert "never ran" in " ".join(metrics["warnings"])


@pytest.mark.parametrize(
    ("file", "model", "false_accepts", "false_rejects"),
    [
        ("swebench-regression-tests", "gemini-3-pro", (105, 129), (0, 371)),
        ("livecodebench-visible-tests", "o1-mini", (86, 278), (0, 602)),
        ("livecodebench-visible-tests", "o1-preview", (199, 391), (0, 489)),
        ("terminal-bench-retries", "deepseek-v4-flash", (52, 95), (12, 350)),
    ],
)
def test_the_public_checks_errors(public_data, file, model, false_accepts, false_rejects):
    study = audit(public_data / f"checks/{file}.csv", strategies=["random"], resamples=100)
    rates = vars(study.metrics.check.by_model[model]).values()
    assert [(round(r.value * r.n), r.n) for r in rates] == [false_accepts, false_rejects]


@pytest.mark.parametrize(
    ("file", "ladder", "expected"),
    [
        ("swebench-regression-tests", ["gemini-3-pro", "claude-opus-4.5"], (0.752, 254.463)),
        ("terminal-bench-retries", ["deepseek-v4-flash"], (0.7865, 2.298)),
        ("terminal-bench-retries", ["deepseek-v4-flash"] * 3, (0.8159, 3.129)),
    ],
)
def test_ladders_under_the_public_checks(public_data, tmp_path, file, ladder, expected):
    Policy.ladder(Step(model=model) for model in ladder).save(path := tmp_path / "mine.yaml")
    study = audit(public_data / f"checks/{file}.csv", policies=[path], resamples=100)
    row = study.metrics.scored["policy:mine"]
    assert (round(row.pass_rate.value, 4), round(row.cost.value, 3)) == expected
