import numpy as np
import polars as pl
import pytest

from escalation.made_up import QUICK, by_name, runs_in, steps_table, study
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import DETECTORS
from routeaudit.escalation.null import PermutationNull, noise
from routeaudit.escalation.status import decide
from routeaudit.stats.shuffles import max_null


def in_repositories(seed, sizes=(30,) * 10, shared=1.0, longer=0.0, varies=0.0):
    """Hard repositories run longer. In one, a failing run is `longer`, give or take `varies`."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    hardness, slope = rng.standard_normal((2, len(sizes)))[:, group]
    failed = shared * hardness + rng.standard_normal(len(group)) > 0.3
    typical = 1.8 + 0.3 * shared * hardness + (longer + varies * slope) * (failed - 0.4)
    run = np.repeat(np.arange(len(group)), 2 + rng.lognormal(typical, 0.4).astype(int))
    table = pl.DataFrame({"task": run, "run": "r", "group": group[run], "passed": ~failed[run]})
    return table.with_columns(step=pl.int_range(pl.len()).over("task"), cost=0.01)


def without_groups(table):
    return table.drop("group")


def steps_is_ok(table, seed):
    runs = runs_in(table)
    decisions, _ = decide([CrossValidation.of(DETECTORS[0], runs, QUICK)], runs, 99, seed)
    return decisions["steps"].status == "OK"


def width(estimate):
    return estimate.high - estimate.low


def test_a_length_that_only_tells_repositories_apart_is_no_skill():
    table = in_repositories(0)

    grouped, blind = study(table), study(without_groups(table))

    assert (by_name(blind)["steps"].status, by_name(grouped)["steps"].status) == ("OK", "NO_SKILL")
    assert grouped.verdict.status == "NO_SKILL" and "within a repository" in grouped.headline
    for name in ("auroc", "auprc", "recall"):
        wide, narrow = (width(getattr(by_name(m)["steps"], name)) for m in (grouped, blind))
        assert wide > 1.2 * narrow, name


def test_holding_out_a_long_repository_gives_the_learned_detector_no_lead():
    learned = by_name(study(in_repositories(0).drop("cost")))["learned"]

    assert learned.over_baseline.auroc.value == pytest.approx(0, abs=1e-9)
    assert {point.auroc.value for point in learned.by_step} == {0.5}


@pytest.mark.parametrize(
    ("truth", "least", "most"),
    [({}, 0, 3), ({"shared": 0, "varies": 0.6}, 0, 3), ({"longer": 0.4}, 22, 25)],
    ids=["hard repositories run longer", "length tells either way", "a real signal"],
)
def test_only_a_signal_that_repositories_share_is_ok(truth, least, most):
    found = sum(steps_is_ok(in_repositories(seed, **truth), seed) for seed in range(25))

    assert least <= found <= most


def test_small_repositories_do_not_let_length_pass_for_skill():
    passes = 0
    for seed in range(25):
        runs = runs_in(in_repositories(seed, (5,) * 60, longer=1))
        excess = PermutationNull.of(runs, True, 99, seed).excess(noise(runs, seed))
        passes += max_null(excess[None], 0.05)[0][0] <= 0.05

    assert passes <= 3


@pytest.mark.parametrize("by_length", [False, True])
def test_grades_stay_in_their_group_and_lone_tasks_trade_among_themselves(by_length):
    group = pl.when(pl.col("group") < 2).then(pl.col("group").cast(pl.String))
    own = pl.when(group=2).then(pl.format("only {}", "task"))
    runs = runs_in(in_repositories(0, (30,) * 4, 0).with_columns(group=pl.coalesce(group, own)))
    pool = runs.table["task"].cast(int).to_numpy().clip(max=60) // 30

    failed = PermutationNull.of(runs, by_length, 50, 0).failed

    for own in (pool == number for number in range(3)):
        assert np.ptp(failed[:, own].sum(axis=1)) == 0
        assert (failed[1:, own] != failed[0, own]).any(axis=0).mean() > 0.7


def test_a_few_ids_with_a_repository_leave_the_other_tasks_their_power():
    table = steps_table().with_columns(pl.when(pl.col("task") < "t006").then("group"))

    metrics = study(table.with_columns(pl.col("group").str.head(4)))

    assert by_name(metrics)["steps"].status == "OK" and "group" not in metrics.headline


@pytest.mark.parametrize(
    ("sizes", "scope"),
    [
        ((80, 80), "That holds for these 2 groups only."),
        ((120, *[10] * 8), "Just 1 of the 9 groups holds 60% of the runs"),
    ],
)
def test_few_or_uneven_groups_are_in_each_sentence(sizes, scope):
    table = in_repositories(0, sizes, shared=0, longer=0.6)
    strong = table.select(pl.col("task").cast(str).unique(), model=pl.lit("big"), passed=True)

    metrics = study(table, strong.with_columns(cost=1.0))

    assert metrics.verdict.status == "OK"
    assert scope in metrics.headline and scope in metrics.policy[0].sentence


def test_a_lead_and_a_hand_over_that_one_repository_makes_are_not_shown():
    telling, silent = steps_table(360, tell=0.8), steps_table(360)
    table = silent.with_columns(pl.when(group="repo0").then(telling["output"]).otherwise("output"))
    rescued = pl.col("passed") | (pl.col("group") == "repo0")
    strong = table.unique("task").select("task", rescued, model=pl.lit("big"), cost=1.0)
    table = table.filter(pl.col("step") <= 6)

    blind, grouped = study(without_groups(table), strong), study(table, strong)

    assert (blind.policy[0].status, grouped.policy[0].status) == ("PASS", "UNDECIDED")
    leads = [by_name(m)["repeated_failure"].over_baseline.recall for m in (blind, grouped)]
    assert [lead.above(0) for lead in leads] == [True, False]
