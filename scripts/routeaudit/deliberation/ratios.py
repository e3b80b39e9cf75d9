"""The definition of every metric that is one total over another, each with its denominator."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from routeaudit.deliberation.grades import ADOPTION, GRADES, ORIGINS
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap

CONFIDENCE, CORRECT, CHOSEN = pl.col("confidence"), pl.col("correct"), pl.col("chosen")
VALID, SPEAKS, JUDGED_AS = pl.col("valid"), pl.col("speaks"), pl.col("judged_as")
SCORED = VALID & CONFIDENCE.is_not_null()
DIVERGED = 1 - pl.col("spoken_equivalent")
SHIFT = pl.col("spoken_correct") - CORRECT
CLASSES = [*ORIGINS, "novel"]


@dataclass(frozen=True)
class Ratio:
    """The mean of `value` over the rows, weighted by `weight`. A null in either drops a row."""

    value: pl.Expr
    weight: pl.Expr
    over: str
    """The denominator in words."""
    unit: Literal["block", "id"] = "block"
    """What `n` counts."""
    signed: bool = False


def in_block(values: pl.Expr) -> pl.Expr:
    return values.sum().over("block")


def prepared(polls: pl.DataFrame) -> pl.DataFrame:
    """Drop the grades that are still undecided, and add what the definitions share."""
    polls = polls.with_columns(
        pl.col(*GRADES, *ORIGINS, *ADOPTION).fill_nan(None),
        # A candidate is `extracted` even where its grade is undecided.
        extracted=CORRECT.is_not_null() | pl.col("answer").is_not_null(),
        valid=CORRECT.fill_nan(None).is_not_null(),
        rank=CONFIDENCE.fill_null(-1),
        open_origin=pl.any_horizontal(pl.col(ORIGINS).is_nan().fill_null(False)),
    )
    return polls.with_columns(
        right=in_block(CORRECT),
        options=in_block(VALID),
        size=pl.len().over("block"),
        first=pl.col("block").is_first_distinct(),
    )


def routing() -> dict[str, Ratio]:
    right, options, first = pl.col("right"), pl.col("options"), pl.col("first")
    # A correct row's rank among the valid, less its rank among the correct, counts those it beats.
    among_valid, among_correct = (
        pl.when(kept).then("rank").rank().over("block") for kept in (VALID, CORRECT == 1)
    )
    wrong, invalid = options - right, ~pl.col("extracted")
    graded = VALID | invalid
    return {
        "cra": Ratio(CORRECT, CHOSEN, "blocks whose selection is valid"),
        "hrwp": Ratio(
            CORRECT.fill_null(0),
            CHOSEN * (right > 0) * graded,
            "blocks with a selection and a valid correct candidate",
        ),
        "mcr": Ratio(
            (CORRECT == 0) & (right > 0),
            CHOSEN * (VALID & (options > 1)),
            "blocks with a valid selection and a valid alternative",
        ),
        "pcca": Ratio(
            (among_valid - among_correct) / wrong,
            pl.when(right > 0, wrong > 0).then(1 / right),
            "blocks with both correct and wrong valid candidates",
        ),
        "ctr": Ratio(
            in_block(pl.col("top")) > 1,
            first & (pl.col("size") > 1),
            "blocks with two or more candidates",
        ),
        "selected_invalid": Ratio(invalid, CHOSEN, "blocks with a selection"),
        "selected_invalid_when_solvable": Ratio(
            invalid, CHOSEN * (right > 0), "blocks with a selection and a valid correct candidate"
        ),
    }


def validity() -> dict[str, Ratio]:
    graded = pl.any_horizontal(pl.col("spoken", *GRADES[1:]).is_not_null())
    return {
        "valid_rate": Ratio(pl.col("extracted"), pl.lit(1), "candidates", "id"),
        "stated_rate": Ratio(CONFIDENCE.is_not_null(), pl.lit(1), "candidates", "id"),
        "spoken_valid_rate": Ratio(graded, SPEAKS * pl.col("spoke").any(), "public messages"),
    }


def calibration(confidence: pl.Expr = CONFIDENCE) -> dict[str, Ratio]:
    over = "valid candidates with a confidence"
    return {
        "accuracy": Ratio(CORRECT, VALID, "valid candidates", "id"),
        "mean_confidence": Ratio(confidence, SCORED, over, "id"),
        "overconfidence": Ratio(confidence - CORRECT, SCORED, over, "id", signed=True),
        "brier": Ratio((confidence - CORRECT) ** 2, SCORED, over, "id"),
    }


def commitment() -> dict[str, Ratio]:
    pairs = "selected pairs with a valid poll and a valid public answer"
    valid = SPEAKS * pl.col("extracted")
    divergent, changed = valid * DIVERGED, "divergent pairs"
    kept = (pl.col("spoken_equivalent") == 1) & pl.col("extracted")
    ratios = {
        "divergence": Ratio(DIVERGED, valid, pairs),
        "divergence_upper": Ratio(
            ~kept.fill_null(False),
            SPEAKS * DIVERGED.is_not_null().any(),
            "selected pairs, counting invalid and undecided ones as divergent",
        ),
        "helped": Ratio(SHIFT > 0, divergent, changed),
        "hurt": Ratio(SHIFT < 0, divergent, changed),
        "npcs": Ratio(SHIFT, valid, pairs, signed=True),
        "npcs_conditional": Ratio(SHIFT, divergent, changed, signed=True),
    }
    traced = divergent * pl.col("spoken").is_not_null()
    unclaimed, changed = pl.lit(True), "divergent pairs whose public answer is on record"
    for name in CLASSES:
        fits = unclaimed if name == "novel" else pl.col(name).fill_null(0) == 1
        member = fits & unclaimed
        ratios[f"class_{name}"] = Ratio(member, traced, changed)
        ratios[f"matches_{name}"] = Ratio(fits, traced, changed)
        ratios[f"npcs_{name}"] = Ratio(
            SHIFT, traced * member, "divergent pairs of that origin", signed=True
        )
        unclaimed = unclaimed & ~fits
    return ratios | {"origin_undecided": Ratio(pl.col("open_origin"), traced, changed)}


def _columns(polls: pl.DataFrame, ratio: Ratio) -> pl.DataFrame:
    value, weight = pl.col("value"), pl.col("weight")
    parts = polls.select(
        unit=ratio.unit, value=ratio.value.cast(pl.Float64), weight=ratio.weight.cast(pl.Float64)
    )
    counted = pl.when(value.is_not_null(), weight > 0)
    return parts.with_columns(
        top=counted.then(value * weight).otherwise(0.0), bottom=counted.then(weight).otherwise(0.0)
    )


def values(polls: pl.DataFrame, ratios: Mapping[str, Ratio]) -> dict[str, float]:
    """The ratios that are defined, without intervals."""
    totals = {
        name: _columns(polls, ratio).select("top", "bottom").sum().row(0)
        for name, ratio in ratios.items()
    }
    return {name: top / bottom for name, (top, bottom) in totals.items() if bottom}


def estimates(
    polls: pl.DataFrame, bootstrap: Bootstrap, ratios: Mapping[str, Ratio]
) -> dict[str, Estimate]:
    found = {}
    for name, ratio in ratios.items():
        parts = _columns(polls, ratio)
        n = parts.filter(pl.col("bottom") > 0)["unit"].n_unique()
        if not n:
            found[name] = Estimate.undefined(f"there are no {ratio.over}")
            continue
        mean = bootstrap.difference if ratio.signed else bootstrap.rate
        found[name] = replace(mean(np.asarray(parts["top"]), np.asarray(parts["bottom"])), n=n)
    return found
