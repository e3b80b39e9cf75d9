import numpy as np
import polars as pl
import pytest

from escalation.made_up import QUICK, runs_in, steps_table, study
from routeaudit.config.registry import Registry
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import DETECTORS
from routeaudit.escalation.replay import replay_handovers
from routeaudit.escalation.successors import Billing, Successors, first_attempts
from routeaudit.report.escalation import section
from routeaudit.tables.bills import with_estimates
from routeaudit.tables.outcomes import conform

PRICES = {"input": 2, "output": 10}


def outcomes(table, model, pass_rate, cost=2.0):
    tasks = table["task"].unique().sort()
    passed = np.random.default_rng(5).random(len(tasks)) < pass_rate
    return pl.DataFrame({"task": tasks, "model": model, "passed": passed, "cost": cost})


def replay(table, cells, settings=QUICK, prices=None, chosen=None):
    validation = CrossValidation.of(DETECTORS[0], runs_in(table), settings)
    registry = Registry(models={"big": {"price": prices}} if prices else {})
    successors = Successors.of(with_estimates(conform(cells), registry), Billing(registry, chosen))
    return replay_handovers([validation], successors, settings, 0)


def test_each_policy_matches_a_replay_by_hand():
    table = steps_table(200)
    strong = outcomes(table, "strong", 0.9)
    stops = CrossValidation.of(DETECTORS[0], runs_in(table), QUICK).alarms[0.05].step
    played = {"never": [], "strong": [], "after_run": [], "on_alarm": []}
    for run, stop, rescued in zip(table.partition_by("task"), stops, strong["passed"], strict=True):
        own = (run["passed"][0], run["cost"].sum())
        played["never"].append(own)
        played["strong"].append((rescued, 2))
        played["after_run"].append(own if own[0] else (rescued, own[1] + 2))
        handed = (rescued, run["cost"][: int(stop)].sum() + 2)
        played["on_alarm"].append(handed if stop < len(run) else own)
    means = {name: np.mean(rows, axis=0) for name, rows in played.items()}

    (value,) = replay(table, pl.concat([strong, outcomes(table, "middling", 0.75)]))

    assert value.strong_model == "strong"
    for name, expected in means.items():
        policy = getattr(value.policies, name)
        assert [policy.pass_rate.value, policy.cost.value] == pytest.approx(expected)
    alarm = value.policies.on_alarm
    mix = np.interp(means["on_alarm"][1], *np.transpose([means["never"], means["strong"]])[::-1])
    assert alarm.over_mix.value == pytest.approx(means["on_alarm"][0] - mix)
    extra = means["on_alarm"][1] - means["strong"][1]
    assert alarm.against["strong"].cost.value == pytest.approx(extra)


def test_a_telling_alarm_pays_and_a_blind_one_is_not_said_to():
    telling = steps_table(300, tell=0.6)
    blind = telling.with_columns(passed=pl.col("task").str.tail(1) < "6")
    strong = outcomes(telling, "strong", 0.95)

    assert study(telling, strong).policy[0].status == "PASS"
    assert study(blind, strong).policy[0].status != "PASS"


def test_a_model_that_ran_only_where_the_weak_one_failed_is_no_evidence():
    table = steps_table()

    (value,) = replay(table, outcomes(table.filter(~pl.col("passed")), "strong", 1))

    assert value.status == "UNTESTED" and "90%" in value.reason


def test_each_model_hands_over_only_to_another_that_is_stronger():
    table = steps_table(models=("a", "b"))
    cells = pl.concat([outcomes(table, "b", 1), outcomes(table, "a", 0.1)])

    values = {value.model: value for value in replay(table, cells)}

    assert (values["a"].strong_model, values["a"].runs) == ("b", 120)
    assert values["b"].status == "UNTESTED"


def test_the_strong_model_can_be_named():
    table = steps_table()
    cells = pl.concat([outcomes(table, "best", 1), outcomes(table, "good", 0.9)])

    (value,) = replay(table, cells, QUICK.model_copy(update={"strong_model": "good"}))

    assert value.strong_model == "good"


