"""The job that compares answers. It imports none of the audit, whose changes would rerun it."""

from pathlib import Path

import polars as pl

from routeaudit.answers import AnswerFormat
from routeaudit.deliberation.equivalence import compare
from routeaudit.tables.export import write_csv


def compare_answers(
    candidates: Path,
    runs: Path,
    answer_format: AnswerFormat,
    polls: Path,
    traces: Path,
    links: Path,
    pairs: Path,
    undecided: Path,
    csv: Path,
) -> None:
    compared, left_open = compare(pl.read_parquet(candidates), pl.read_parquet(runs), answer_format)
    compared.polls.write_parquet(polls)
    compared.traces.write_parquet(traces)
    compared.links.write_parquet(links)
    compared.pairs.write_parquet(pairs)
    left_open.write_parquet(undecided)
    write_csv(csv, left_open.drop("text"), bool(compared.traces["simulated"].any()))
