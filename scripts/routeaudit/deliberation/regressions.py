"""The audit's logistic regressions. Each predictor is in standard deviations."""

import re

import polars as pl

from routeaudit.deliberation.ratios import CHOSEN, CONFIDENCE, CORRECT, DIVERGED, SHIFT, SPEAKS
from routeaudit.results.deliberation import (
    Regression,
)
from routeaudit.stats.regression import odds_ratios, standardised

_TIER_WORDS = {"easy": 1.0, "medium": 2.0, "hard": 3.0}
_NO_OUTCOME = "no trace has a graded `final` answer, or `final_correct`"


def tier_level(tier: str) -> float | None:
    """A tier's place in order of difficulty: the one number in its name, or its usual word."""
    numbers = re.findall(r"(?:^-)?\d+(?:\.\d+)?", tier)
    return float(numbers[0]) if len(numbers) == 1 else _TIER_WORDS.get(tier.lower())


def regressions(polls: pl.DataFrame, traces: pl.DataFrame) -> dict[str, Regression]:
    levels = {tier: tier_level(tier) for tier in polls["tier"].drop_nulls().unique()}
    ordered = len(levels) > 1 and None not in levels.values()
    tier = (
        {"tier": pl.col("tier").replace_strict(levels, return_dtype=pl.Float64)} if ordered else {}
    )
    speakers = polls.filter(SPEAKS == 1, "extracted")
    sources = polls.select(source="id", peer_confidence=CONFIDENCE, peer_correct="spoken_correct")
    offered = speakers.filter(agreed=0).join(sources, "source", maintain_order="left")
    own = {"confidence": CONFIDENCE, "poll_correct": CORRECT} | tier
    peer = {name: pl.col(name) for name in ("peer_confidence", "peer_correct")}
    return {
        "correctness": _fit(
            polls, CORRECT, {"confidence": CONFIDENCE} | tier, "no candidate is valid", ordered
        ),
        "divergence": _fit(
            speakers, DIVERGED, own | {"round": pl.col("round")}, "no selected pair is valid"
        ),
        "adoption": _fit(
            offered, pl.col("adopted"), peer | own, "no speaker had a peer's other answer before it"
        ),
        **_outcome_models(polls, traces, tier),
    }


def _outcome_models(
    polls: pl.DataFrame, traces: pl.DataFrame, tier: dict[str, pl.Expr]
) -> dict[str, Regression]:
    """Does a trace end right? Event rates are over all of its blocks."""

    def rate(events: pl.Expr) -> pl.Expr:
        return events.sum() / pl.col("first").sum()

    events = {"divergence_rate": DIVERGED, "helped_rate": SHIFT > 0, "hurt_rate": SHIFT < 0}
    by_trace = polls.group_by("trace", maintain_order=True).agg(
        pl.col("unit", "tier").first(),
        pool_solvable=rate(pl.col("first") & (pl.col("right") > 0)),
        router_picked=rate(CHOSEN * CORRECT),
        selected_confidence=rate(CHOSEN * CONFIDENCE),
        **{name: rate(SPEAKS * event) for name, event in events.items()},
    )
    table = by_trace.join(traces.select("trace", "passed"), "trace", maintain_order="left")
    others = {name: pl.col(name) for name in ["selected_confidence", *events]} | tier
    solvable, picked = pl.col("pool_solvable"), pl.col("router_picked")
    whole, passed = {"pool_solvable": solvable} | others, pl.col("passed")
    split = {"router_picked": picked, "routing_slack": solvable - picked} | others
    return {
        "outcome": _fit(table, passed, whole, _NO_OUTCOME, refit=False),
        "outcome_firth": _fit(table, passed, whole, _NO_OUTCOME, firth=True),
        "outcome_dropped": _fit(table, passed, others, _NO_OUTCOME),
        "outcome_split": _fit(table, passed, split, _NO_OUTCOME),
    }


def _fit(
    table: pl.DataFrame,
    outcome: pl.Expr,
    predictors: dict[str, pl.Expr],
    if_empty: str,
    interaction: bool = False,
    firth: bool = False,
    refit: bool = True,
) -> Regression:
    """Under separation, a model that may `refit` reports Firth's estimates instead."""
    rows = table.select("unit", outcome=outcome, **predictors).drop_nulls().cast(pl.Float64)
    if rows.is_empty():
        return Regression(n=0, reason=if_empty, separated=False, firth=firth, terms={})
    x = {name: standardised(rows[name].to_numpy()) for name in predictors}
    if interaction:
        x["confidence_x_tier"] = x["confidence"] * x["tier"]
    data = x, rows["outcome"].to_numpy(), rows["unit"].to_numpy()
    terms, separated = odds_ratios(*data, firth)
    if separated and refit:
        terms, firth = odds_ratios(*data, firth=True)[0], True
    reasons = {term.reason for term in terms.values()}
    reason = reasons.pop() if len(reasons) == 1 else None
    return Regression(n=len(rows), reason=reason, separated=separated, firth=firth, terms=terms)
