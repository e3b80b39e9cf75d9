"""Evidence that invites a wrong verdict, read from frames under default settings."""

import numpy as np
import polars as pl
import pytest

from matrices import cells_of, pair
from routeaudit import InputError, audit
from routeaudit.policy import Policy, Step

MATCHING = np.random.default_rng(0).permutation(pair(400, 20, 22, 58))
PRICES = {"m0": {"price": {"input": 1, "output": 4}}, "m1": {"price": {"input": 3, "output": 15}}}


def table(passed, cost, **columns):
    cells = cells_of(passed, cost, **columns).drop("arm", "replicate")
    return cells.select(column for column in cells if column.count())


def audited(passed, bills, columns=None, **settings):
    return audit(table(passed, bills, **columns or {}), resamples=300, **settings)


def row(result, strategy):
    return result.metrics.scored[strategy]


@pytest.mark.parametrize(
    ("passed", "margin"), [(pair(0, 0, 35, 965), 0.0035), (pair(955, 0, 35, 10), 0.01)]
)
def test_the_margin_follows_the_base_rate(passed, margin):
    result = audited(passed, [1, 5])
    assert (result.verdict.status, result.metrics.margin) == ("FAIL", margin)
    assert row(result, "always_frontier").cost_per_solved.value == pytest.approx(
        5 / passed[:, 1].mean()
    )


def clustered():
    """Level on these ten groups, which differ far more than their tasks explain."""
    gaps, draws = np.repeat(np.linspace(-0.2, 0.2, 10), 200), np.tile(np.arange(200) / 200, 10)
    return np.column_stack([draws < 0.7 + gaps, draws < 0.7]), np.repeat([*"abcdefghij"], 200)


@pytest.mark.parametrize("where", ["ids", "tasks", "outcomes"])
def test_groups_enter_the_test_and_the_intervals_wherever_they_are_given(where):
    passed, groups = clustered()
    ids = [f"org__{g}-{n}" if where == "ids" else f"t{n}" for n, g in enumerate(groups)]
    outcomes = table(passed, [1, 9], tasks=ids)
    tasks = pl.DataFrame({"task": ids, "repo": groups})
    given = {
        "ids": [outcomes],
        "tasks": [outcomes, tasks],
        "outcomes": [outcomes.join(tasks, "task")],
    }
    result = audit(*given[where], control_model="m1", resamples=300)
    assert result.verdict.status == "UNDECIDED" and "from new groups" in result.verdict.sentence
    assert row(result, "always_cheap").difference.low < -0.08
    assert audited(passed, [1, 9], control_model="m1").verdict.status == "PASS"


@pytest.mark.parametrize(
    ("sizes", "words"),
    [([250, 150, 100], "these 3 groups only"), ([300, *[20] * 10], "1 of the 11 groups holds 60%")],
)
def test_the_sentence_says_where_the_groups_are_few_or_uneven(sizes, words):
    group = np.repeat(np.arange(len(sizes)), sizes).astype(str)[:, None]
    assert (
        words
        in audited(
            np.tile(pair(4, 0, 0, 1), (100, 1)), [1, 5], {"group": group}, control_model="m1"
        ).verdict.sentence
    )


def test_a_few_tasks_with_a_group_leave_the_others_standing_alone():
    passed = np.random.default_rng(0).permutation(pair(65, 0, 25, 15))
    ids = [f"org__repo{n}-1" if n < 4 else f"ticket{n}" for n in range(105)]
    ladder = row(
        audited(passed, [0.01, 1], {"tasks": ["org__repo1-2", *ids[1:]]}), "learned_ladder"
    )
    assert ladder.pass_rate.value == pytest.approx(90 / 105, abs=0.01)


def test_prices_alone_give_no_pass_but_the_ratio_of_tokens_that_would_end_the_saving():
    verdict = audited(MATCHING, np.nan, registry={"models": PRICES}).verdict
    assert verdict.status == "UNTESTED" and "under 3.6 times the tokens" in verdict.sentence
    best = audited(pair(100, 60, 2), np.nan, registry={"models": PRICES})
    assert best.verdict.status == "UNTESTED" and "no bills" in best.verdict.sentence


