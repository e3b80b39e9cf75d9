"""The sentence, the page, the figures' claims and the policy files all say the same."""

import html
import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

from matrices import cells_of, evidence_of, pair, scored
from routeaudit.figures.chart import NotDrawn
from routeaudit.figures.routing import cost_quality, differences
from routeaudit.policy import Ladder, Policy, Step, load_policy
from routeaudit.report.page import Part, render
from routeaudit.report.routing import section
from routeaudit.results.routing import RoutingResult
from routeaudit.results.storage import read_as
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.recommendation import recommend
from routeaudit.routing.study import study_routing
from routeaudit.words import percent
from routeaudit.workflow.routing_files import save_routing


def studied(passed, cost, **settings):
    return study_routing(evidence_of(cells_of(passed, cost), **settings))


def test_a_cascade_that_needs_an_undescribed_check_is_told_of_but_not_saved_as_the_policy():
    study = studied(pair(300, 5, 100, 50), [1, 20])
    stay, cascade = study.result.statements
    assert stay.sentence == (
        "Stay with m1: every cheaper option that needs no check falls over 5 points short of it."
    )
    assert cascade.sentence.startswith("With a check that never errs")
    assert study.policy.rule.steps == [Step(model="m1")]
    ladder = study.policies["price_cascade"]
    assert (ladder.status, ladder.if_verified, ladder.needs) == ("UNTESTED", "PASS", ["check"])


@pytest.mark.parametrize(
    ("passed", "status", "words"),
    [
        (pair(100, 60, 2), "PASS", "Use m0: it is the cheapest model, and the best."),
        (pair(14, 3, 2, 1), "UNDECIDED", "Use m0 for now"),
    ],
)
def test_the_cheapest_model_is_the_answer_where_it_is_the_best(passed, status, words):
    study = studied(passed, [1, 5])
    assert (study.result.verdict.status, study.policy.status) == (status, status)
    assert words in study.result.headline
    assert "80% less than m1, the priciest" in study.result.headline
    assert study.policy.rule.steps == [Step(model="m0")]


def test_a_cheapest_model_that_tops_the_rank_by_luck_rarely_passes():
    rng = np.random.default_rng(0)
    studies = (rng.random((30, 2)) < [0.699, 0.75] for _ in range(200))
    evidence = (evidence_of(cells_of(passed, [1, 5]), strategies=["random"]) for passed in studies)
    verdicts = [recommend(Backtests.of(one)).recommendation.verdict for one in evidence]
    assert np.mean([verdict.why == "cheapest_may_be_best" for verdict in verdicts]) > 0.2
    cheapest = [verdict.strategy in ("always_cheap", "always_frontier") for verdict in verdicts]
    assert np.mean(cheapest) <= 0.07


def test_a_better_strategy_is_called_better_and_an_open_saving_is_named():
    better = studied(pair(300, 50, 10, 110), [1, 5], control_model="m1").result
    assert better.headline.endswith("against 66.0%, which is shown to be better.")
    cost = np.random.default_rng(0).lognormal(size=(500, 2))
    cost[:, 0] *= 0.99 * cost[:, 1].sum() / cost[:, 0].sum()
    noisy = studied(pair(400, 20, 22, 58), cost, strategies=["always_cheap"]).result
    assert "at most 5 points short of m1, but its saving may be noise" in noisy.headline
    assert noisy.verdict.tests["always_cheap"].label == "matches, saving open"


@pytest.mark.parametrize(("share", "winner"), [(0.03, "single:m1"), (0.2, "policy:mix")])
def test_one_model_is_preferred_to_routing_that_saves_next_to_nothing(tmp_path, share, winner):
    mix = [(share, "m0"), (1 - share, "m1")]
    ladders = [Ladder(share=part, steps=[Step(model=model)]) for part, model in mix]
    Policy(ladders=ladders).save(file := tmp_path / "mix.yaml")
    passed = np.arange(2000)[:, None] % 100 < [70, 80, 80]
    result = studied(passed, [1, 50, 100], policies=[file], control_model="m2").result
    assert result.assessments["policy:mix"].status == "PASS"
    assert result.verdict.strategy == winner


def test_each_saved_policy_gets_its_own_line_first(tmp_path):
    for name, model in (("bad", "m0"), ("good", "m1")):
        Policy.ladder([Step(model=model)]).save(tmp_path / f"{name}.yaml")
    passed = np.column_stack([np.arange(500) % 2, pair(400, 20, 22, 58)])
    metrics = scored(cells_of(passed, [1, 2, 5]), policies=sorted(tmp_path.iterdir()))
    bad, good, verdict, *_ = metrics["statements"]
    assert (bad["status"], good["status"], verdict["status"]) == ("FAIL", "PASS", "PASS")
    assert bad["sentence"].startswith("The saved policy 'bad' fails: it falls more than 5 points")


