"""Logs whose bills, failures or best model can't be taken at their word."""

import json

import numpy as np
import polars as pl
import pytest

from routeaudit.config.deployment import Judging
from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.deployment.study import audit_deployment
from routeaudit.readers.attempts import read_attempts

SMALL, COST, PASSED = pl.col("model") == "small", pl.col("cost"), pl.col("passed")
PRICED = {"small": {"price": {"input": 1, "output": 4}}}
FREE = {"small": {"price": {"input": 0, "output": 0}}}


def log(small=0.8, large=0.8, cost=0.2):
    """3,000 tasks, of which `large` gets three in ten, at $1. The pass rates are exact."""
    n = np.arange(3000)
    is_large = n % 10 < 3
    return pl.DataFrame(
        {
            "time": 1_772_000_000 + 600 * n,
            "task": n,
            "model": np.where(is_large, "large", "small"),
            "cost": np.where(is_large, 1, cost),
            "passed": 1 * (n // 10 % 100 < 100 * np.where(is_large, large, small)),
            "probability": np.where(is_large, 0.3, 0.7),
        }
    )


def of_every(period, first):
    """Picks tasks evenly, whatever their model and outcome."""
    return pl.col("task") % period < first


def where(rows, **values):
    return [pl.when(rows).then(v).otherwise(name).alias(name) for name, v in values.items()]


@pytest.fixture
def audit(tmp_path):
    def run(table, models=None, control_model="large", **settings):
        path = tmp_path / "log"
        path.write_text(table if isinstance(table, str) else table.write_csv())
        read = read_attempts([Source(path=path)], [], None, Registry(models=models or {}))
        judging = Judging(resamples=200, control_model=control_model, **settings)
        return audit_deployment(*read, judging, 0)

    return run


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (log(cost=2).with_columns(where(SMALL & of_every(11, 10), cost=0)), "exactly $0"),
        (log(cost=0), "the saving ends if an attempt on it costs $1.00"),
        (
            log(cost=0.02).with_columns(input_tokens=2 * 10**6, output_tokens=0),
            "1.0% of tokens × price",
        ),
    ],
)
def test_no_pass_rests_on_doubtful_bills_until_they_are_trusted(audit, table, cause):
    doubted, trusted = audit(table, PRICED), audit(table, PRICED, cost="billed")

    assert doubted.verdict.status == "UNTESTED"
    assert cause in doubted.headline and "deployment_audit.cost: billed" in doubted.headline
    assert doubted.gate.criteria["cache_aware_cost"].result == "unknown"
    assert (trusted.verdict.status, trusted.warnings) == ("PASS", [])


def test_no_fail_rests_on_the_controls_doubtful_bills(audit):
    table = log().with_columns(where(~SMALL & of_every(11, 10), cost=0))

    assert audit(table).verdict.status == "UNTESTED"
    assert audit(table, cost="billed").verdict.status == "FAIL"


def test_a_saving_that_survives_the_doubt_is_quoted_at_its_least(audit):
    verdict = audit(log().with_columns(where(SMALL & of_every(11, 10), cost=0))).verdict

    assert verdict.status == "PASS" and "saves at least $0.55" in verdict.sentence


def test_a_model_with_no_bill_is_said_to_be_free_unless_it_is_known_to_be(audit):
    unknown, known = audit(log(cost=0)).verdict, audit(log(cost=0), FREE).verdict

    assert unknown.status == known.status == "PASS"
    assert "It takes small to be free" in unknown.sentence and "free" not in known.sentence


def test_a_cache_hit_costs_nothing_beyond_doubt(audit):
    hit = SMALL & of_every(11, 10)
    table = log(cost=2).with_columns(*where(hit, cost=0), cache_hit=hit)

    result = audit(table, PRICED)

    assert (result.verdict.status, result.warnings) == ("PASS", [])
    assert result.live["cost_per_task"].value == pytest.approx(table["cost"].mean())


def test_cached_tokens_that_are_counted_apart_raise_no_doubt(audit):
    table = log().with_columns(input_tokens=10, output_tokens=10, cached_tokens=200_000)
    cached = {"small": {"price": {"input": 5, "output": 4, "cache_read": 1}}}

    assert audit(table, cached).attempts_in_doubt == 0
    assert audit(table.with_columns(COST / 100), cached).attempts_in_doubt == 2100


@pytest.mark.parametrize("counts", [{"calls": 3}, {"input_tokens": 1000}, {}])
def test_rows_that_never_ran_neither_fail_their_model_nor_pick_the_control(audit, counts):
    nothing = dict.fromkeys(["cost", "passed", *counts], 0)
    table = log(small=0.7).with_columns(**counts)
    table = table.with_columns(where(~SMALL & of_every(7, 1), **nothing))

    cautious = audit(table, control_model=None)
    trusting = audit(table, verified_at_random=True)

    large = next(row for row in cautious.policies if row.policy == "single:large")
    assert large.pass_rate.value == pytest.approx(0.8, abs=0.01)
    assert large.cost_per_task.value == pytest.approx(1)
    assert (cautious.control_model, cautious.verdict.status) == ("large", "UNTESTED")
    assert "never ran" in cautious.verdict.sentence
    assert trusting.verdict.status == "FAIL"


def test_a_call_that_never_ran_adds_nothing_to_the_cost_of_its_fallback(audit):
    table = log().with_columns(calls=1)
    refused = table.filter(~SMALL).with_columns(
        pl.col("time") - 1, model=pl.lit("small"), cost=0.0, passed=0, calls=0
    )

    result = audit(pl.concat([table, refused], how="vertical_relaxed"))

    assert result.live["cost_per_task"].value == pytest.approx(table["cost"].mean())
    assert (result.verified_share, result.attempts_in_doubt) == (1, 0)


def test_litellms_failed_calls_are_no_sign_that_a_model_is_free(audit):
    records = [
        {"id": n, "trace_id": n, "startTime": 1_772_000_000 + n, "model": "large", "status": status}
        for n, status in enumerate(["failure", "success"])
    ]

    result = audit("\n".join(json.dumps(record | {"response_cost": 0}) for record in records))

    assert result.live["cost_per_task"].value is None


def unverified(table, rows):
    return table.with_columns(pl.when(~rows).then(PASSED))


def test_unverified_failures_do_not_make_a_model_the_control(audit):
    table = unverified(log(small=0.6), SMALL & (PASSED == 0) & of_every(7, 5))

    result = audit(table, control_model=None)

    assert (result.control_model, result.verdict.status) == ("large", "UNTESTED")
    assert "the best of large (80.0%) and small (60.0% to 88.6%)" in result.verdict.sentence


def test_a_verdict_stands_where_the_unverified_cannot_change_it(audit):
    behind = unverified(log(small=0.4), SMALL & of_every(11, 1))
    level = unverified(log(0.79, cost=1), SMALL & of_every(13, 1))

    clear, either = audit(behind, control_model=None), audit(level, control_model=None)

    assert (clear.control_by, clear.verdict.status) == ("pass_rate", "FAIL")
    assert (either.control_by, either.verdict.status) == ("verified_passes", "FAIL")
    assert "the same against each" in either.verdict.sentence