@pytest.mark.parametrize(("calls", "saves"), [(1, False), (np.nan, False), (50, True)])
def test_a_cap_saves_only_between_calls_and_only_if_asked_for(calls, saves):
    rng = np.random.default_rng(0)
    long = rng.random(600) < 0.15
    passed = np.column_stack([~long & (rng.random(600) < 0.8), ~long])
    cost = np.where(long[:, None], 100, 1) * [1, 5]
    plain, capped = (
        row(audited(passed, cost, {"calls": calls}, verifier={}, **on), "learned_ladder").cost.value
        for on in ({}, {"spend_caps": True})
    )
    assert plain > 0.9 * cost[:, 1].sum() * 0.2
    assert capped < 0.5 * plain if saves else capped == plain


def test_missing_costs_count_against_a_saving():
    cost = np.column_stack([np.tile([0.3] * 9 + [8], 100), np.ones(1000)])
    passed, options = pair(700, 200, 0, 100), {"control_model": "m1"}
    assert audited(passed, cost * [0.5, 1], **options).verdict.status == "PASS"
    cost[9::20, 0] = np.nan
    result = audited(passed, cost, **options)
    assert row(result, "always_cheap").relative_cost.value < 0.8
    assert result.verdict.status == "UNTESTED" and "costs are missing" in result.verdict.sentence


def test_a_model_with_no_cost_gets_the_price_at_which_it_saves_nothing():
    result = audited(MATCHING[:, [0, 0, 1]], [np.nan, 1, 5], control_model="m2")
    assert "m0 has no cost at all. It would save nothing from $5.00" in repr(result)


@pytest.mark.parametrize("counted", ["calls", "input_tokens"])
def test_rows_that_never_ran_are_missing(counted):
    passed, idle = (
        np.random.default_rng(0).permutation(pair(430, 0, 60, 110)),
        np.zeros((600, 2), bool),
    )
    idle[::7, 1] = True
    result = audited(passed * ~idle, np.where(idle, 0, [1, 5]), {counted: np.where(idle, 0, 20)})
    assert (result.metrics.frontier, result.verdict.status) == ("m1", "UNTESTED")
    assert result.metrics.models[1].pass_rate.value == pytest.approx(passed[~idle[:, 1], 1].mean())


@pytest.mark.parametrize("columns", [{}, {"calls": [0, 20]}, {"calls": [np.nan, 20]}])
def test_a_free_models_failures_are_failures(columns):
    result = audited(pair(100, 2, 60), [0, 5], columns)
    assert row(result, "always_cheap").pass_rate.value == pytest.approx(102 / 162)
    assert "takes m0 to be free" in result.verdict.sentence


@pytest.mark.parametrize(
    ("bills", "words"), [([0.02, 1.05], "m0, 500 bills came to 1.0%"), ([2.04, 9], "8.6 times")]
)
def test_bills_far_from_their_tokens_block_a_pass_until_the_user_chooses(bills, words):
    tokens = {"input_tokens": [2e6, 3e5], "output_tokens": 1e4}
    options = {"registry": {"models": PRICES}, "control_model": "m1"}
    verdict = audited(MATCHING, bills, tokens, **options).verdict
    assert verdict.status == "UNTESTED" and words in verdict.sentence
    assert audited(MATCHING, bills, tokens, cost="billed", **options).verdict.status == "PASS"
    estimated = audited(MATCHING, bills, tokens, cost="estimated", **options)
    assert estimated.verdict.strategy == "always_frontier"


def test_a_bill_that_caching_explains_or_that_the_saving_survives_is_no_bar():
    options = {"registry": {"models": PRICES}, "control_model": "m1"}
    for tokens, bills in (([2e6, 3e5], [0.25, 1.05]), ([1e5, 3e5], [0.001, 1.05])):
        columns = {"input_tokens": tokens, "output_tokens": 1e4}
        assert audited(MATCHING, bills, columns, **options).verdict.status == "PASS"


def test_lost_bills_are_no_saving():
    cost = np.tile([[0, 5], [6, 5]], (250, 1))
    verdict = audited(MATCHING, cost, control_model="m1").verdict
    assert verdict.status == "UNTESTED" and "250 bills came to exactly $0" in verdict.sentence


