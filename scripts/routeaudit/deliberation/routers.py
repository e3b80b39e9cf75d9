"""Counterfactual routers. Each scores a block's valid candidates, and ties share the pick."""

import polars as pl

from routeaudit.deliberation.ratios import CORRECT, VALID, Ratio

ROUTABLE = "blocks with a valid candidate"
_RANK = pl.col("rank")
SCORES = {
    "argmax": _RANK,
    "random": _RANK * 0,
    "first": -pl.col("id").cast(pl.Float64),
    "majority": pl.col("votes"),
    "weighted_vote": pl.col("weighted_votes"),
    "calibrated": pl.col("calibrated"),
    "best_model": pl.col("base_rate").round(12),
    "learned": pl.col("learned").round(12),
    "oracle": CORRECT,
}
# How the most confident candidates are told apart.
TIE_RULES = {
    "worst": -CORRECT,
    "first": SCORES["first"],
    "last": -SCORES["first"],
    "best": CORRECT,
}


def _success(score: pl.Expr, among: pl.Expr = VALID) -> pl.Expr:
    """On each of a block's rows, the share of its best-scored candidates that are correct."""
    scored = pl.when(among).then(score.cast(pl.Float64).fill_null(-1))
    return CORRECT.filter(scored == scored.max()).mean().over("block")


def with_successes(polls: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    return polls.with_columns(**{f"router_{name}": _success(SCORES[name]) for name in names})


def routers(names: list[str]) -> dict[str, Ratio]:
    """Each router's success, and its paired gain over a random pick."""
    first, random = pl.col("first"), pl.col("router_random")
    success = {f"router_{n}": Ratio(pl.col(f"router_{n}"), first, ROUTABLE) for n in names}
    return success | {
        f"gain_{name}": Ratio(pl.col(f"router_{name}") - random, first, ROUTABLE, signed=True)
        for name in names
        if name != "random"
    }


def leads() -> dict[str, Ratio]:
    """Over the best model alone. A score that only tells the models apart beats chance too."""
    first, best = pl.col("first"), pl.col("router_best_model")
    return {
        f"lead_{name}": Ratio(pl.col(f"router_{name}") - best, first, ROUTABLE, signed=True)
        for name in ("argmax", "calibrated")
    }


def tie_rules() -> dict[str, Ratio]:
    tied = VALID & _RANK.eq(_RANK.filter(VALID).max())
    return {
        f"ties_{name}": Ratio(_success(score, tied), pl.col("first"), ROUTABLE)
        for name, score in TIE_RULES.items()
    }
