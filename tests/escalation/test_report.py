import json

import polars as pl
import pytest

from escalation.made_up import QUICK, runs_in, steps_table
from routeaudit.escalation.metrics import score
from routeaudit.escalation.notes import warnings
from routeaudit.readers.tasks import import_tasks
from routeaudit.readers.trajectories import import_steps
from routeaudit.report.escalation import section
from routeaudit.tables.steps import conform
from routeaudit.workflow.jobs.figure import write_figure

FIXED = (
    "detector runs failures auroc auroc_low auroc_high recall false_alarm_rate spend_saved status"
)
TABLE = steps_table(80)
DEGENERATE = {
    "no runs": (TABLE.clear(), "INSUFFICIENT_DATA"),
    "no grades": (TABLE.with_columns(passed=None), "INSUFFICIENT_DATA"),
    "two tasks": (
        steps_table(2).with_columns(passed=pl.col("task") == "t000"),
        "INSUFFICIENT_DATA",
    ),
    "one task": (TABLE.with_columns(run="task", task=pl.lit("t")), "INSUFFICIENT_DATA"),
    "all pass": (TABLE.with_columns(passed=True), "INSUFFICIENT_DATA"),
    "all fail": (TABLE.with_columns(passed=False), "INSUFFICIENT_DATA"),
    "one step each": (TABLE.filter(step=1), "INSUFFICIENT_DATA"),
    "all alike": (TABLE.filter(pl.col("step") < 3).drop("command", "output", "cost"), "NO_SKILL"),
    "free": (TABLE.with_columns(cost=0), "OK"),
    "some priced": (TABLE.with_columns(cost=pl.when(pl.col("task") < "t060").then("cost")), "OK"),
    "only totals": (TABLE.with_columns(cost=None, run_cost=1), "OK"),
    "one repository": (TABLE.with_columns(group=pl.lit("one")), "OK"),
}


def scored(folder, table):
    made, steps, summary = folder / "made", folder / "steps", folder / "summary"
    conform(table).write_parquet(made)
    import_steps([], [made], [], steps, summary)
    cells = table.select("task").unique()
    cells = cells.with_columns(
        model=pl.lit("big"), arm=pl.lit("x"), replicate=0, passed=True, cost=1.0
    )
    cells.write_parquet(folder / "cells")
    (folder / "arms").write_text(json.dumps({"default_arms": {"big": "x"}}))
    outputs = folder / "detectors.csv", folder / "metrics.json"
    import_tasks([], [], folder / "tasks")
    score(steps, summary, folder / "tasks", QUICK, 0, *outputs, folder / "cells", folder / "arms")
    return json.loads(outputs[1].read_text())


@pytest.mark.parametrize("case", DEGENERATE)
def test_a_degenerate_study_gets_a_truthful_verdict(tmp_path, case):
    table, status = DEGENERATE[case]

    metrics = scored(tmp_path, table)

    assert metrics["verdict"]["status"] == status
    assert "nan" not in (tmp_path / "detectors.csv").read_text().lower()
    if status != "OK":
        assert all(value["status"] != "PASS" for value in metrics["policy"])
    assert metrics.get("empty") or section(metrics).answers[0].status == status


@pytest.mark.parametrize("case", ["two tasks", "all alike", "free"])
def test_a_degenerate_study_draws_or_says_why_not(tmp_path, case):
    scored(tmp_path, DEGENERATE[case][0])

    for name in ("savings", "curves", "steps_seen", "policy", "timelines"):
        record = tmp_path / "record.json"
        write_figure(f"escalation_{name}", tmp_path / "metrics.json", tmp_path / "f.png", record)
        assert "nan" not in json.loads(record.read_text())["subtitle"]


def test_a_table_of_steps_becomes_a_report(routeaudit, tmp_path):
    steps_table(tell=0.5).with_columns(model=pl.lit("<script>")).write_csv(tmp_path / "steps.csv")
    (tmp_path / "mine.yaml").write_text("trajectories: steps.csv")

    done = routeaudit(tmp_path, "run", "mine.yaml")

    detectors = pl.read_csv(tmp_path / "results/mine/escalation/detectors.csv")
    assert detectors.columns[:10] == FIXED.split()
    headline, page = done.stdout.splitlines()
    assert "clearly ahead of counting" in headline
    html = (tmp_path / page).read_text()
    assert headline in html and html.count("<img") == 3 and "<script>" not in html


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (DEGENERATE["some priced"][0], "leave out 20 runs with no cost"),
        (DEGENERATE["only totals"][0], "shared evenly over the steps of 80 runs"),
        (
            TABLE.with_columns(cost=pl.when(pl.col("step") != 2).then("cost")),
            "80 steps with no cost",
        ),
        (DEGENERATE["one repository"][0], "fewer than five repositories"),
    ],
)
def test_a_gap_in_the_evidence_is_named(table, warning):
    (found,) = warnings(runs_in(table))

    assert warning in found