def generated(seed, folder):
    rng = np.random.default_rng(seed)
    tasks, models = rng.choice([8, 40, 150, 400], p=[0.05, 0.15, 0.3, 0.5]), rng.integers(2, 5)
    skill = np.sort(rng.normal(1, rng.choice([0.05, 0.7]), models))[:: rng.choice([1, 1, 1, -1])]
    hardness = rng.logistic(size=(tasks, 1)) + rng.normal(0, rng.choice([0.2, 1]), (tasks, models))
    passed = (skill > hardness) * 1.0
    passed[rng.random(passed.shape) < rng.choice([0, 0, 0, 0.01, 0.15])] = np.nan
    cost = rng.lognormal(np.arange(models) * rng.choice([0.03, 1, 1.5]), 0.5, passed.shape)
    saved = [Step(model=f"m{m}") for m in rng.choice(models, rng.integers(1, 3), replace=False)]
    Policy.ladder(saved).save(folder / "mine.yaml")
    options = {
        "verifier": {"false_accept": rng.choice([0, 0.3])},
        "control_model": f"m{rng.integers(models)}",
        "policies": [folder / "mine.yaml"],
        "margin": 0.1,
    }
    settings = {name: value for name, value in options.items() if rng.random() < 0.3}
    return studied(passed, cost, resamples=100, **settings)


def check_agreement(folder):
    """Everything is read back from the files, as a user would meet it."""
    result = read_as(folder / "metrics.json", RoutingResult)
    verdict, policy = result.verdict, load_policy(folder / "policy.yaml")
    page = render("s", [], {"routing": Part(section(result), False)}, {}, {})
    page = html.unescape(re.sub("</?(code|b)>", "", page))
    statuses = dict(pl.read_csv(folder / "strategies.csv")["strategy", "status"].rows())
    models = {step.model for step in policy.rule.steps}

    assert (policy.status, policy.sentence) == (verdict.status, verdict.sentence)
    assert (verdict.status == "PASS") == bool(verdict.strategy)
    assert policy.strategy == (verdict.strategy or "always_frontier")
    assert verdict.strategy or models == {result.frontier}
    assert result.verifier != "unknown" or "check" not in policy.needs
    assert policy.rule.in_words() in page
    assert not models & {*result.droppable}
    if result.saving:
        assert f"{percent(result.saving.share.point, 0)} less" in result.headline.replace(
            "% to ", "% less"
        )
    assert result.headline in [statement.sentence for statement in result.statements]
    for statement in result.statements:
        assert f">{statement.status}</span> {statement.question}" in page
        assert statement.sentence in page
    if result.settings.policies:
        assert result.statements[0].sentence.startswith(("The saved policy 'mine'", "Use "))

    files = {file.strategy: file for file in map(load_policy, (folder / "policies").iterdir())}
    assert files[policy.strategy].rule == policy.rule
    assert all(file.status == statuses[name] for name, file in files.items())
    passing = [name for name, file in files.items() if file.status == "PASS"]
    assert verdict.strategy in passing if verdict.strategy else not passing
    if any(file.if_verified == "PASS" for file in files.values()) and not verdict.strategy:
        assert result.statements[-1].sentence.startswith("With a check that never errs")
    if verdict.why == "inferior":
        assert all(test.status == "FAIL" for test in verdict.tests.values())

    claim, row = cost_quality.draw(result).claim, result.scored.get(verdict.strategy)
    if verdict.why == "non_inferior" and row and "always_frontier" in result.scored:
        assert (
            percent(row.pass_rate.value) in claim
            and percent(row.pass_rate.value) in policy.sentence
        )
        assert f"costs {percent(1 - row.relative_cost.value, 0)} less" in policy.sentence
    assert claim.startswith(("No ", "Every ")) == (
        verdict.status != "PASS" and verdict.why != "cheapest_may_be_best"
    )
    try:
        tally = differences.draw(result).claim.partition(". With")[0]
    except NotDrawn:
        return result
    assert ("none of" in tally or tally.startswith("No ")) == (verdict.why != "non_inferior")
    return result


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in (0, 100)], ids=str)
def test_generated_studies_agree_with_themselves(seeds, tmp_path):
    reasons = Counter()
    for seed in seeds:
        save_routing(generated(seed, tmp_path), tmp_path / str(seed))
        reasons[check_agreement(tmp_path / str(seed)).verdict.why] += 1
    assert {"non_inferior", "cheapest_is_best", "inferior", "open", "untestable"} <= {*reasons}
