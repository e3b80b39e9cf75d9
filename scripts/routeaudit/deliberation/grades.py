"""The compared answers as graded tables. A grade is 1, 0, NaN for undecided, or null for absent."""

import polars as pl

from routeaudit.deliberation.compared import ComparedAnswers
from routeaudit.errors import InputError
from routeaudit.tables.candidates import shares
from routeaudit.tables.columns import refuse

GRADES = ["correct", "spoken_correct", "spoken_equivalent"]
ORIGINS = ["self_revert", "incumbent_pull", "peer_echo"]
ADOPTION = ["agreed", "adopted"]


def graded(answers: ComparedAnswers, pairs: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The polls and the traces, given whether each pair is `equal`."""
    links = answers.links.join(pairs.select("number", "equal"), "number")
    any_equal = pl.col("equal").any(ignore_nulls=False).cast(pl.Float64).fill_null(float("nan"))
    facts = links.filter(pl.col("fact") != "vote").group_by("fact", "id").agg(found=any_equal)

    def with_fact(table: pl.DataFrame, fact: str, key: str = "id") -> pl.DataFrame:
        found = facts.filter(fact=fact).select("found", pl.col("id").alias(key))
        table = table.join(found, key, "left", maintain_order="left")
        given = pl.col(fact).cast(pl.Float64) if fact in table.columns else pl.lit(None)
        return table.with_columns(pl.coalesce(given, "found").alias(fact)).drop("found")

    polls = answers.polls
    for fact in [*GRADES, *ORIGINS, *ADOPTION]:
        polls = with_fact(polls, fact)
    compared = answers.polls["spoken_correct"].is_null() & polls["spoken_correct"].is_not_null()
    polls = _with_votes(with_poll_grades(polls, compared), links.filter("equal", fact="vote"))
    return polls, with_fact(answers.traces, "final_correct", "trace")


def with_poll_grades(polls: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    """In these rows, a public answer that equals its poll takes the poll's grade."""
    kept = rows & (pl.col("spoken_equivalent") == 1) & pl.col("correct").is_not_null()
    return polls.with_columns(
        spoken_correct=pl.when(kept).then("correct").otherwise("spoken_correct")
    )


def _with_votes(polls: pl.DataFrame, equal: pl.DataFrame) -> pl.DataFrame:
    """How many of a block's candidates give each one's answer, and their summed confidence."""
    answers = polls.group_by("block", "answer").agg(
        pl.col("id").min(), votes=pl.len(), weighted_votes=pl.col("confidence").sum()
    )
    support = (
        equal.join(answers, left_on="other", right_on="id")
        .group_by("id")
        .agg(pl.col("votes").sum(), pl.col("weighted_votes").sum().round(10))
    )
    by_answer = answers.select("id", "block", "answer").join(support, "id").drop("id")
    return polls.join(by_answer, ["block", "answer"], "left", maintain_order="left")


def as_shares(polls: pl.DataFrame, scale: float | None) -> pl.DataFrame:
    """Confidence on 0..1. Each flat table's scale is the one set, or the only one that fits."""
    stated = pl.col("confidence")
    highest = stated.max().over("file")
    percent = (highest > 10) & ~stated.is_between(0, 1, "none").any().over("file")
    implied = pl.when(highest.fill_null(0) <= 1).then(1.0).when(percent).then(100.0)
    polls = polls.with_columns(
        scale=pl.when("is_share").then(1.0).otherwise(pl.lit(scale) if scale else implied)
    )
    remedy = "Set deliberation.confidence_scale to the number that means certainty."
    for file, low, high in (
        polls.filter(pl.col("scale").is_null())
        .group_by("file", maintain_order=True)
        .agg(low=stated.filter(stated > 0).min(), high=stated.max())
        .iter_rows()
    ):
        raise InputError(
            file, f"confidence runs from {low:g} to {high:g}, on no clear scale", remedy
        )
    refuse(
        polls,
        stated > pl.col("scale"),
        lambda row: f"confidence is {row['confidence']:g}, on a scale up to {row['scale']:g}",
        f"Correct it. Or: {remedy}",
    )
    return polls.with_columns(shares(polls))
