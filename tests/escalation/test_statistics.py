from itertools import permutations, product

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from routeaudit.escalation.cross_validation import threshold
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.curves import GRID, auprc_estimate, curves
from routeaudit.stats.groups import Groups
from routeaudit.stats.shuffles import Nuisance, excess_auroc, excess_error, max_null, shuffles


def test_shuffles_move_whole_clusters_within_their_stratum():
    cluster = np.array([0, 1, 0, 1, 2, 3, 4, 4])
    slot = np.array([1, 0, 0, 1, 0, 0, 0, 1])
    stratum = np.array([0, 0, 0, 0, 1, 1, 0, 0])

    donors = shuffles(cluster, slot, stratum, 300, seed=0)

    assert (donors[0] == np.arange(8)).all()
    assert (np.sort(donors) == np.arange(8)).all()
    assert (slot[donors] == slot).all() and (stratum[donors] == stratum).all()
    assert (cluster[donors[:, 0]] == cluster[donors[:, 2]]).all()
    assert len(np.unique(donors, axis=0)) == 6 * 2


def test_excess_auroc_is_the_lead_over_every_shuffle_within_strata():
    scores, labels = np.array([1.0, 3, 3, 5, 4, 7, 2]), np.array([0, 1, 0, 1, 0, 1, 1], bool)
    every = product(permutations(labels[:3]), permutations(labels[3:]))
    chance = np.mean([roc_auc_score(first + second, scores) for first, second in every])

    excess = excess_auroc(
        scores, labels, Nuisance(np.array([0, 0, 0, 1, 1, 1, 1]), np.ones((1, 7)))
    )

    assert excess == pytest.approx(roc_auc_score(labels, scores) - chance)


def test_a_nuisance_is_removed_as_by_least_squares():
    rng = np.random.default_rng(0)
    strata, covariates, values = rng.integers(0, 9, 80), rng.random((2, 80)), rng.random((3, 80))
    design = np.column_stack([np.eye(9)[strata], *covariates])

    fitted = design @ np.linalg.lstsq(design, values.T)[0]

    assert Nuisance(strata, covariates).removed(values) == pytest.approx(values - fitted.T)


def test_the_error_over_groups_matches_the_spread_of_the_excess():
    rng, group = np.random.default_rng(0), np.arange(600) // 30
    nuisance, found = Nuisance(group, np.ones((1, 600))), []
    for _ in range(400):
        labels = rng.random(600) < 0.4
        scores = rng.standard_normal(600) + labels * rng.standard_normal(20)[group]
        error = excess_error(scores, labels, nuisance, Groups(group))
        found.append([excess_auroc(scores, labels, nuisance), error.size])

    excesses, errors = np.transpose(found)
    assert errors.mean() == pytest.approx(excesses.std(), rel=0.12)


def test_the_maximum_holds_the_error_rate_over_many_scores():
    rng = np.random.default_rng(0)
    spreads = np.array([[0.1], [1], [1], [1], [10]])
    nulls = [spreads * rng.standard_normal((5, 100)) for _ in range(2000)]

    results = [max_null(statistics, 0.05) for statistics in nulls]

    assert np.mean([p.min() <= 0.05 for p, _ in results]) == pytest.approx(0.05, abs=0.015)
    for statistics, (p, bar) in zip(nulls, results, strict=True):
        assert ((p <= 0.05) == (statistics[:, 0] > bar + 1e-5)).all()


def test_curves_and_average_precision_match_scikit_learn_with_ties():
    rng = np.random.default_rng(0)
    labels = rng.random(400) < 0.3
    scores = (labels + rng.standard_normal(400)).round(0)

    roc, precision = curves(scores, labels)
    area = auprc_estimate(Bootstrap(400, 200, 0), scores, labels)

    assert np.trapezoid(roc, GRID) == pytest.approx(roc_auc_score(labels, scores), abs=0.003)
    assert area.value == pytest.approx(average_precision_score(labels, scores))
    assert precision.mean() == pytest.approx(area.value, abs=0.015)
    assert area.low < area.value < area.high


@pytest.mark.parametrize("passing", [10, 19, 50, 199])
def test_a_threshold_keeps_its_false_alarm_rate_on_new_runs(passing):
    rng = np.random.default_rng(0)
    limits = np.array([threshold(rng.random(passing), 0.05) for _ in range(3000)])

    reached = (1 - limits.clip(max=1)).mean()

    assert reached == pytest.approx((passing + 1) // 20 / (passing + 1), abs=0.003)
