import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from routeaudit.stats.bootstrap import MAX_BLOCKS, Bootstrap
from routeaudit.stats.folds import group_folds
from routeaudit.stats.groups import Groups
from routeaudit.stats.ranking import auroc, auroc_estimate, resampled_auroc


def ends(estimate):
    return estimate.low, estimate.high


def test_a_rate_of_independent_units_gets_wilsons_interval():
    values = np.arange(200) < 170
    expected = proportion_confint(170, 200, method="wilson")
    assert ends(Bootstrap(200, 5000, 0).rate(values)) == pytest.approx(expected, abs=0.002)


def test_a_difference_agrees_with_scipys_bootstrap():
    values = np.random.default_rng(0).choice([-1, 0, 0, 0, 1], 400)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert ends(Bootstrap(400, 9999, 1).difference(values)) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("units", [100, 5 * MAX_BLOCKS])
def test_a_normal_mean_gets_students_interval(units):
    values = np.random.default_rng(0).normal(10, 2, units)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    found = ends(Bootstrap(units, 3000, 0).mean(values))
    assert found == pytest.approx((low, high), abs=0.05 * (high - low))


def test_copies_within_a_cluster_add_no_certainty():
    values = np.random.default_rng(0).random(50) < 0.5
    clustered = Bootstrap(np.repeat(np.arange(50), 8), 1000, 0).rate(np.repeat(values, 8))
    assert ends(clustered) == pytest.approx(ends(Bootstrap(50, 1000, 0).rate(values)))


def test_agreement_on_every_unit_is_not_certainty():
    bootstrap = Bootstrap(20, 500, 0)
    assert bootstrap.rate(np.ones(20)).low < 0.85
    assert bootstrap.difference(np.zeros(20)).high > 0.1
    assert auroc_estimate(bootstrap, np.arange(20), np.arange(20) > 14).low < 0.6


def test_what_cant_be_estimated_has_a_reason():
    bootstrap = Bootstrap(3, 200, 0)
    for estimate in (bootstrap.mean([1, np.nan, 2]), bootstrap.mean([1, 2, 3], np.zeros(3, bool))):
        assert estimate.value is None
        assert estimate.reason
    assert bootstrap.mean([1, np.nan, 2], np.array([True, False, True])).value == 1.5


def test_auroc_matches_the_reference_with_ties():
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(0, 6, (4, 60)).astype(float), rng.random(60) < 0.4
    assert auroc(scores, labels) == pytest.approx([roc_auc_score(labels, row) for row in scores])

    bootstrap = Bootstrap(np.arange(60) // 2, 100, 0)
    weights = bootstrap.weights[:5, bootstrap.block]
    expected = [roc_auc_score(labels, scores[0], sample_weight=row) for row in weights]
    assert resampled_auroc(bootstrap, scores[0], labels)[:5] == pytest.approx(expected)
    assert auroc_estimate(bootstrap, scores[0], np.ones(60)).value is None


def test_folds_hold_out_whole_groups_where_there_are_five():
    groups = np.random.default_rng(0).integers(0, 14, 300)
    folds, grouped = group_folds(Groups.of(groups), seed=0)
    assert grouped
    assert all(len(set(folds[groups == group])) == 1 for group in range(14))
    assert not group_folds(Groups.of(groups % 4), seed=0)[1]
