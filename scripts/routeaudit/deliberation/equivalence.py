"""Extract each answer, and compare each distinct pair of them once.

The audit reads only links and verdicts, so none of its settings makes anything be compared again.
"""

from collections.abc import Callable
from functools import partial

import polars as pl

from routeaudit.answers import AnswerFormat, compare_all, extract, extract_reference
from routeaudit.deliberation.compared import ComparedAnswers
from routeaudit.files import digest
from routeaudit.tables.candidates import BLOCK, RUN, shares

PAIR = ["left", "right"]
SPEECH = ["spoken", "spoken_correct", "spoken_equivalent"]


def compare(
    candidates: pl.DataFrame, runs: pl.DataFrame, answer_format: AnswerFormat
) -> tuple[ComparedAnswers, pl.DataFrame]:
    """Also the pairs that are left undecided, each with its problem's text."""
    answer = partial(extract, form=answer_format)
    ended = runs.with_row_index("trace")
    ended = ended.with_columns(has_final=pl.col("final").is_not_null())
    ended = _extracted(ended, ["reference"], partial(extract_reference, form=answer_format))
    ended = _extracted(ended, ["final"], answer)
    polled = candidates.with_row_index("id")
    about = ended.select(*RUN, "trace", "cluster", "tier", "reference")
    polled = _with_roles(polled.join(about, RUN, maintain_order="left"))
    polled = _with_source(_extracted(polled, ["answer", "spoken", "incumbent"], answer))

    linked = pl.concat([*_grades(polled, ended), _votes(polled), *_origins(polled)])
    distinct = linked.group_by(PAIR).agg(pl.col("trace").min()).sort(PAIR).with_row_index("number")
    comparisons = compare_all(distinct.select(PAIR).iter_rows())
    distinct = distinct.with_columns(
        equal=pl.Series([c.equal for c in comparisons], dtype=pl.Boolean),
        path=pl.Series([c.path for c in comparisons], dtype=pl.String),
    )
    left_open = distinct.filter(pl.col("equal").is_null())
    names = [f"p{digest(pair)[:16]}" for pair in left_open.select(PAIR).iter_rows()]
    left_open = left_open.with_columns(
        pair=pl.Series(names, dtype=pl.String), text=ended["text"].gather(left_open["trace"])
    )

    links = linked.join(distinct, PAIR).select("id", "fact", "other", "number").sort("*")
    named = distinct.join(left_open.select("number", "pair"), "number", "left")
    pairs = named.select("number", "equal", "path", "pair")
    compared = ComparedAnswers(polled, ended.drop("text"), links, pairs)
    return compared, left_open.select("pair", *PAIR, "text")


def _extracted(
    table: pl.DataFrame, columns: list[str], read: Callable[[str], str | None]
) -> pl.DataFrame:
    texts = pl.concat(table[name] for name in columns).drop_nulls().unique()
    answers = pl.Series([read(text) for text in texts], dtype=pl.String)
    return table.with_columns(pl.col(columns).replace(texts, answers))


def _with_roles(polls: pl.DataFrame) -> pl.DataFrame:
    """`chosen` is a row's share of its block's selection, and `speaks` its share of the speech."""
    # One agent's file may be in percent, and another's on 0..1.
    scale = pl.when(pl.col("confidence").max().over("file") > 1).then(100.0).otherwise(1.0)
    polls = polls.with_columns(rank=shares(polls.with_columns(scale=scale)).fill_null(-1))
    top = (pl.col("rank") == pl.col("rank").max().over("block")).cast(pl.Float64)
    selected = pl.col("selected").cast(pl.Float64)
    filled = pl.col(SPEECH).cast(pl.String).str.strip_chars() != ""
    spoke = pl.any_horizontal(filled).fill_null(False)
    lone_speech = selected.is_null() & (pl.col("spoke").sum().over("block") == 1)
    return (
        polls.with_columns(block=pl.struct(BLOCK).rle_id(), spoke=spoke)
        .with_columns(top=top)
        .with_columns(chosen=selected.fill_null(pl.col("top") / pl.col("top").sum().over("block")))
        .with_columns(speaks=pl.when(lone_speech).then("spoke").otherwise("chosen"))
        .drop("rank")
    )


def _with_source(polls: pl.DataFrame) -> pl.DataFrame:
    """`source` is the row of the latest public answer by another agent than the speaker."""
    spoke = polls.filter(pl.col("speaks") == 1, pl.col("spoken").is_not_null())
    new_speaker = pl.col("agent") != pl.col("agent").shift()
    source = pl.when(new_speaker).then(pl.col("id").shift()).forward_fill().over("trace")
    return polls.join(spoke.select("id", source=source), "id", "left", maintain_order="left")


def _link(table: pl.DataFrame, fact: str, one: str, two: str, other: str = "id") -> pl.DataFrame:
    return table.drop_nulls([one, two]).select(
        "id",
        "trace",
        fact=pl.lit(fact),
        other=other,
        left=pl.min_horizontal(one, two),
        right=pl.max_horizontal(one, two),
    )


def _grades(polls: pl.DataFrame, traces: pl.DataFrame) -> list[pl.DataFrame]:
    """Only what the user hasn't graded."""
    speakers = polls.filter(pl.col("speaks") > 0)
    return [
        _link(table.filter(pl.col(fact).is_null()), fact, one, two)
        for table, fact, one, two in [
            (polls, "correct", "answer", "reference"),
            (speakers, "spoken_correct", "spoken", "reference"),
            (speakers, "spoken_equivalent", "spoken", "answer"),
            (traces.with_columns(id="trace"), "final_correct", "final", "reference"),
        ]
    ]


def _votes(polls: pl.DataFrame) -> pl.DataFrame:
    """Each distinct answer in a block against each. Equivalence isn't transitive."""
    answers = polls.group_by("trace", "block", "answer").agg(pl.col("id").min())
    return _link(answers.join(answers, "block"), "vote", "answer", "answer_right", "id_right")


def _origins(polls: pl.DataFrame) -> list[pl.DataFrame]:
    """A public answer against all that its speaker could have taken it from."""
    speakers = polls.filter(pl.col("speaks") > 0).select(
        "id", "trace", "block", "agent", "answer", "spoken", "incumbent", "source"
    )

    def earlier(table: pl.DataFrame, column: str) -> pl.DataFrame:
        firsts = table.group_by("trace", by="agent", past=column).agg(since=pl.col("block").min())
        return speakers.join(firsts, "trace").filter(pl.col("since") < pl.col("block"))

    private, public = earlier(polls, "answer"), earlier(speakers, "spoken")
    own = pl.col("by") == pl.col("agent")
    sourced = speakers.with_columns(offered=polls["spoken"].gather(speakers["source"]))
    return [
        _link(pl.concat([private, public]).filter(own), "self_revert", "spoken", "past"),
        _link(speakers, "incumbent_pull", "spoken", "incumbent"),
        _link(public.filter(~own), "peer_echo", "spoken", "past"),
        _link(sourced, "agreed", "answer", "offered"),
        _link(sourced, "adopted", "spoken", "offered"),
    ]
