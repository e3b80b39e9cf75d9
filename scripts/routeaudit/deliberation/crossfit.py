"""All that is learned from the grades. No problem is scored by a fit that has seen it."""

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from routeaudit.arrays import Floats, Ints
from routeaudit.deliberation.ratios import CONFIDENCE, SCORED, VALID
from routeaudit.stats.calibration import Isotonic
from routeaudit.stats.regression import standardised

FOLDS, MIN_PROBLEMS = 5, 10
# A model with fewer graded candidates than this shares the whole pool's map.
MIN_OWN_MAP = 50
POOL = "*"
# A held-out figure varies with its fit too, which saw all but one fold.
FIT_NOISE = (1 + FOLDS / (FOLDS - 1)) ** 0.5
_MOST_LEVELS = 20


def problem_folds(polls: pl.DataFrame, seed: int) -> Ints:
    """Each row's fold of problems, stratified by tier. It takes `FOLDS` problems."""
    _, first, problem = np.unique(polls["trace"], return_index=True, return_inverse=True)
    tier = polls["tier"].rank("dense").fill_null(0).to_numpy()[first]
    sizes = np.bincount(tier)
    # A tier that is too small to reach every fold is split along with the largest.
    strata = np.where(sizes[tier] >= FOLDS, tier, sizes.argmax())
    splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed % 2**32)
    folds = np.empty(len(first), int)
    for fold, (_, held_out) in enumerate(splitter.split(first, strata)):
        folds[held_out] = fold
    return folds[problem]


def _fitted_apart(polls: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The pool's scored candidates, and in a mixed pool each model's."""
    scored = polls.filter(SCORED)
    models = scored.sort("model").partition_by("model")
    own = {rows["model"][0]: rows for rows in models if MIN_OWN_MAP <= len(rows) < len(scored)}
    return {POOL: scored} | own


def fit_maps(polls: pl.DataFrame) -> dict[str, Isotonic]:
    return {
        model: Isotonic.fit(rows["confidence"].to_numpy(), rows["correct"].to_numpy())
        for model, rows in _fitted_apart(polls).items()
    }


def _flat_maps(polls: pl.DataFrame) -> dict[str, Isotonic]:
    """Maps that ignore the score, and give the accuracy."""
    return {
        model: Isotonic(np.zeros(1), rows["correct"].to_numpy().mean(keepdims=True))
        for model, rows in _fitted_apart(polls).items()
    }


def with_cross_fits(polls: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Adds three held-out chances of being right, which are null if there are too few problems."""
    calibrated, base_rate, learned = np.full((3, len(polls)), np.nan)
    graded = polls.filter(SCORED)
    if graded["trace"].n_unique() >= MIN_PROBLEMS:
        folds, x = problem_folds(polls, seed), _features(polls)
        valid, correct = polls["valid"].to_numpy(), polls["correct"].to_numpy()
        slim = polls.select("model", "confidence", "correct", "valid")
        for fold in range(FOLDS):
            held, training = folds == fold, slim.filter(folds != fold)
            if training.select(SCORED.any()).item():
                calibrated[held] = _mapped(slim.filter(held), fit_maps(training))
                base_rate[held] = _mapped(slim.filter(held).fill_null(0), _flat_maps(training))
                coefficients = _ridge_logit(x[valid & ~held], correct[valid & ~held])
                # Rounded, so that the last bits of one processor's sums split no tie.
                learned[held] = expit(x[held] @ coefficients).round(10)
    return polls.with_columns(
        calibrated=pl.when(SCORED).then(pl.Series(calibrated, nan_to_null=True)),
        base_rate=pl.when(VALID).then(pl.Series(base_rate, nan_to_null=True)),
        learned=pl.when(VALID).then(pl.Series(learned, nan_to_null=True)),
    )


def _ridge_logit(x: Floats, correct: Floats) -> Floats:
    """The intercept is a column of `x`, so its penalty keeps it finite where all grades agree."""
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    # The library insists on both grades. Rows of zeros supply them, and don't move the fit.
    model.fit(np.vstack([x, np.zeros((2, x.shape[1]))]), np.append(correct, [0, 1]))
    return np.asarray(model.coef_[0])


def _mapped(polls: pl.DataFrame, maps: dict[str, Isotonic]) -> Floats:
    confidence = polls["confidence"].to_numpy()
    mapped = maps[POOL](confidence)
    for model in maps.keys() - {POOL}:
        own = (polls["model"] == model).to_numpy()
        mapped[own] = maps[model](confidence[own])
    return mapped


def _features(polls: pl.DataFrame) -> Floats:
    """Only what a router knows before anyone speaks."""
    confidence = CONFIDENCE.fill_null(0)
    common = polls["model"].value_counts().sort("count", "model", descending=True)["model"]
    features = polls.select(
        "top",
        "round",
        "turn",
        *((pl.col("model") == m).alias(f"{i}") for i, m in enumerate(common[:_MOST_LEVELS])),
        confidence=confidence,
        lead=confidence - confidence.mean().over("block"),
        agreement=(pl.col("votes") / pl.col("size")).fill_null(0),
    )
    columns = features.cast(pl.Float64).to_numpy().T
    return np.column_stack([np.ones(len(polls)), *map(standardised, columns)])
