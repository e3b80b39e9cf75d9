"""The signals of the recorded attempts. One that gives the grade away is no signal."""

import numpy as np
import polars as pl

from routeaudit.arrays import Bools, Floats
from routeaudit.errors import InputError
from routeaudit.policy.signals import ANSWER, NAMED, of_answer
from routeaudit.tables.outcomes import QUALITY, signal_column

# Fewer passes or fails than this can be told apart perfectly by chance.
ENOUGH = 20
# With this many attempts, one model's are proof enough.
MANY = 200
_OWN_ANSWERS = "If another holds the models' own, name it with columns: {answer: HEADER}."
_PLANES = [f"plane {place}" for place in range(NAMED - 1)]


def with_signals(cells: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """The cells with a `signals` array where they have any, and warnings."""
    for name in names:
        if not cells[signal_column(name)].count():
            problem = f"the outcomes have no numbers under '{name}'"
            raise InputError("routing.signals", problem, "Spell it as its column is headed.")
        if name == "no_regression":
            problem = "'no_regression' comes from the grader's own list of tests"
            raise InputError("routing.signals", problem, "Name it as routing.check instead.")
        if _gives_the_grade_away(cells, pl.col(signal_column(name))):
            problem = f"'{name}' tells passes from fails almost without error, as the grade would"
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
    planes, warnings = [*_PLANES, "output_tokens", *map(signal_column, names)], []
    if _gives_the_grade_away(cells, pl.col("output_tokens").fill_null(0) > 0):
        known = known.with_columns(output_tokens=None)
        warnings = ["No policy reads output_tokens: it is missing just where the grade says so."]
    rows = known.select(
        pl.col(name).cast(pl.Float64).alias(str(n)) for n, name in enumerate(planes)
    )
    return cells.with_columns(pl.Series("signals", rows.to_numpy(order="c"))), warnings


def _why_answers_are_no_signal(cells: pl.DataFrame) -> str | None:
    answer = pl.col(_PLANES[ANSWER])
    right = answer.filter(QUALITY == 1).drop_nulls().first().over("task")
    failed = (
        cells.with_columns(is_right=answer == right).filter(QUALITY == 0).drop_nulls("is_right")
    )
    each = [own for own in failed.partition_by("model") if len(own) >= ENOUGH]
    if any(own["is_right"].sum() > 0.9 * len(own) for own in [failed, *each]):
        return "attempts that fail have the answer of those that pass, as the reference would"
    if _gives_the_grade_away(cells, answer, ordered=False):
        return "one of its values, or a blank, tells passes from fails, so it comes from the grade"
    return None


def _gives_the_grade_away(cells: pl.DataFrame, signal: pl.Expr, ordered: bool = True) -> bool:
    """For all the models together, for any with many attempts, or for all that can be judged."""
    known = cells.select("model", signal=signal.cast(pl.Float64), quality=QUALITY)
    parts = [known := known.drop_nulls("quality"), *known.partition_by("model")]
    found = [_separates(p["signal"].to_numpy(), p["quality"].to_numpy(), ordered) for p in parts]
    judged = [separates for separates in found[1:] if separates is not None]
    surely = (separates for separates, p in zip(found, parts, strict=True) if len(p) >= MANY)
    return bool(found[0] or any(surely) or (judged and all(judged)))


def _separates(signal: Floats, quality: Floats, ordered: bool) -> bool | None:
    """By a blank, by its commonest values, or by a threshold. None where too little tells."""
    if not len(signal) or min((good := quality > quality.mean()).sum(), (~good).sum()) < ENOUGH:
        return None
    blank = np.isnan(signal)
    values, counts = np.unique(signal[~blank], return_counts=True)
    rules = [signal == value for value in values[np.argsort(-counts)[:2]]]
    if ordered and len(values):
        cut = np.quantile(signal[~blank], [good[~blank].mean(), 1 - good[~blank].mean()])
        rules += [side for at in cut for side in (signal > at, signal >= at)]
    tests = [(rule | blank, good) for rule in [blank, *rules]] + [(rule, good) for rule in rules]
    tests += [(rule[~blank], good[~blank]) for rule in rules]
    return any(_is_the_grade(rule == side, grade) for rule, grade in tests for side in (0, 1))


def _is_the_grade(guess: Bools, good: Bools) -> bool:
    """A few wrong rows, such as grades that were corrected later, don't make it a signal."""
    wrong, kinds = guess != good, (good, ~good)
    return bool(
        all(kind.sum() >= ENOUGH and wrong[kind].mean() < 0.05 for kind in kinds)
        and wrong.mean() <= 0.02
    )
