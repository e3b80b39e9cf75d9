"""Each figure's claim, against a planted truth and against the table beside it."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from importlib import import_module

import numpy as np
import polars as pl
import pytest

from escalation.made_up import steps_table, study
from matrices import cells_of, evidence_of, pair
from routeaudit.config.deployment import Judging
from routeaudit.deployment.study import audit_deployment
from routeaudit.report import deployment, escalation, routing_options, routing_tables
from routeaudit.results.deployment import LogSummary
from routeaudit.routing.diagnostics import diagnose
from routeaudit.routing.study import study_routing
from routeaudit.tables.attempts import conform, in_order
from routeaudit.words import percent
from sections import assert_reads_plainly, by_row


def claim(figure, result):
    return import_module(f"routeaudit.figures.{figure}").draw(result).claim


def routed(passed, cost, **settings):
    return study_routing(evidence_of(cells_of(passed, cost), **settings)).result


def test_a_gap_of_23_points_is_called_clear():
    result = routed(pair(30, 2, 16, 12), [1, 5])

    assert result.scored["single:m0"].difference.point == pytest.approx(-14 / 60)
    assert claim("routing.capability", result).endswith("that it clearly beats is m0")
    assert claim("routing.solves", result).endswith(
        "18 of 60 tasks: all models solve 30, and none solves 12"
    )
    assert claim("routing.cost_quality", result).startswith(("No option", "Every cheaper"))


def test_no_gap_is_claimed_between_equals_or_denied_beside_a_table_that_shows_one():
    result = routed(pair(30, 9, 10, 11), [1, 5])
    apart = replace(result, strategies=routed(pair(30, 2, 16, 12), [1, 5]).strategies)

    assert claim("routing.capability", result).endswith("not clearly ahead of any other")
    assert claim("routing.capability", apart) == "m1 ranks first"


def test_the_claims_on_a_cheap_equal_are_those_of_the_tables():
    passed = np.column_stack([np.zeros(600), pair(450, 20, 22, 108)])
    passed[:3, 0] = 1
    result = routed(passed, [1, 2, 9], strategies=["oracle", "always_cheap", "random"])

    options, regret = by_row(routing_options.strategies(result)), routing_tables.regret(result)
    assert claim("routing.cost_quality", result).startswith("m1 solves 78.3% of the tasks for 22%")
    assert [name for name, row in options.items() if row["Status"] == "PASS"] == ["m1"]
    assert claim("routing.differences", result).endswith(": 1 of 3 cheaper options")
    assert claim("routing.gate", result) == "1 of 3 strategies clears the kill gate against m2"
    lost = [by_row(regret)["m1"][f"Regret from {part}"].split()[0] for part in ("quality", "cost")]
    assert re.fullmatch(
        "m1 loses the least .*: {} from quality and {} from cost".format(*lost),
        claim("routing.regret", result),
    )


def test_a_few_gaps_are_not_rounded_away():
    passed = pair(200, 20, 20, 60)
    passed[0, 0] = np.nan

    result = routed(passed, [1, 5], strategies=["always_cheap"])

    assert claim("routing.coverage", result).startswith("599 of 600 results are measured")


def test_the_check_has_the_verdicts_one_limit_or_none():
    pays = routed(pair(300, 30, 200, 70), [1, 9], strategies=["price_cascade"])
    dearer = routed(pair(30, 3, 200, 70), [8, 9], strategies=["price_cascade"])

    limit = percent(pays.if_verified.proven_false_accept, 0)
    assert f"at most {limit} of" in pays.if_verified.sentence
    assert re.findall(r"[\d.]+%", claim("routing.verifier", pays)) == [limit]
    assert claim("routing.verifier", dearer) == (
        "Cascade by price solves 76.9% if the check accepts no wrong answer, and 10.9% if it "
        "accepts them all"
    )


@pytest.mark.parametrize("tells", [True, False])
def test_the_text_is_credited_only_where_it_tells_which_tasks_are_easy(tells):
    rng, names = np.random.default_rng(0), [f"t{row:06d}" for row in range(150)]
    easy, other = rng.random((2, 150)) < 0.5
    wording = np.where(easy if tells else other, "mend a small typo", "prove the deep theorem")
    tasks = {
        "task": names,
        "text": [f"{words} {rng.integers(1e6)}" for words in wording],
        "group": [f"g{row % 5}" for row in range(150)],
    }
    cells = cells_of(np.column_stack([easy, np.ones(150)]), [1, 9])
    evidence = evidence_of(cells, tasks, strategies=["text_router"])

    found, result = diagnose(evidence, None), study_routing(evidence).result

    assert claim("routing.learning_curve", found).startswith("The task text predicts") == tells
    carried = "clearly .* in 5 of 5 groups" if tells else "none of 5 groups|may be luck"
    assert re.search(carried, claim("routing.transfer", found))
    assert claim("routing.sweep", found).startswith("At its best" if tells else "At no setting")
    share = re.search(r"at (\d+)% of its cost", claim("routing.trade_offs", result))
    assert int(share[1]) == pytest.approx(100 - 89 * easy.mean(), abs=3) if tells else not share


def test_a_learned_ladder_and_a_better_arm_are_claimed_as_planted():
    cells = cells_of(pair(100, 0, 100), [1, 10])
    harder = cells.filter(model="m0").with_columns(arm=pl.lit("high"), passed=True, cost=20.0)

    result = study_routing(evidence_of(pl.concat([cells, harder]))).result

    assert claim("routing.arms", result).startswith("1 of 1 other reasoning arm clearly changes")
    assert claim("routing.policy", result).endswith(
        "solves 100.0% of held-out tasks for $1,200, where m1 solves 100.0% for $2,000"
    )


def test_an_alarm_that_tells_is_credited_and_each_row_of_the_hand_over_has_its_own_figures():
    table = steps_table(300, tell=0.5)
    tasks = table["task"].unique().sort()
    result = study(
        table, pl.DataFrame({"task": tasks, "model": "big", "passed": True, "cost": 2.0})
    )

    page = escalation.section(result)
    detectors, rows = by_row(page.topics[0].tables[0]), by_row(page.topics[2].tables[0])
    leader = next(
        row for name, row in detectors.items() if name == page.topics[0].tables[0].highlight
    )
    assert f"saves {leader['Spend saved'].split()[0]} of" in claim("escalation.savings", result)
    assert claim("escalation.curves", result).startswith("Better than chance")
    assert float(re.search(r"AUROC of (\S+)", claim("escalation.steps_seen", result))[1]) > 0.7
    said, alarm = claim("escalation.policy", result), rows["Hand over on an alarm"]
    assert "alarm pays" in said and alarm["Points over a random pick"] in said
    assert [*rows][::3] == ["Never escalate", "Start with the strong model"]
    assert rows["Never escalate"]["Points over the alarm"].startswith("−")
    assert rows["Start with the strong model"]["Cost over the alarm"].startswith("$1.")
    assert_reads_plainly(page)


def test_no_skill_is_claimed_where_the_grades_are_noise():
    coin = pl.col("task").str.slice(1).cast(int) // 6 % 2 == 0

    result = study(steps_table().with_columns(passed=coin))

    assert claim("escalation.curves", result) == "No detector is shown to do better than chance"
    assert_reads_plainly(escalation.section(result))


def test_a_deployments_claims_name_the_planted_spender_shift_and_saving():
    rng, tasks = np.random.default_rng(0), np.arange(4000)
    large = rng.random(len(tasks)) < 0.25
    log = pl.DataFrame(
        {
            "time": [datetime(2026, 1, 1) + timedelta(minutes=14.4 * n) for n in range(4000)],
            "task": tasks.astype(str),
            "model": np.where(large, "large", "small"),
            "cost": np.where(large, 1, 0.1),
            "passed": rng.random(len(tasks)) < np.where(tasks < 2000, 0.9, 0.7),
            "probability": np.where(large, 0.25, 0.75),
        }
    )
    summary = LogSummary(simulated=True, warnings=[])

    result = audit_deployment(in_order(conform(log)), summary, Judging(resamples=200), 0)

    share = percent(large.mean(), 0)
    assert claim("deployment.traffic", result).startswith(f"large takes {share} of the attempts")
    assert re.search("rate fell from .* around 2026-01-21$", claim("deployment.drift", result))
    assert re.search(r"cost less\. It saves \$0\.6", claim("deployment.policies", result))
    page = deployment.section(result)
    assert [*by_row(page.topics[2].tables[0])] == [
        "small alone",
        "The router, as it ran",
        "large alone",
    ]
    assert_reads_plainly(page)