@pytest.mark.parametrize(
    ("passed", "heading"), [(pair(30, 3, 4), "PASS"), (pair(30, 1, 5), "FAIL")]
)
def test_an_open_verdict_says_where_it_is_heading(passed, heading):
    verdict = audited(passed, [1, 5], margin=0.05).verdict
    assert (verdict.status, verdict.heading_for) == ("UNDECIDED", heading)
    assert (
        f"{verdict.more_tasks:,} tasks and run once more, with routing.alpha: 0.01,"
        in verdict.sentence
    )


def test_a_random_pick_is_no_way_to_pass_a_model_that_is_too_weak():
    result = audited(pair(2680, 0, 320, 1000), [1, 9])
    assert (result.verdict.status, result.policies["random"].status) == ("FAIL", "UNTESTED")


@pytest.fixture(scope="module")
def graded():
    scores = np.random.default_rng(0).beta([12, 24, 24], [18, 6, 6], (200, 3))
    return table(scores * 0, [1, 2, 9]).drop("passed").with_columns(score=scores.ravel()), scores


def test_scores_are_compared_as_means(graded):
    outcomes, scores = graded
    result = audit(outcomes, control_model="m2")
    assert (result.verdict.strategy, result.policy.needs) == ("single:m1", [])
    assert f"scores {scores[:, 1].mean():.1%} on 200 tasks" in result.verdict.sentence
    assert row(result, "oracle").pass_rate.value == pytest.approx(scores.max(axis=1).mean())
    assert "price_cascade" not in result.policies
    wide = pl.DataFrame(scores, ["m0", "m1", "m2"]).with_columns(m0_cost=1, m1_cost=2, m2_cost=9)
    assert (
        audit(wide.with_row_index("task"), control_model="m2").verdict.sentence
        == result.verdict.sentence
    )


def test_passed_wins_over_a_score_unless_that_is_named_and_pass_at_makes_passes(graded):
    outcomes, scores = graded
    both = outcomes.with_columns(passed=pl.col("score") > 0.5)
    for source, expected in [
        (both, scores > 0.5),
        ({"path": both, "columns": {"score": "score"}}, scores),
        ({"path": outcomes, "pass_at": 0.7}, scores >= 0.7),
    ]:
        found = row(audit(source, resamples=100), "always_cheap").pass_rate.value
        assert found == pytest.approx(expected[:, 0].mean())
    with pytest.raises(InputError, match="Scale scores"):
        audit(outcomes.with_columns(pl.col("score") * 5))


def test_a_cascade_on_scores_stops_on_the_recorded_check(graded):
    outcomes, scores = graded
    result = audit(outcomes.with_columns(verified=pl.col("score") > 0.7), control_model="m2")
    kept = np.select([scores[:, 0] > 0.7, scores[:, 1] > 0.7], scores.T[:2], scores[:, 2])
    assert row(result, "price_cascade").pass_rate.value == pytest.approx(kept.mean())


@pytest.mark.parametrize(
    ("header", "scale"), [("seconds", 1), ("latency", 1), ("latency_ms", 1000)]
)
def test_latency_is_summed_over_attempts_and_can_bar_a_strategy(header, scale):
    seconds = np.random.default_rng(0).lognormal([2, 1], 0.3, (500, 2))
    outcomes = table(MATCHING, [1, 5]).with_columns(pl.Series(header, scale * seconds.ravel()))
    cascade = row(audit(outcomes, verifier={}), "price_cascade")
    total = seconds[:, 0] + (1 - MATCHING[:, 0]) * seconds[:, 1]
    for found, share in ((cascade.median_seconds, 0.5), (cascade.p95_seconds, 0.95)):
        assert found.value == pytest.approx(np.quantile(total, share, method="inverted_cdf"))
        assert found.low < found.value < found.high < 1.15 * found.value
    limited = audit(outcomes, verifier={}, max_p95_seconds=6)
    assert limited.verdict.status != "PASS" and limited.policy.ladders[0].steps == [
        Step(model="m1")
    ]
    assert "over the limit of 6" in limited.policies["always_cheap"].sentence
    assert audit(outcomes, max_p95_seconds=60).verdict.status == "PASS"


def test_a_latency_that_cannot_be_read_is_ignored_and_named():
    outcomes = table(MATCHING, [1, 5]).with_columns(latency=pl.lit("slow"))
    assert "The column latency is ignored" in repr(audit(outcomes))
    with pytest.raises(InputError, match="no attempt has a time"):
        audit(outcomes, max_p95_seconds=5)


