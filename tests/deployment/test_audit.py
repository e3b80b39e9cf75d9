from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from routeaudit.config.deployment import Judging
from routeaudit.deployment.backtest import gap
from routeaudit.deployment.study import audit_deployment
from routeaudit.files import plain
from routeaudit.results.deployment import LogSummary
from routeaudit.results.estimate import Estimate
from routeaudit.simulated.deployment import DRIFT_DAY, START, traffic
from routeaudit.simulated.outcomes import MODELS
from routeaudit.stats.change_point import strongest_shift
from routeaudit.stats.normal import wilson
from routeaudit.tables.attempts import conform, in_order


def audit(log, **settings):
    """The result as it is written."""
    summary, judging = LogSummary(simulated=True, warnings=[]), Judging(resamples=300, **settings)
    return plain(audit_deployment(in_order(conform(log)), summary, judging, 0))


def policies(results):
    return {row["policy"]: row for row in results["policies"]}


def two_models(tasks, chance=(0.2, 0.6), rates=((0.9, 0.6), (0.9, 0.7)), seed=0):
    """One attempt a task. The chance of `large`, and each model's rate, on easy and hard tasks."""
    rng = np.random.default_rng(seed)
    hard = rng.integers(0, 2, tasks)
    chances = np.array(chance, float)[hard]
    large = rng.random(tasks) < chances
    return pl.DataFrame(
        {
            "time": [datetime(2026, 1, 1) + timedelta(minutes=7 * n) for n in range(tasks)],
            "task": np.arange(tasks).astype(str),
            "model": np.where(large, "large", "small"),
            "cost": np.where(large, 1, 0.1) * rng.exponential(1, tasks),
            "passed": rng.random(tasks) < np.array(rates)[1 * large, hard],
            "probability": np.where(large, chances, 1 - chances),
        }
    )


@pytest.fixture(scope="module")
def planted():
    world = traffic(20_000, np.random.default_rng(1))
    return world, audit(world.log)


def test_planted_policy_values_are_recovered(planted):
    (world, results), covered = planted, 0
    for index, model in enumerate(MODELS):
        row = policies(results)[f"single:{model}"]
        for name, truth in (("pass_rate", world.passed), ("cost_per_task", world.cost)):
            assert row[name]["value"] == pytest.approx(truth[:, index].mean(), rel=0.08)
            covered += row[name]["low"] <= truth[:, index].mean() <= row[name]["high"]
    assert covered >= 9
    cascade = policies(results)["start:sim-mini"]["pass_rate"]
    assert cascade["low"] < world.passed[:, [1, 2, 4]].max(axis=1).mean() < cascade["high"]
    # What the weights are for: the tasks that reach the large model are the hard ones.
    naive = world.log.filter(model="sim-large")["passed"].mean()
    assert naive < world.passed[:, -1].mean() - 0.1


def test_a_planted_drift_is_found_and_dated(planted):
    drifted = {shift["measure"]: shift for shift in planted[1]["drift"] if shift["drifted"]}
    assert {"escalation_rate", "cost_per_task"} <= set(drifted)
    assert "opening_share" not in drifted
    since = datetime.fromisoformat(drifted["escalation_rate"]["since"]).date()
    assert abs((since - START.date()).days - DRIFT_DAY) <= 1


def test_a_steady_log_has_no_drift():
    results = audit(traffic(20_000, np.random.default_rng(1), lost_passes=0).log)
    assert results["drift"]
    assert not any(shift["drifted"] for shift in results["drift"])


def test_good_and_bad_days_are_not_drift():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        sizes = rng.integers(2_000, 20_000, 20)
        means = rng.binomial(sizes, rng.normal(0.7, 0.03, 20)) / sizes
        alarms += strongest_shift(means, 0.21 / sizes, 0)[1] <= 0.05
    assert alarms <= 18


