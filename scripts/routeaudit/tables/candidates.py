"""The candidate table, with a row per private poll, and the run table, with a row per trace."""

import polars as pl

from routeaudit.tables.columns import ORIGIN, Column, refuse, refuse_repeats, schema

CANDIDATES = [
    Column(
        "problem", "name", "problem_id problem_uid question_id task_id task question", required=True
    ),
    Column("agent", "name", "agent_id agent_name llm model", required=True),
    Column("confidence", "amount", "stated_confidence conf score", required=True),
    Column("correct", "grade", "is_correct"),
    Column("answer", "text", "polled polled_answer poll_answer"),
    Column("reference", "text", "reference_answer ground_truth gold gold_answer expected"),
    Column("actor", "name"),
    Column("benchmark", "name", "dataset qset"),
    Column("cluster", "name", "cluster_id"),
    Column("tier", "name", "difficulty"),
    Column("source", "name"),
    Column("model", "name"),
    Column("round", "count"),
    Column("turn", "count"),
    Column("position", "count"),
    Column("selected", "flag", "is_selected"),
    Column("spoken", "text", "spoken_answer"),
    Column("incumbent", "text"),
    Column("spoken_correct", "grade"),
    Column("spoken_equivalent", "flag"),
    Column("final", "text", "final_answer"),
    Column("final_correct", "grade"),
    Column("simulated", "flag"),
]
SETTING = ["actor", "benchmark"]
PROBLEM = [*SETTING, "problem"]
RUN = [*PROBLEM, "arm"]
BLOCK = [*RUN, "round", "turn"]
UNNAMED = "all"
MAX_BLOCK, MAX_TURNS, MAX_SETTINGS, MAX_TIERS = 200, 500, 100, 50

OF_PROBLEM = ["cluster", "tier", "reference"]
OF_RUN = ["final", "final_correct"]
_LABELS = ["source", "simulated"]
USAGE = {"tokens": pl.Int64, "calls": pl.Int64, "seconds": pl.Float64, "cost": pl.Float64}
# A trace's confidence is a share. A flat table's is on a scale that the audit works out.
CANDIDATE_SCHEMA = schema(CANDIDATES) | ORIGIN | {"arm": pl.String, "is_share": pl.Boolean}
RUN_SCHEMA = (
    {name: CANDIDATE_SCHEMA[name] for name in [*RUN, *OF_PROBLEM, *OF_RUN, *_LABELS, *ORIGIN]}
    | USAGE
    | {"text": pl.String, "protocol": pl.String}
)


def shares(polls: pl.DataFrame) -> pl.Series:
    """Confidence over `scale`. Polars may multiply by the reciprocal, which would split ties."""
    stated, scale = (polls[name].to_numpy() for name in ("confidence", "scale"))
    return pl.Series("confidence", stated / scale, nan_to_null=True)


def spread(table: pl.DataFrame, columns: list[str], key: list[str], unit: str) -> pl.DataFrame:
    """Fill each column over the rows that share a key. Those that give it must agree."""
    for name in columns:
        given = pl.col(name)
        if table[name].null_count() == len(table):
            continue
        if table.schema[name] == pl.String:
            # A blank counts only where no row says more.
            table = table.with_columns(given.str.strip_chars())
            given = given.replace("", None)
        table = table.with_columns(first=given.first(ignore_nulls=True).over(key))
        refuse(
            table.with_columns(column=pl.lit(name), other=given),
            given != pl.col("first"),
            lambda row: (
                f"{row['column']} is {row['other']!r:.60}, but {row['first']!r:.60} in another row "
                f"of this {unit}"
            ),
            f"Give each {unit} one {name}.",
        )
        blank = pl.col(name).first(ignore_nulls=True).over(key)
        table = table.with_columns(pl.coalesce("first", blank).alias(name)).drop("first")
    return table


def check(candidates: pl.DataFrame, runs: pl.DataFrame) -> None:
    """The invariants that span rows."""
    refuse_repeats(
        runs,
        RUN,
        "problem '{problem}' in arm '{arm}'",
        "Keep one of them, or tell them apart by `actor`, `benchmark` or `arm`.",
    )
    refuse_repeats(
        candidates,
        [*BLOCK, "agent"],
        "agent '{agent}' in one turn of problem '{problem}'",
        "Tell them apart in a `round`, `turn`, `actor` or `benchmark` column.",
    )
    refuse_repeats(
        candidates.filter("selected"),
        BLOCK,
        "a selected agent in one turn of problem '{problem}'",
        "Select one agent in each turn.",
    )
    refuse(
        candidates,
        pl.len().over(BLOCK) > MAX_BLOCK,
        lambda row: f"a turn is limited to {MAX_BLOCK} candidates",
        "Check the `problem` and `turn` columns.",
    )
    refuse(
        candidates,
        pl.struct("round", "turn").n_unique().over(RUN) > MAX_TURNS,
        lambda row: f"a trace is limited to {MAX_TURNS} turns",
        "Check the `problem` and `turn` columns.",
    )
    for columns, most, what in [
        (SETTING, MAX_SETTINGS, "pairs of actor and benchmark"),
        (["tier"], MAX_TIERS, "tiers"),
    ]:
        refuse(
            runs.with_columns(limit=pl.lit(f"a study is limited to {most} {what}")),
            pl.struct(columns).is_first_distinct().cum_sum() > most,
            lambda row: str(row["limit"]),
            "Merge some of them.",
        )
