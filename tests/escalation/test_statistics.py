from itertools import permutations, product

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from routeaudit.escalation.cross_validation import threshold
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.curves import GRID, auprc_estimate, curves
from routeaudit.stats.shuffles import excess_auroc, max_null, shuffles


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

    excess = excess_auroc(scores, labels, np.array([0, 0, 0, 1, 1, 1, 1]))

    assert excess == pytest.approx(roc_auc_score(labels, scores) - chance)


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
