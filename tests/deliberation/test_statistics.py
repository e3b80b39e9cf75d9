import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression

from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.calibration import Isotonic, bin_of, ece_estimate
from routeaudit.stats.regression import Logit, odds_ratios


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
        lows.append([ece_estimate(bootstrap, mapped, correct, n).low for n in (np.inf, 0.8)])
    held_fixed, with_the_fit = (np.array(lows) == 0).mean(axis=0)
    assert held_fixed < 0.94 <= with_the_fit


def test_a_few_sure_hits_do_not_prove_calibration():
    assert ece_estimate(Bootstrap(30, 100, 0), np.ones(30), np.ones(30)).high > 0.1


def test_the_isotonic_map_matches_scikit_learn():
    rng = np.random.default_rng(0)
    confidence = rng.integers(10, 95, 500) / 100
    correct, grid = rng.random(500) < confidence**2, np.linspace(0, 1, 333)

    expected = IsotonicRegression(out_of_bounds="clip").fit(confidence, correct).predict(grid)
    assert Isotonic.fit(confidence, correct)(grid) == pytest.approx(expected)


@pytest.fixture
def clustered():
    rng, clusters = np.random.default_rng(0), np.arange(600) // 10
    x = {"a": rng.normal(size=600), "b": rng.normal(size=60)[clusters]}
    chance = expit(x["a"] - 0.5 * x["b"] + rng.normal(size=60)[clusters])
    return x, (rng.random(600) < chance).astype(float), clusters


def test_cluster_robust_odds_ratios_match_statsmodels(clustered):
    x, y, clusters = clustered
    model = sm.Logit(y, sm.add_constant(np.column_stack([*x.values()])))
    fit = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)

    found, separated = odds_ratios(x | {"copy": 2 * x["a"], "flat": np.zeros(600)}, y, clusters)

    assert not separated
    for name, beta, ends in zip(x, fit.params[1:], fit.conf_int()[1:], strict=True):
        ours = [getattr(found[name], end) for end in ("value", "low", "high")]
        assert ours == pytest.approx(np.exp([beta, *ends]))
    assert found["copy"].value is found["flat"].value is None


def test_firth_maximises_the_penalised_likelihood_under_separation():
    x = sm.add_constant(np.linspace(-1, 1, 14))
    y = (x[:, 1] > 0.2).astype(float)

    def loss(beta):
        model = sm.Logit(y, x)
        return -model.loglike(beta) - np.linalg.slogdet(-model.hessian(beta))[1] / 2

    expected = minimize(loss, [0, 0]).x
    assert Logit.fit(x, y, firth=True).coefficients == pytest.approx(expected, abs=1e-3)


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
