"""One text for each task, from outcomes that may word it in several ways."""

import polars as pl

from routeaudit.errors import InputError
from routeaudit.tables.columns import origin
from routeaudit.words import count


def with_each_text_once(
    cells: pl.DataFrame, may_be_reply: bool, warnings: list[str]
) -> pl.DataFrame:
    """The shortest wording is kept, since it has least of any one tool's own prompt."""
    text = pl.col("text")
    said = cells.select("task", "model", "file", "row", text.str.strip_chars()).filter(text != "")
    reworded = said.filter(text.n_unique().over("task") > 1)
    if tasks := reworded["task"].n_unique():
        _refuse_shuffled_ids(said, reworded)
        example = f"{count(tasks, 'task')}, such as {reworded['task'][0]!r:.60}"
        if may_be_reply and 2 * tasks > said.filter(pl.len().over("task") > 1)["task"].n_unique():
            warnings.append(
                f"The column `text` differs within {example}, so it may be the reply, and is "
                "ignored. Name it under `columns:`, as `text` or as `answer`."
            )
            return cells.with_columns(text=pl.lit(None, pl.String))
        warnings.append(f"The shortest of several wordings is the text of {example}.")
    shortest = said.sort(text.str.len_bytes(), text).unique("task", keep="first")
    own = pl.col("task").replace_strict(shortest["task"], shortest["text"], default=None)
    return cells.with_columns(text=pl.when(pl.col("task").is_first_distinct()).then(own).cast(str))


def _refuse_shuffled_ids(said: pl.DataFrame, reworded: pl.DataFrame) -> None:
    """An id may be a position, which a shuffle changes: then one model's task is another's."""
    tasks = pl.col("task").n_unique()
    is_a_task = (tasks.over("model", "text") == 1).all().over("text")
    moved = said.filter(is_a_task & (tasks.over("text") > 1))
    moved = reworded.join(moved, ["task", "model", "text"], "semi")
    if 2 * len(moved) > len(reworded):
        row = moved.row(0, named=True)
        other = said.filter(pl.col("text") == row["text"], pl.col("task") != row["task"])
        problem = (
            f"task {row['task']!r:.60} has the text of task {other['task'][0]!r:.60} at "
            f"{origin(other.row(0, named=True))}, so the ids don't match across models"
        )
        remedy = (
            "Name the column of text as the task, with columns: {task: HEADER}. "
            "For an eval tool's logs, list their folder as one source."
        )
        raise InputError(origin(row), problem, remedy)