def test_a_cascade_pays_but_fails_the_gate_on_attempts(planted):
    results = planted[1]
    assert (results["control_model"], results["verdict"]["status"]) == ("sim-large", "PASS")
    assert results["gate"]["status"] == "FAIL"
    assert results["gate"]["criteria"]["mean_attempts"]["result"] == "worse"


def test_shuffling_rows_changes_nothing():
    log = traffic(1500, np.random.default_rng(2)).log
    assert audit(log) == audit(log.sample(fraction=1, shuffle=True, seed=3))


def test_an_inferior_router_fails():
    results = audit(two_models(4000, rates=((0.6, 0.3), (0.9, 0.7))))
    assert results["verdict"]["status"] == results["gate"]["quality"] == "FAIL"


def test_matching_a_control_that_never_passes_is_no_verdict():
    results = audit(two_models(2000, rates=((0, 0), (0, 0))), control_model="large")
    assert results["verdict"]["status"] == "UNTESTED"


def test_a_small_log_still_shows_a_large_drift():
    log = two_models(6000).gather_every(20)
    late = pl.col("time") >= datetime(2026, 1, 18)
    drift = audit(log.with_columns(passed=pl.col("passed") & ~late))["drift"]
    assert [(s["measure"], s["since"]) for s in drift if s["drifted"]] == [
        ("pass_rate", "2026-01-18")
    ]


def test_a_router_that_is_its_control_saves_nothing():
    results = audit(two_models(500, chance=(1, 1)))
    assert results["verdict"]["sentence"] == "The router costs no less than large alone."


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (two_models(2000).drop("probability"), "no probabilities"),
        (two_models(2000, chance=(0, 1)), "had a chance"),
        (two_models(2000, chance=(0, 0.5)), "had a chance"),
        (two_models(2000).with_columns(pl.col("probability") / 2), "more often"),
        (two_models(40), "30 are needed"),
    ],
)
def test_what_the_probabilities_do_not_support_cannot_be_known(log, reason):
    results = audit(log)
    row = policies(results)["single:large"]
    assert row["pass_rate"]["value"] is None
    assert reason in row["reason"]
    assert results["verdict"]["status"] == results["gate"]["status"] == "UNTESTED"
    assert "can't be known" in results["headline"]


def test_unverified_tasks_may_have_gone_either_way_unless_chance_picked_them():
    log = two_models(8000, rates=((0.9, 0.7), (0.9, 0.7)))
    log = log.with_columns(pl.when(pl.int_range(pl.len()) % 2 == 0).then("passed"))
    cautious, trusting = audit(log, control_model="large"), audit(log, verified_at_random=True)
    assert cautious["verified_share"] == 0.5
    assert cautious["verdict"]["status"] == "UNTESTED"
    assert cautious["live"]["pass_rate"]["low"] < 0.41
    assert trusting["verdict"]["comparison"]["quality"] == "PASS"
    assert trusting["live"]["pass_rate"]["low"] > 0.77


def test_a_tasks_outcome_on_every_row_is_not_the_first_attempts():
    log = traffic(3000, np.random.default_rng(0)).log
    rows = policies(audit(log.with_columns(pl.col("passed").last().over("task"))))
    assert "no outcome of its own" in rows["single:sim-nano"]["reason"]
    assert rows["start:sim-nano"]["pass_rate"]["value"] > 0.85


def test_attempts_in_no_known_order_support_no_policy():
    log = traffic(3000, np.random.default_rng(0)).log
    log = log.with_columns(pl.col("time").dt.truncate("1d"))
    assert "which model went first" in audit(log)["verdict"]["reason"]
    numbered = log.with_columns(attempt=pl.int_range(pl.len()).over("task"))
    assert audit(numbered)["verdict"]["status"] == "PASS"


def test_the_gap_has_newcombes_interval():
    live, backtest = (Estimate.of(k / n, *wilson(k / n, n), n) for k, n in ((56, 70), (48, 80)))
    result = gap(live, backtest)
    expected = confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    assert result.ends == pytest.approx(expected)