def test_the_tasks_with_tokens_stand_for_all_in_the_cost_of_context():
    tokens = np.where(np.arange(40)[:, None] < 10, 1e6, np.nan)
    columns = {"input_tokens": tokens, "output_tokens": 1e3, "calls": 10}
    result = audited(pair(0, 0, 40), [1, 3], columns, registry={"models": PRICES})
    assert row(result, "price_cascade").context_cost_100.value == pytest.approx(
        40 * (4 + 2e5 * 3e-6)
    )


def test_a_saved_switch_is_confirmed_against_the_frontier_that_it_passed_against(tmp_path):
    audited(MATCHING, [1, 5]).policy.save(path := tmp_path / "mine.yaml")
    result = audited(MATCHING[:, ::-1], [1, 5], policies=[path])
    assert result.metrics.frontier == "m1"
    assert repr(result).startswith("PASS: The saved policy 'mine' passes")
    Policy.ladder([Step(model="m0")]).save(path)
    assert "'mine' passes" in repr(audited(pair(100, 60, 2), [1, 5], policies=[path]))


def test_the_best_model_may_share_the_lowest_price():
    result = audited(np.random.default_rng(0).random((300, 3)) < [0.6, 0.9, 0.75], [1, 1, 50])
    assert result.verdict.sentence.startswith("Use m1: it is the cheapest model, and the best")


def test_the_closing_summary_has_the_gate_the_rank_and_the_spend():
    passed = np.column_stack([np.arange(500) % 2, MATCHING])
    assert audited(passed, [1, 2, 5]).metrics.summary == [
        "The verdict is PASS. Kill gate, which doesn't change that: PASS.",
        "Rank, strongest first, in 2 bands: m2 and m1 | m0.",
        "The runs behind this cost $4,000.",
    ]


def test_failures_that_alone_have_no_bill_never_ran():
    passed = np.random.default_rng(0).random((1000, 2)) < [0.7, 0.82]
    idle = (np.arange(1000) < 160)[:, None] & [False, True]
    result = audited(passed & ~idle, np.where(idle, 0, [1, 5]))
    assert (result.metrics.frontier, result.verdict.status) == ("m1", "UNTESTED")


@pytest.mark.parametrize("real_groups", ["ids", "user"])
def test_a_column_with_one_value_hides_no_groups(real_groups):
    group = np.arange(len(MATCHING))[:, None] // 50
    ids = [f"org__repo{row // 50}-{row}" for row in range(len(MATCHING))]
    frame = table(MATCHING, [1, 5], tasks=ids if real_groups == "ids" else None)
    frame = frame.with_columns(project=pl.lit("acme"))
    frame = frame.with_columns(user=group.repeat(2)) if real_groups == "user" else frame
    assert audit(frame, resamples=300).metrics.held_out == "groups"


def test_a_clearly_better_model_is_the_frontier_however_few_tasks_it_ran():
    passed = 1.0 * (np.random.default_rng(0).random((900, 3)) < [0.7, 0.7, 0.9])
    passed[200:, 2] = np.nan
    result = audited(passed, [1, 3, 9])
    assert (result.metrics.frontier, result.verdict.status) == ("m2", "UNTESTED")


@pytest.mark.parametrize(
    ("seconds", "words"), [([30, 30], "No model is shown"), ([np.nan, 5], "have no time")]
)
def test_speed_that_is_lacking_or_unknown_is_no_reason_to_stay(seconds, words):
    verdict = audited(MATCHING, [1, 5], {"seconds": seconds}, max_p95_seconds=10).verdict
    assert verdict.status == "UNTESTED" and words in verdict.sentence


def test_a_blank_cost_keeps_its_grade():
    cost = np.tile([1.0, 5], (len(MATCHING), 1))
    cost[:35, 0] = np.nan
    result = audited(MATCHING, cost)
    assert result.verdict.status == "PASS" and "at least" in result.metrics.summary[-1]


def test_a_model_with_a_price_is_not_taken_to_be_free():
    result = audited(MATCHING, [0, 5], registry={"models": PRICES})
    assert (result.verdict.status, result.verdict.more_tasks) == ("UNTESTED", None)
