"""The learned detector as a deployment would run it, and how good its probabilities are."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from routeaudit.arrays import Bools, Floats
from routeaudit.escalation.learned import LearnedScorer
from routeaudit.results.escalation import LearnedModel, LinearScore, LogOdds
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap


def final_model(learned: LearnedScorer, bootstrap: Bootstrap) -> LearnedModel:
    runs, everything = learned.runs, np.ones(len(learned.runs), bool)
    means, scales, weights = learned.fit(everything, runs.failed)
    _, examples = np.unique(learned.models, return_index=True)
    brier, brier_of_base_rate = _brier(learned, bootstrap)

    def by_tally(values: Floats) -> dict[str, float]:
        return dict(zip(learned.names, values.tolist(), strict=True))

    return LearnedModel(
        weights=by_tally(weights / weights.sum()),
        by_model={
            runs.table["model"][int(run)]: LinearScore(
                offset=float(-means[run] @ (scales[run] * weights)),
                coefficients=by_tally(scales[run] * weights),
            )
            for run in examples
        },
        log_odds=_platt(_scores(learned, everything), runs.failed),
        brier=brier,
        brier_of_base_rate=brier_of_base_rate,
    )


def _scores(learned: LearnedScorer, train: Bools) -> Floats:
    means, scales, weights = learned.fit(train, learned.runs.failed)
    return np.asarray((learned.final - means) * scales @ weights)


def _platt(scores: Floats, failed: Bools) -> LogOdds:
    # One run of each grade at the mean score keeps the fit finite where a grade is absent.
    fit = LogisticRegression().fit(np.append(scores, [0, 0])[:, None], np.append(failed, [0, 1]))
    slope, intercept = float(fit.coef_[0, 0]), float(fit.intercept_[0])
    return LogOdds(slope=round(slope, 6), intercept=round(intercept, 6))


def _brier(learned: LearnedScorer, bootstrap: Bootstrap) -> list[Estimate]:
    """Held-out Brier scores of the calibrated score, and of the training runs' failure rate."""
    failed = learned.runs.failed
    risk, base_rate = np.empty((2, len(failed)))
    for train in learned.runs.training_sets:
        scores = _scores(learned, train)
        line = _platt(scores[train], failed[train])
        risk[~train] = expit(line.slope * scores[~train] + line.intercept)
        base_rate[~train] = failed[train].mean()
    return bootstrap.means([(risk - failed) ** 2, (base_rate - failed) ** 2])
