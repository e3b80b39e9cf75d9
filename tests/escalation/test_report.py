import json

import polars as pl
import pytest

from escalation.made_up import QUICK, runs_in, steps_table
from routeaudit.config.registry import Registry
from routeaudit.escalation.notes import warnings
from routeaudit.files import plain, read_json, write_json
from routeaudit.report.escalation import section
from routeaudit.results.escalation import EscalationResult
from routeaudit.results.outcomes import OutcomeSummary
from routeaudit.results.storage import Pending, read_result
from routeaudit.tables.steps import conform
from routeaudit.workflow.jobs.escalation import score_escalation
from routeaudit.workflow.jobs.figure import write_figure
from routeaudit.workflow.jobs.import_steps import import_steps
from routeaudit.workflow.jobs.import_tasks import import_tasks

FIXED = (
    "detector runs failures auroc auroc_low auroc_high recall false_alarm_rate spend_saved status"
)
TABLE = steps_table(80, seed=1)
DEGENERATE = {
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
    about = OutcomeSummary(
        simulated=False, spend=0, default_arms={"big": "x"}, warnings=[], notes=[]
    )
    write_json(folder / "arms", about)
    outputs = folder / "detectors.csv", folder / "metrics.json"
    import_tasks([], [], folder / "tasks")
    outcomes = folder / "cells", folder / "arms"
    score_escalation(
        steps, summary, folder / "tasks", QUICK, Registry(), None, 0, *outputs, *outcomes
    )
    return read_result(outputs[1], EscalationResult)


@pytest.mark.parametrize("case", DEGENERATE)
def test_a_degenerate_study_gets_a_truthful_verdict(tmp_path, case):
    table, status = DEGENERATE[case]

    metrics = scored(tmp_path, table)

    assert metrics.verdict.status == status
    assert "nan" not in (tmp_path / "detectors.csv").read_text().lower()
    if status != "OK":
        assert all(value.status != "PASS" for value in metrics.policy)
    assert section(metrics).answers[0].status == status
    assert plain(metrics) == read_json(tmp_path / "metrics.json")


def test_a_study_without_runs_is_pending(tmp_path):
    pending = scored(tmp_path, TABLE.clear())

    assert pending == Pending(headline="No verdict: there are no runs yet.", simulated=False)
    assert pl.read_csv(tmp_path / "detectors.csv").columns[:10] == FIXED.split()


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
    assert headline in html and html.count("<img") == 3 and html.count("<script>") == 1


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (DEGENERATE["some priced"][0], "leave out 20 runs with no cost"),
        (DEGENERATE["only totals"][0], "shared evenly over the steps of 80 runs"),
        (
            TABLE.with_columns(cost=pl.when(pl.col("step") != 2).then("cost")),
            "steps with no cost at the mean",
        ),
        (DEGENERATE["one repository"][0], "fewer than five repositories"),
    ],
)
def test_a_gap_in_the_evidence_is_named(table, warning):
    (found,) = warnings(runs_in(table))

    assert warning in found
