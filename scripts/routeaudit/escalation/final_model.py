"""The learned detector as a deployment would run it, and how good its probabilities are."""

import numpy as np

from routeaudit.arrays import Bools, Floats
from routeaudit.escalation.learned import LearnedScorer
from routeaudit.files import Json
from routeaudit.stats.bootstrap import Bootstrap


def final_model(learned: LearnedScorer, bootstrap: Bootstrap) -> Json:
    """Fitted on all runs: a model's score is its `offset` plus each tally times its coefficient."""
    runs, everything = learned.runs, np.ones(len(learned.runs), bool)
    means, scales, weights = learned.fit(everything, runs.failed)
    _, examples = np.unique(learned.models, return_index=True)
    slope, intercept = _platt(_scores(learned, everything), runs.failed)
    return {
        "weights": dict(zip(learned.names, weights / weights.sum(), strict=True)),
        "by_model": {
            runs.table["model"][int(run)]: {
                "offset": -means[run] @ (scales[run] * weights),
                "coefficients": dict(zip(learned.names, scales[run] * weights, strict=True)),
            }
            for run in examples
        },
        "log_odds": {"slope": slope, "intercept": intercept},
    } | _brier(learned, bootstrap)


def _scores(learned: LearnedScorer, train: Bools) -> Floats:
    means, scales, weights = learned.fit(train, learned.runs.failed)
    return np.asarray((learned.final - means) * scales @ weights)


def _platt(scores: Floats, failed: Bools) -> tuple[float, float]:
    """The line that turns a run's score into its log odds of failing."""
    from sklearn.linear_model import LogisticRegression

    # One run of each grade at the mean score keeps the fit finite where a grade is absent.
    fit = LogisticRegression().fit(np.append(scores, [0, 0])[:, None], np.append(failed, [0, 1]))
    return round(float(fit.coef_[0, 0]), 6), round(float(fit.intercept_[0]), 6)


def _brier(learned: LearnedScorer, bootstrap: Bootstrap) -> Json:
    """Held-out Brier scores of the calibrated score, and of the training runs' failure rate."""
    failed = learned.runs.failed
    risk, base_rate = np.empty((2, len(failed)))
    for train in learned.runs.training_sets:
        scores = _scores(learned, train)
        slope, intercept = _platt(scores[train], failed[train])
        risk[~train] = 0.5 + 0.5 * np.tanh((slope * scores[~train] + intercept) / 2)
        base_rate[~train] = failed[train].mean()
    own, plain = bootstrap.means([(risk - failed) ** 2, (base_rate - failed) ** 2])
    return {"brier": own, "brier_of_base_rate": plain}
