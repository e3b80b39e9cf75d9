import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold

from routeaudit.stats.folds import group_folds, random_folds
from routeaudit.stats.groups import Groups
from routeaudit.stats.ranking import auroc


def numbered(splitter, units, groups=None):
    fold = np.empty(units, int)
    for number, (_, held_out) in enumerate(splitter.split(fold, groups=groups)):
        fold[held_out] = number
    return fold


@pytest.mark.parametrize("units", [2, 4, 5, 23])
def test_random_folds_match_scikit_learn(units):
    shuffled = np.random.default_rng(3).permutation(units)
    assert [*random_folds(units, 3)] == [*numbered(KFold(min(5, units)), units)[shuffled]]


@pytest.mark.parametrize("count", [6, 10, 40])
def test_group_folds_match_scikit_learn(count):
    groups = Groups.of(np.r_[:count, np.random.default_rng(0).integers(0, count, 60)])
    labels = np.random.default_rng(3).permutation(count)[groups.group]
    expected = numbered(GroupKFold(min(10, count)), len(labels), labels)
    assert [*group_folds(groups, 3)[0]] == [*expected]


@pytest.mark.parametrize("levels", [1, 3, 1000])
def test_auroc_matches_scikit_learn_with_ties(levels):
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(0, levels, (4, 50)), rng.random(50) < 0.4
    assert auroc(scores, labels) == pytest.approx([roc_auc_score(labels, row) for row in scores])


def test_auroc_is_undefined_with_a_missing_score_or_none():
    assert np.isnan(auroc([[1, np.nan, 2], [1, 3, 2]], [1, 0, 0])).tolist() == [True, False]
    assert np.isnan(auroc([], []))
