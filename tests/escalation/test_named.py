import numpy as np
import polars as pl
import pytest

from escalation.made_up import by_name, steps_table
from routeaudit.config.escalation import Escalation
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.escalation.metrics import measure
from routeaudit.readers.trajectories import read_steps
from routeaudit.report.escalation_tables import detectors as detector_table

TABLE = steps_table(150, seed=2)
FAILED, STEP = ~pl.col("passed"), pl.col("step")
IS_LAST = STEP.max().over("task") == STEP
NOISE = pl.lit(pl.Series(np.random.default_rng(0).standard_normal(len(TABLE))))
JUDGE = NOISE + FAILED * STEP.clip(0, 4) / 2


def studied(folder, detectors, table):
    table.write_csv(folder / "steps.csv")
    settings = Escalation(detectors=detectors, permutations=100, resamples=200)
    sources = [Source(path=folder / "steps.csv")]
    steps, summary = read_steps(sources, [], [], folder, [*settings.detectors])
    return measure(steps, summary, {}, None, settings, 0)


def test_a_column_is_held_to_the_same_test_as_a_built_in_detector(tmp_path):
    columns = {"My judge": JUDGE, "trust": -JUDGE, "noise": NOISE, "length": STEP}
    columns["sparse"] = pl.when(STEP % 2 == 1, pl.col("task") < "t100").then(JUDGE - 1e9)
    named = dict.fromkeys([*columns, "cost"], "high") | {"trust": "low"}

    metrics = studied(tmp_path, named, TABLE.with_columns(**columns))

    rows = by_name(metrics)
    skilled = [name for name in named if rows[name].status == "OK"]
    assert skilled == ["My judge", "trust", "sparse"]
    assert rows["length"].status == rows["noise"].status == rows["cost"].status == "NO_SKILL"
    assert rows["trust"].auroc == rows["My judge"].auroc and rows["sparse"].runs <= 100
    assert metrics.verdict.detector in skilled
    shown = {row[0]: row[-1] for row in detector_table(metrics).rows}
    assert shown["Your score 'trust'"] == "below -" + shown["Your score 'My judge'"]


def test_no_copy_of_the_grade_earns_a_verdict(tmp_path):
    columns = {
        "copy": FAILED * 1,
        "blurred": FAILED + NOISE * 0.3,
        "delayed": FAILED * ((STEP > 2) | IS_LAST).cast(int),
        "discounted": FAILED * 0.9 ** (STEP.max().over("task") - STEP),
        "mostly": (FAILED ^ pl.col("task").str.contains("[37]$")) * 1,
        "at_the_end": pl.when(IS_LAST).then(FAILED * 1),
    }

    metrics = studied(tmp_path, [*columns], TABLE.with_columns(**columns))

    assert {by_name(metrics)[name].status for name in columns} == {"INSUFFICIENT_DATA"}
    assert not {row.detector for row in metrics.scored} & {*columns}
    assert "`copy` isn't scored: its last value in a run always tells" in metrics.warnings[0]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("jduge", r"steps\.csv: there is no column 'jduge'.*Did you mean 'judge'"),
        ("output", r"steps\.csv, row 2: output is .*not a finite number"),
        ("blank", "no step has a number for 'blank'"),
        ("spend", "the name of a built-in detector"),
    ],
)
def test_a_column_that_cant_be_a_detector_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        studied(tmp_path, name, TABLE.head(9).with_columns(judge=1, spend=1, blank=None))