def test_probabilities_on_only_the_exploring_choices_give_no_verdict_on_the_router():
    rates = ((0.9, 0.1), (0.9, 0.9))
    explored = two_models(2000, chance=(0.5, 0.5), rates=rates)
    routed = two_models(8000, chance=(0, 1), rates=rates).drop("probability")
    log = pl.concat([explored, routed.with_columns(task="r" + pl.col("task"))], how="diagonal")

    assert audit(explored)["verdict"]["status"] == "FAIL"
    verdict = audit(log)["verdict"]
    assert verdict["status"] == "UNTESTED" and "only 20.0% of the tasks" in verdict["reason"]


def sticky(seed, gap, users=100, spread=0.08):
    """Each user is always routed alike, and has a gap of their own."""
    rng = np.random.default_rng(seed)
    user = np.repeat(np.arange(users), 30)
    large, ease = (rng.random(users) < 0.2)[user], rng.normal(0.7, spread, users)[user]
    return two_models(len(user)).with_columns(
        group=user.astype(str),
        model=np.where(large, "large", "small"),
        cost=np.where(large, 1, 0.1),
        passed=rng.random(len(user)) < ease + gap * ~large,
        probability=np.where(large, 0.2, 0.8),
    )


def test_sticky_routing_gets_a_verdict_that_allows_for_its_users():
    def statuses(gap, **options):
        logs = (sticky(seed, gap, **options) for seed in range(60))
        return [audit(log, control_model="large")["verdict"]["status"] for log in logs]

    short = statuses(-0.064, spread=0.15)
    assert short.count("PASS") <= 5 and short.count("UNTESTED") <= 1
    assert statuses(0, users=300).count("PASS") >= 40


def test_the_margin_follows_the_base_rate():
    results = audit(two_models(20_000, rates=((0.93, 0.93), (0.99, 0.99))))
    assert results["verdict"]["status"] == "FAIL"


def escalating(cost):
    """A tenth of the tasks that open on `small` go on to `huge`, at these costs."""
    log = two_models(4000, rates=((0.8, 0.8), (0.8, 0.8))).with_columns(attempt=1)
    again = log.filter(model="small").gather_every(10).with_columns(attempt=2, model=pl.lit("huge"))
    again = again.with_columns(pl.Series("cost", np.resize(cost, len(again)), nan_to_null=True))
    return log, pl.concat([log, again.with_columns(passed=True)]), len(again)


def test_an_unpriced_model_gives_the_price_at_which_the_saving_ends():
    first, log, escalations = escalating([np.nan])
    results = audit(log, control_model="large")
    large = policies(results)["single:large"]["cost_per_task"]["value"]
    price = (large * len(first) - first["cost"].sum()) / escalations
    assert results["verdict"]["status"] == "UNTESTED"
    assert f"the saving ends if an attempt on it costs ${price:.2f}" in results["headline"]
    assert results["live"]["cost_per_task"]["value"] is None


@pytest.mark.parametrize(("known", "status"), [([0.5, 1], "PASS"), ([1, 1, 1, 20], "UNTESTED")])
def test_a_saving_must_survive_a_plausible_worst_case_for_unknown_costs(known, status):
    first, log, escalations = escalating([*known, *[np.nan] * len(known)])
    results = audit(log, control_model="large")
    expected = (first["cost"].sum() + escalations * np.mean(known)) / len(first)
    assert results["live"]["cost_per_task"]["value"] == pytest.approx(expected, rel=0.02)
    assert results["verdict"]["status"] == status


def test_scores_are_compared_as_means():
    log = two_models(3000).with_columns(score=np.random.default_rng(0).beta(8, 2, 3000))
    results = audit(log, control_model="large")
    assert results["verdict"]["status"] == "PASS"
    assert f"the mean score is {log['score'].mean():.1%}" in results["headline"]
