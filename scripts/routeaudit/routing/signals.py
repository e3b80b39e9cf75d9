"""The signals of the recorded attempts. One that gives the grade away is no signal."""

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.errors import InputError
from routeaudit.policy.signals import ANSWER, NAMED, of_answer
from routeaudit.tables.outcomes import QUALITY, signal_column

# Fewer passes or fails than this can be told apart perfectly by chance.
ENOUGH = 20
_OWN_ANSWERS = "If another holds the models' own, name it with columns: {answer: HEADER}."
_PLANES = [f"plane {place}" for place in range(NAMED - 1)]


def with_signals(cells: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """The cells with a `signals` array where they have any, and warnings."""
    for name in names:
        if not cells[signal_column(name)].count():
            problem = f"the outcomes have no numbers under '{name}'"
            raise InputError("routing.signals", problem, "Spell it as its column is headed.")
        if _gives_the_grade_away(cells, pl.col(signal_column(name)).cast(pl.Float64)):
            problem = f"'{name}' tells passes from fails without error, so it comes from the grade"
            raise InputError("routing.signals", problem, "Name only what a deployment would know.")
    answers = cells["answer"].unique().to_list() if cells["answer"].count() else [None]
    forms = pl.DataFrame([*map(of_answer, answers)], dict.fromkeys(_PLANES, float), orient="row")
    forms = forms.with_columns(pl.Series("answer", answers, pl.String)).fill_nan(None)
    known = cells.join(forms, "answer", "left", nulls_equal=True, maintain_order="left")
    if reason := forms[_PLANES[ANSWER]].count() and _why_answers_are_no_signal(known):
        blank = cells.with_columns(answer=pl.lit(None, pl.String))
        return with_signals(blank, names)[0], [
            f"The answer column is ignored: {reason}. {_OWN_ANSWERS}"
        ]
    if not (names or forms[_PLANES[ANSWER]].count()):
        return cells, []
    planes = [*_PLANES, "output_tokens", *map(signal_column, names)]
    rows = known.select(
        pl.col(name).cast(pl.Float64).alias(str(n)) for n, name in enumerate(planes)
    )
    return cells.with_columns(pl.Series("signals", rows.to_numpy(order="c"))), []


def _why_answers_are_no_signal(cells: pl.DataFrame) -> str | None:
    answer = pl.col(_PLANES[ANSWER])
    by_task = cells.drop_nulls(_PLANES[ANSWER]).group_by("task")
    tasks = by_task.agg(one=answer.n_unique() == 1, disputed=QUALITY.n_unique() > 1)
    if len(disputed := tasks.filter("disputed")) and disputed["one"].sum() > 0.9 * len(disputed):
        return "it is the same for attempts that pass and that fail, so it is the reference"
    if _gives_the_grade_away(cells, answer.is_null().cast(pl.Float64)):
        return "it is blank just where the grade says so"
    return None


def _gives_the_grade_away(cells: pl.DataFrame, signal: pl.Expr) -> bool:
    """For all the models together, or for every one that has enough of both outcomes."""
    known = cells.select("model", signal=signal, quality=QUALITY).drop_nulls()
    parts = [known, *known.partition_by("model")]
    together, *each = (_separates(p["signal"].to_numpy(), p["quality"].to_numpy()) for p in parts)
    judged = [found for found in each if found is not None]
    return bool(together or (judged and all(judged)))


def _separates(signal: Floats, quality: Floats) -> bool | None:
    """None where there is too little to tell."""
    if not len(signal) or min((good := quality > quality.mean()).sum(), (~good).sum()) < ENOUGH:
        return None
    # A few wrong rows, such as grades that were corrected later, don't make it a signal.
    (bad_low, bad_high), (low, high) = (
        np.quantile(signal[s], [0.005, 0.995]) for s in (~good, good)
    )
    return bool(bad_high < low or high < bad_low)
