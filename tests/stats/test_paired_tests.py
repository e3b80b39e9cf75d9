from unittest.mock import patch

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests

import planted
from planted import just_past_the_margin, pass_rate, saving_rate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.comparison import compare_one
from routeaudit.stats.groups import Groups
from routeaudit.stats.margin import DEFAULT, Margin
from routeaudit.stats.noninferiority import Differences, holm
from routeaudit.stats.paired import Paired, Sides
from routeaudit.stats.ranking import auroc_estimate
from routeaudit.stats.sample_size import outlook
from routeaudit.stats.sequential import decide

MARGIN = 0.05


def counted(wins, losses, n):
    return Differences(np.array([1.0, -1, 0]), np.array([wins, losses, n - wins - losses], float))


def at_most(share, limit, trials):
    """Within simulation error."""
    return stats.binomtest(round(share * trials), trials, limit, "greater").pvalue > 0.05


@pytest.mark.parametrize(
    ("wins", "losses", "n"), [(3, 9, 60), (0, 4, 30), (31, 32, 500), (4, 0, 50)]
)
def test_the_spread_is_that_of_the_constrained_likelihood(wins, losses, n):
    def misfit(win):
        chances = [win, win + MARGIN, 1 - 2 * win - MARGIN]
        return -stats.multinomial.logpmf([wins, losses, n - wins - losses], n, chances)

    win = optimize.minimize_scalar(misfit, bounds=(0, 0.47), options={"xatol": 1e-10}).x
    expected = np.sqrt(2 * win + MARGIN - MARGIN**2)
    assert counted(wins, losses, n).spread(-MARGIN) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("null", [-0.3, -0.02])
def test_the_spread_of_scores_is_what_a_general_optimiser_finds(null):
    seen = np.random.default_rng(0).uniform(-0.3, 0.4, 12)
    gaps = np.append(seen, -1.5) - null
    best = optimize.minimize(
        lambda chances: -np.log(chances[:-1]).sum(),
        np.full(13, 1 / 13),
        bounds=[(1e-9, 1)] * 13,
        constraints={"type": "eq", "fun": lambda chances: [chances.sum() - 1, chances @ gaps]},
        tol=1e-12,
    )
    expected = np.sqrt(best.x @ gaps**2)
    assert Differences.of(seen, -1.5).spread(null) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("n", [10, 20, 50, 52, 100, 202])
def test_the_exact_chance_of_a_false_pass_is_at_most_five_percent(n):
    counts = [(wins, losses) for wins in range(n + 1) for losses in range(n + 1 - wins)]
    passing = [(w, x, n - w - x) for w, x in counts if counted(w, x, n).p_above(-MARGIN) <= 0.05]
    for win in np.linspace(1e-9, 0.4, 21):
        chances = [win, win + MARGIN, 1 - 2 * win - MARGIN]
        assert stats.multinomial.pmf(passing, n, chances).sum() <= 0.05


def test_the_default_margin_is_the_tightest_of_its_bounds():
    assert [*map(DEFAULT.at, (0.035, 0.5, 0.91, 0.99))] == [0.0035, 0.05, 0.05, 0.01]
    assert Margin.of(0.2).at(0.99) == 0.2


@pytest.mark.parametrize("rate", [0.08, 0.75, 0.97])
@pytest.mark.parametrize("quality", [planted.passes, planted.scores, planted.rare_zeros])
def test_a_candidate_just_past_the_margin_rarely_passes(quality, rate):
    assert at_most(pass_rate(quality, 300, rate, just_past_the_margin(rate), 400), 0.05, 400)


@pytest.mark.parametrize("rate", [0.08, 0.75])
@pytest.mark.parametrize("sizes", [planted.EQUAL_GROUPS, planted.SWE_BENCH], ids=["even", "uneven"])
def test_gaps_that_vary_by_group_rarely_pass(sizes, rate):
    study = planted.varying_by_group(sizes, 0.1), sum(sizes), rate, just_past_the_margin(rate), 300
    assert at_most(pass_rate(*study, sizes=sizes), 0.05, 300)
    assert pass_rate(*study) > 0.2


@pytest.mark.parametrize("spreads", [(1.5, 1.5), (1.5, 0.3)])
def test_skewed_costs_with_no_saving_rarely_pass(spreads):
    assert at_most(saving_rate(200, 0, 600, spreads), 0.04, 600)
    assert saving_rate(200, 0.8, 50, spreads) > 0.85