def test_a_strong_model_that_is_also_cheaper_is_the_rival():
    table = steps_table(300, tell=0.3)

    (value,) = study(table, outcomes(table, "strong", 1, cost=0.01)).policy

    assert value.status == "FAIL"
    assert "against starting with the strong model, at only $0.01" in value.sentence


def test_runs_of_unknown_cost_cannot_drop_out_of_a_verdict():
    table = steps_table(300, tell=0.6)
    priced = pl.col("passed") | (pl.col("task") < "t150")

    (value,) = replay(table.with_columns(pl.when(priced).then("cost")), outcomes(table, "big", 1))

    assert value.status == "UNTESTED" and "of its runs have a cost" in value.reason


def test_an_outcome_with_no_pass_or_fail_is_left_out():
    table = steps_table(40)
    cells = outcomes(table, "big", 1).with_columns(
        pl.when(pl.col("task") > "t001").then("passed"), arm=pl.lit("x"), replicate=0, score=0.5
    )

    (value,) = replay(table, first_attempts(cells, {"big": "x"}, None))

    assert value.runs == 38


def zeroed(table, tasks):
    return table.with_columns(cost=pl.col("cost") * (pl.col("task") >= f"t{tasks:03}"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda cells: zeroed(cells, 90), "90 bills came to exactly $0"),
        (lambda cells: zeroed(cells, 120), "120 bills came to exactly $0"),
        (
            lambda cells: cells.with_columns(cost=0.02, input_tokens=10**6, output_tokens=0),
            "120 bills came to 1.0% of tokens × price",
        ),
    ],
)
def test_no_hand_over_rests_on_doubtful_bills_until_they_are_trusted(spoil, cause):
    table = steps_table()
    cells = spoil(outcomes(table, "big", 1))

    (doubted,) = replay(table, cells, prices=PRICES)
    (trusted,) = replay(table, cells, prices=PRICES, chosen="billed")

    assert doubted.status == "UNTESTED"
    assert cause in doubted.sentence and "routing.cost: billed" in doubted.sentence
    assert trusted.policies.strong.cost.value == pytest.approx(cells["cost"].mean())


def test_estimates_can_stand_in_for_the_strong_models_bills():
    table = steps_table()
    cells = outcomes(table, "big", 1, 0.02).with_columns(input_tokens=10**6, output_tokens=0)

    (value,) = replay(table, cells, prices=PRICES, chosen="estimated")

    assert value.policies.strong.cost.value == pytest.approx(2)


def test_a_few_doubtful_bills_are_left_out_and_named():
    table = steps_table()

    metrics = study(table, zeroed(outcomes(table, "big", 1), 5))

    (value,) = metrics.policy
    assert (value.runs, value.policies.strong.cost.value) == (115, pytest.approx(2))
    assert any("5 bills came to exactly $0" in warning for warning in metrics.warnings)


def test_runs_billed_at_nothing_are_in_doubt_too():
    table = steps_table()

    (value,) = replay(zeroed(table, 60), outcomes(table, "big", 1))

    assert value.status == "UNTESTED" and "For weak, which isn't free, 60 bills" in value.sentence


def test_a_strong_model_with_no_bill_and_no_price_is_said_to_be_free():
    table = steps_table()

    (value,) = replay(table, outcomes(table, "big", 1, cost=0.0))

    assert "It takes big to be free" in value.sentence


def test_the_page_says_what_the_strong_model_lacks():
    table = steps_table()
    strong, feeble = outcomes(table, "big", 1), outcomes(table, "feeble", 0.1)
    scored = pl.concat([strong.drop("passed").with_columns(score=0.8), feeble], how="diagonal")

    answer = section(study(table, scored)).answers[-1]
    (unbilled,) = replay(table, strong.drop("cost"))

    assert answer.status == "UNTESTED"
    assert "big are scores" in answer.sentence and "pass_at" in answer.sentence
    assert "the cost of big is known on under 90%" in unbilled.reason
