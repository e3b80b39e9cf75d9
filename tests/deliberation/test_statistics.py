from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import t

from routeaudit.deliberation.crossfit import FIT_NOISE
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.calibration import Isotonic, bin_of, ece_estimate, ece_range
from routeaudit.stats.regression import firth_logit, odds_ratios


def test_bins_are_closed_on_the_right():
    assert bin_of([0, 0.1, 0.11, 0.1 + 0.2, 0.7, 0.9, 0.91, 1]).tolist() == [0, 0, 1, 2, 6, 8, 9, 9]


@pytest.mark.parametrize("gap", [0, 0.03, 0.2])
def test_the_ece_interval_covers_the_truth_even_at_zero(gap):
    rng, bootstrap = np.random.default_rng(0), Bootstrap(np.arange(900) // 3, 300, 0)
    covered = []
    for _ in range(150):
        confidence = rng.uniform(0.2, 1, 900)
        correct = np.repeat(rng.random(300), 3) < confidence - gap
        found = ece_estimate(bootstrap, confidence, correct.astype(float))
        covered.append(found.low <= gap <= found.high)
        assert found.high - found.low < 0.2
    assert np.mean(covered) >= 0.92


def test_the_ece_interval_of_a_cross_fitted_map_reaches_zero():
    rng, bootstrap = np.random.default_rng(0), Bootstrap(600, 200, 0)
    folds, lows = np.arange(600) % 5, []
    for _ in range(150):
        confidence, correct = rng.choice([0.4, 0.65, 0.9], 600), 1.0 * (rng.random(600) < 0.5)
        mapped = np.empty(600)
        for held in (folds == fold for fold in range(5)):
            mapped[held] = Isotonic.fit(confidence[~held], correct[~held])(confidence[held])
        lows.append([ece_estimate(bootstrap, mapped, correct, by).low for by in (1, FIT_NOISE)])
    held_fixed, with_the_fit = (np.array(lows) == 0).mean(axis=0)
    assert held_fixed < 0.94 <= with_the_fit


def test_the_range_of_the_ece_holds_every_way_to_settle_its_open_grades():
    rng, bootstrap = np.random.default_rng(0), Bootstrap(40, 10, 0)
    confidence, correct = rng.choice([0.15, 0.55, 0.65, 0.95], 40), rng.integers(0, 2, 40) * 1.0
    settled = [
        ece_estimate(bootstrap, confidence, np.append(way, correct[6:])).value
        for way in product([0, 1], repeat=6)
    ]

    lowest, highest = ece_range(confidence, np.append([np.nan] * 6, correct[6:]))

    assert highest == pytest.approx(max(settled))
    assert min(settled) - 2 / 40 <= lowest <= min(settled) + 1e-12


def test_a_few_sure_hits_do_not_prove_calibration():
    assert ece_estimate(Bootstrap(30, 100, 0), np.ones(30), np.ones(30)).high > 0.1


def test_the_isotonic_map_matches_the_max_min_formula():
    rng = np.random.default_rng(0)
    confidence = rng.integers(2, 19, 500) / 20
    correct, grid = rng.random(500) < confidence**2, np.linspace(0, 1, 333)
    levels = np.unique(confidence)

    def accuracy(low, high):
        return correct[(low <= confidence) & (confidence <= high)].mean()

    fitted = [
        max(min(accuracy(low, high) for high in levels[at:]) for low in levels[: at + 1])
        for at in range(len(levels))
    ]
    assert Isotonic.fit(confidence, correct)(grid) == pytest.approx(np.interp(grid, levels, fitted))


def test_confidences_that_differ_only_by_rounding_share_a_knot():
    fitted = Isotonic.fit([0.3, 0.1 + 0.2, 0.9], [0, 1, 1])

    assert fitted.accuracy.tolist() == [0.5, 1]


@pytest.fixture
def clustered():
    rng, clusters = np.random.default_rng(0), np.arange(600) // 10
    x = {"a": rng.normal(size=600), "b": rng.normal(size=60)[clusters]}
    chance = expit(x["a"] - 0.5 * x["b"] + rng.normal(size=60)[clusters])
    return x, (rng.random(600) < chance).astype(float), clusters


def log_likelihood(beta, x, y):
    return (y * (x @ beta) - np.logaddexp(0, x @ beta)).sum()


def information(beta, x):
    return sum(p * (1 - p) * np.outer(row, row) for row, p in zip(x, expit(x @ beta), strict=True))


def test_cluster_robust_odds_ratios_match_the_sandwich_formula(clustered):
    x, y, clusters = clustered
    design = np.column_stack([np.ones(600), *x.values()])
    betas = minimize(lambda b: -log_likelihood(b, design, y), np.zeros(3), jac="3-point").x
    residuals, bread = y - expit(design @ betas), np.linalg.inv(information(betas, design))
    scores = [design[clusters == c].T @ residuals[clusters == c] for c in range(60)]
    variance = 60 / 59 * 599 / 597 * bread @ sum(np.outer(s, s) for s in scores) @ bread
    margins = t.ppf(0.975, 59) * np.sqrt(np.diag(variance))

    found, separated = odds_ratios(x | {"copy": 2 * x["a"], "flat": np.zeros(600)}, y, clusters)

    assert not separated
    for name, beta, margin in zip(x, betas[1:], margins[1:], strict=True):
        ours = [found[name].value, found[name].low, found[name].high]
        assert ours == pytest.approx(np.exp([beta, beta - margin, beta + margin]))
    assert found["copy"].value is found["flat"].value is None


def test_firth_maximises_the_penalised_likelihood_under_separation():
    x = np.column_stack([np.ones(14), np.linspace(-1, 1, 14)])
    y = (x[:, 1] > 0.2).astype(float)

    def loss(beta):
        return -log_likelihood(beta, x, y) - np.linalg.slogdet(information(beta, x))[1] / 2

    expected = minimize(loss, [0, 0]).x
    assert firth_logit(x, y, np.arange(14))[0] == pytest.approx(expected, abs=1e-3)


def test_separation_is_reported_and_gives_no_absurd_ratio(clustered):
    x, y, clusters = clustered
    flag = (np.arange(600) % 20 == 0).astype(float)

    for predictors, outcome in [(x, (x["a"] > 0) * 1.0), (x | {"flag": flag}, np.maximum(y, flag))]:
        plain, separated = odds_ratios(predictors, outcome, clusters)
        assert separated
        assert all("separate" in ratio.reason for ratio in plain.values())
        firth, separated = odds_ratios(predictors, outcome, clusters, firth=True)
        assert not separated
        assert all(r.value is None or r.value < 1000 for r in firth.values())
    assert firth["flag"].low > 1