def test_the_default_margin_keeps_the_power_of_five_points_at_75_percent():
    default, plain = (
        pass_rate(planted.passes, 500, 0.75, 0, 200, margin=Margin.of(m)) for m in (None, MARGIN)
    )
    assert default == plain > 0.7


def test_a_pass_needs_a_lower_cost_per_solved_task():
    quality = Sides(np.full(2000, 0.57), np.full(2000, 0.6))
    tests = [
        compare_one(Paired.complete(quality, Sides(np.full(2000, cost), np.ones(2000))), DEFAULT)
        for cost in (0.97, 0.9)
    ]
    assert [test.status for test in tests] == ["UNDECIDED", "PASS"]
    assert tests[0].finding("it", "that").endswith("but costs no less per solved task")


def test_the_tasks_said_to_decide_give_the_promised_power():
    sample = Sides(*np.repeat([[1.0, 0], [0, 1], [1, 1], [0, 0]], [10, 12, 63, 15], axis=0).T)
    cost = Sides(np.ones(100), np.full(100, 2))
    ahead = outlook({"it": Paired.complete(sample, cost)}, DEFAULT, 0.05)
    draws = np.random.default_rng(0).multinomial(100 + ahead.tasks, [0.10, 0.12, 0.78], 2000)
    power = np.mean(
        [counted(w, x, 100 + ahead.tasks).p_above(-MARGIN) <= 0.01 for w, x, _ in draws]
    )
    assert ahead.passing and power == pytest.approx(0.8, abs=0.03)


def test_following_the_advice_of_an_open_verdict_keeps_the_error_rate():
    assert at_most(planted.pass_rate_looking_again(200, 0.75, -0.051, 600), 0.05, 600)


def test_the_group_error_is_the_jackknifes_where_groups_are_even():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(12), 30)
    values = rng.normal(size=12)[group] + rng.normal(size=360)
    fit = sm.OLS(values, np.ones(360)).fit(cov_type="cluster", cov_kwds={"groups": group})
    error = Groups(group).error(values - values.mean())
    assert (error.size, error.degrees) == (pytest.approx(fit.bse[0], rel=0.01), 11)


def test_intervals_cover_the_truth_where_groups_differ():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(12), planted.SWE_BENCH)
    bootstraps = [Bootstrap(500, 200, 0, groups=groups) for groups in (Groups(group), None)]
    covered = []
    for _ in range(200):
        passed = rng.random(500) < rng.beta(6, 4, 12)[group]
        found = [bootstrap.rate(passed) for bootstrap in bootstraps]
        covered.append([one.low <= 0.6 <= one.high for one in found])
    assert np.mean(covered, axis=0)[0] > 0.92 > 0.6 > np.mean(covered, axis=0)[1]
    scores = passed * rng.normal(0, 2, 12)[group] + rng.normal(size=500)
    wide, narrow = (np.ptp(auroc_estimate(b, scores, passed).ends) for b in bootstraps)
    assert wide > 2 * narrow


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=8))
def test_holm_matches_statsmodels(p_values):
    with patch("gc.collect"):  # statsmodels calls it each time, which takes most of a second.
        expected = multipletests(p_values, method="holm")[0]
    assert [*holm(np.array(p_values))] == [*expected]


def anytime_verdicts(rate, gap, tasks, trials):
    rng = np.random.default_rng(0)
    draws = (planted.passes(rng, tasks, rate, gap) for _ in range(trials))
    return np.array([decide(*drawn, DEFAULT)[0] for drawn in draws])


@pytest.mark.parametrize("rate", [0.08, 0.75, 0.97])
def test_checking_after_every_task_keeps_the_error_rate(rate):
    verdicts = anytime_verdicts(rate, -DEFAULT.at(rate), tasks=1000, trials=500)
    assert all(at_most((verdicts == wrong).mean(), 0.05, 500) for wrong in ("PASS", "FAIL"))


def test_the_anytime_test_decides_clear_cases_but_passes_none_before_the_saving_can_be_shown():
    assert (anytime_verdicts(0.75, 0.05, 500, 50) == "PASS").mean() > 0.9
    assert (anytime_verdicts(0.75, -0.2, 500, 50) == "FAIL").mean() > 0.9
    assert decide(np.ones(30), np.zeros(30), Margin.of(0.5)) == ("PASS", 10)
