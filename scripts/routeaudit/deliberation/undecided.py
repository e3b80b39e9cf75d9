"""How much hangs on the pairs of answers that no exact, numeric or symbolic path could settle."""

from itertools import combinations

import numpy as np
import polars as pl
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from routeaudit.deliberation import ratios
from routeaudit.deliberation.grades import GRADES, with_poll_grades
from routeaudit.deliberation.measures import core_definitions, core_table
from routeaudit.results.deliberation import (
    Bounds,
    Equivalence,
    JudgeAgreement,
)
from routeaudit.results.estimate import Estimate
from routeaudit.stats.calibration import ece_range
from routeaudit.stats.noninferiority import ALPHA
from routeaudit.stats.ranking import auroc

# The routers pass over a candidate with no answer, however confident it is.
_RANK = pl.when(pl.col("correct").is_not_null()).then(pl.col("confidence").fill_null(-1))
_TOP = (_RANK.max().over("block") == _RANK).fill_null(False)
_SURE = pl.col("confidence").fill_null(0) > 0.5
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
    """How far each two judges agree, and which way they differ, on the pairs that both decided."""
    judges = verdicts.drop_nulls("equal").sort("judge").partition_by("judge")
    rows = []
    for one, other in combinations(judges, 2):
        both = one.join(other, "pair").select("equal", "equal_right").to_numpy().astype(bool)
        names = one["judge"][0], other["judge"][0]
        first, second = (both & ~both[:, ::-1]).sum(axis=0).tolist()
        leans = first != second and binomtest(first, first + second).pvalue <= ALPHA
        rows.append(
            JudgeAgreement(
                judges=names,
                alone_equal=(first, second),
                more_lenient=names[second > first] if leans else None,
                n=len(both),
                agreement=float((both[:, 0] == both[:, 1]).mean()) if len(both) else None,
                # Where all verdicts are the same, chance alone would agree as well.
                kappa=cohen_kappa_score(*both.T) if both.any() and not both.all() else None,
            )
        )
    return rows


def equivalence(polls: pl.DataFrame, links: pl.DataFrame, verdicts: pl.DataFrame) -> Equivalence:
    """How these polls' answers were compared. Each link has the `path` that settled it."""
    pairs = links.join(polls, "id", "semi").unique("number")
    paths = pairs.group_by("path").len()
    return Equivalence(
        pairs_by_path=dict(paths.sort("path").iter_rows()),
        undecided_grades=open_grades(polls),
        judges=verdicts["judge"].unique().sort().to_list(),
        agreement=agreement(verdicts.join(pairs, "pair", "semi")),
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
    spans["ece"] = [*(ece_bounds(polls) or [0])]
    return {name: (min(span), max(span)) for name, span in spans.items() if np.ptp(span) > 1e-12}


def lead_bounds(polls: pl.DataFrame, lead: Estimate) -> Bounds:
    """For `lead_argmax`, without a new fit: each turn with an open grade may swing from -1 to 1."""
    turns = polls.filter(pl.col("correct").is_nan())["block"].n_unique()
    if lead.value is None or not turns:
        return {}
    swing = 2 * turns / lead.n
    return {"lead_argmax": (max(lead.value - swing, -1), min(lead.value + swing, 1))}


def ece_bounds(polls: pl.DataFrame) -> tuple[float, float] | None:
    confidence, correct = polls.select("confidence", "correct").drop_nulls().to_numpy().T
    decided = ~np.isnan(correct)
    if decided.all():
        return None
    ends = [*ece_range(confidence, correct)]
    ends += ece_range(confidence[decided], correct[decided]) if decided.any() else ()
    return min(ends), max(ends)


def _point_values(polls: pl.DataFrame) -> dict[str, float]:
    table = core_table(polls)
    found = ratios.values(table, core_definitions())
    confidence, correct = table.filter(ratios.SCORED).select("confidence", "correct").to_numpy().T
    if len(correct) and np.ptp(correct):
        found["auroc"] = float(auroc(confidence, correct))
    return found
