"""How much hangs on the pairs of answers that no exact, numeric or symbolic path could settle."""

from itertools import combinations

import numpy as np
import polars as pl
from sklearn.metrics import cohen_kappa_score

from routeaudit.deliberation import ratios
from routeaudit.deliberation.grades import GRADES, with_poll_grades
from routeaudit.deliberation.measures import core_definitions, core_table
from routeaudit.results.deliberation import (
    Bounds,
    Equivalence,
    JudgeAgreement,
)
from routeaudit.stats.calibration import ece
from routeaudit.stats.ranking import auroc

_TOP, _SURE = pl.col("top") == 1, pl.col("confidence").fill_null(0) > 0.5
# Ways to settle `correct`, `spoken_correct` and `spoken_equivalent`, each the worst for something.
_EXTREMES: list[tuple[pl.Expr | bool, bool, bool]] = [
    (True, True, True),
    (False, False, False),
    (True, False, False),
    (False, True, False),
    (_TOP, False, True),
    (~_TOP, True, True),
    (_SURE, False, True),
    (~_SURE, True, True),
]


def settled(pairs: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """The pairs, with the judges' majority on those left open. A split stays undecided."""
    share = pl.col("equal").mean()
    majority = verdicts.group_by("pair").agg(judged=pl.when(share != 0.5).then(share > 0.5))
    return pairs.join(majority, "pair", "left").with_columns(
        equal=pl.coalesce("equal", "judged"),
        path=pl.when(pl.col("equal").is_not_null())
        .then("path")
        .when(pl.col("judged").is_not_null())
        .then(pl.lit("judge"))
        .otherwise(pl.lit("undecided")),
    )


def agreement(verdicts: pl.DataFrame) -> list[JudgeAgreement]:
    """Each two judges' agreement and Cohen's kappa, on the pairs that both decided."""
    judges = verdicts.drop_nulls("equal").sort("judge").partition_by("judge")
    rows = []
    for one, other in combinations(judges, 2):
        both = one.join(other, "pair").select("equal", "equal_right").to_numpy().astype(bool)
        rows.append(
            JudgeAgreement(
                judges=(one["judge"][0], other["judge"][0]),
                n=len(both),
                agreement=float((both[:, 0] == both[:, 1]).mean()) if len(both) else None,
                # Where all verdicts are the same, chance alone would agree as well.
                kappa=cohen_kappa_score(*both.T) if both.any() and not both.all() else None,
            )
        )
    return rows


def equivalence(polls: pl.DataFrame, links: pl.DataFrame, judges: list[str]) -> Equivalence:
    """How these polls' answers were compared. Each link has the `path` that settled it."""
    paths = links.join(polls, "id", "semi").unique("number").group_by("path").len()
    return Equivalence(
        pairs_by_path=dict(paths.sort("path").iter_rows()),
        undecided_grades=open_grades(polls),
        judges=judges,
    )


def open_grades(polls: pl.DataFrame) -> dict[str, int]:
    return polls.select(pl.col(GRADES).is_nan().sum()).row(0, named=True)


def bounds(polls: pl.DataFrame) -> Bounds:
    """Each core metric's lowest and highest value, as the undecided grades go to their extremes."""
    if not any(open_grades(polls).values()):
        return {}
    found = [_point_values(polls)]
    for extreme in _EXTREMES:
        filled = (
            pl.col(grade).fill_nan((pl.lit(True) & way).cast(pl.Float64))
            for grade, way in zip(GRADES, extreme, strict=True)
        )
        found.append(
            _point_values(
                with_poll_grades(polls.with_columns(filled), polls["spoken_correct"].is_nan())
            )
        )
    names = dict.fromkeys(name for values in found for name in values)
    spans = {name: [values[name] for values in found if name in values] for name in names}
    return {name: (min(span), max(span)) for name, span in spans.items() if np.ptp(span) > 1e-12}


def _point_values(polls: pl.DataFrame) -> dict[str, float]:
    table = core_table(polls)
    found = ratios.values(table, core_definitions())
    confidence, correct = table.filter(ratios.SCORED).select("confidence", "correct").to_numpy().T
    if len(correct):
        found["ece"] = ece(confidence, correct)
        if np.ptp(correct):
            found["auroc"] = float(auroc(confidence, correct))
    return found
