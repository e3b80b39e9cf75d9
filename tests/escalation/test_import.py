import json
import tarfile

import polars as pl
import pytest

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.simulated import trajectories
from routeaudit.tables.steps import runs_of
from routeaudit.workflow.jobs.import_steps import import_steps
from routeaudit.workflow.jobs.simulate_outcomes import write_outcomes
from routeaudit.workflow.jobs.simulate_steps import simulate_steps

HEADER = "run,task,step,cost,command,output,passed\n"
TEXT_ACTIONS = [
    {"role": "system", "content": "Fix it."},
    {"role": "user", "content": "The task."},
    {
        "role": "assistant",
        "content": "Look.\n```bash\nls\n```",
        "extra": {"response": {"usage": {"cost": 0.25, "completion_tokens": 7}}},
    },
    {"role": "user", "content": "<returncode>2</returncode>\n<output>\nno \ud83d</output>"},
    {"role": "assistant", "content": "```bash\na\n```\n```bash\nb\n```"},
    {"role": "user", "content": [{"type": "text", "text": "One action, please."}]},
]
TOOL_CALLS = [
    {"role": "user", "content": "The task."},
    {
        "role": "user",
        "content": "No call.",
        "extra": {"interrupt_type": "FormatError", "cost": 0.5},
    },
    {
        "role": "assistant",
        "content": None,
        "extra": {"actions": [{"command": "a"}, {"command": "b"}], "cost": 0.25},
    },
    {"role": "tool", "content": "<returncode>0</returncode>\n<output>\nA</output>"},
    {"role": "tool", "content": "<returncode>1</returncode>\n<output>\nB</output>"},
    {"role": "exit", "content": "the patch"},
]


def imported(folder, *sources):
    table, summary = folder / "steps.parquet", folder / "steps.json"
    sources = [one if isinstance(one, Source) else Source(path=one) for one in sources]
    import_steps(sources, [], [], table, summary)
    return pl.read_parquet(table), json.loads(summary.read_text())


def save_runs(folder, report, **runs):
    folder.mkdir()
    (folder / "report.json").write_text(json.dumps(report))
    for task, (messages, status) in runs.items():
        info = {"exit_status": status, "model_stats": {"instance_cost": 1.0}}
        (folder / f"{task}.traj.json").write_text(json.dumps({"info": info, "messages": messages}))
    return folder


def test_both_formats_give_a_row_per_model_call(tmp_path):
    report = {"resolved_ids": ["one"], "unresolved_ids": ["two"]}
    runs = {"one": (TEXT_ACTIONS, "Submitted"), "two": (TOOL_CALLS, "LimitsExceeded")}

    steps, _ = imported(tmp_path, save_runs(tmp_path / "runs", report, **runs))

    assert steps.select("step", "cost", "command", "output", "exit_code", "passed").rows() == [
        (1, 0.25, "ls", "no ?", 2, True),
        (2, None, "", "One action, please.", None, True),
        (1, 0.5, "", "No call.", None, False),
        (2, 0.25, "a\nb", "A\nB", 1, False),
    ]


def test_ungraded_and_crashed_runs_are_counted_and_never_failures(tmp_path):
    report = {"resolved_ids": ["fine"], "empty_patch_ids": ["crashed", "stepless"]}
    runs = {
        "fine": (TOOL_CALLS, "Submitted"),
        "ungraded": (TOOL_CALLS, "Submitted"),
        "crashed": (TOOL_CALLS, "RateLimitError"),
        "stepless": ([], "AuthenticationError"),
    }

    steps, summary = imported(tmp_path, save_runs(tmp_path / "runs", report, **runs))

    assert steps["passed"].drop_nulls().all()
    assert summary["imported"] == {"runs": 3, "resolved": 1, "ungraded": 2, "calls": 6, "spend": 3}
    assert (
        "1 run" in summary["warnings"][0] and "2 runs, which cost $2.00" in summary["warnings"][1]
    )


def test_a_table_may_give_its_grade_once_and_need_not_name_runs(tmp_path):
    path = tmp_path / "steps.csv"
    path.write_text("Instance ID;Turn;Cost;Resolved\n007;0;0,5;\n007;1;0,25;yes\n")

    steps, _ = imported(tmp_path, Source(path=path, model="a"), Source(path=path, model="b"))

    assert runs_of(steps).select("task", "model", "passed", "cost").rows() == [
        ("007", "a", True, 0.75),
        ("007", "b", True, 0.75),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("r,t,1,1,a,b,1\nr,t,1,1,a,b,1", r"row 3: a second record of step 1 .* row 2"),
        ("r,t,1,1,a,b,1\nr,t,2,1,a,b,0", r"row 3: passed is False, but True .* row 2"),
        ("r,t,,1,a,b,1", "row 2: the step is blank"),
        ("r,t,1,-1,a,b,1", "row 2: cost is '-1', which is negative"),
        ("r,t,1,1,a,b,", "no run has a grade"),
        ("r,t,1,1,a,b,1\n,t,2,1,a,b,1", "row 3: the run is blank"),
        ("r,t,1,1,a,b,1\n,Total,1,1,,,", "row 3: 'Total' .* a spreadsheet's total"),
        ("r,t,1,1,a,b,1\n,t Subtotal:,,1,,,", "row 3: .* a spreadsheet's total"),
    ],
)
def test_a_bad_table_is_refused_by_row(tmp_path, rows, message):
    (tmp_path / "steps.csv").write_text(HEADER + rows)

    with pytest.raises(InputError, match=message):
        imported(tmp_path, tmp_path / "steps.csv")


def test_a_guessed_grade_is_named_and_a_doubtful_one_refused(tmp_path):
    (tmp_path / "steps.csv").write_text("task,step,resolved\nt,1,1")
    (tmp_path / "calls.csv").write_text("task,step,success\nt,1,1")

    _, summary = imported(tmp_path, tmp_path / "steps.csv")

    assert summary["warnings"] == ["The column `resolved` is read as passed."]
    with pytest.raises(InputError, match="may only say that the call worked"):
        imported(tmp_path, tmp_path / "calls.csv")


def test_zero_dollars_is_trusted_only_for_a_step_without_tokens(tmp_path):
    rows = "a,1,0,9,1,1\na,2,1,9,1,1\nb,1,0,0,1,1\nb,2,1,9,1,1"
    (tmp_path / "steps.csv").write_text("task,step,cost,output_tokens,run_cost,passed\n" + rows)

    steps, summary = imported(tmp_path, tmp_path / "steps.csv")

    assert steps["cost", "run_cost"].rows() == [(None, None), (1, None), (0, 1), (1, 1)]
    assert "In 1 run of" in summary["warnings"][0]


def test_a_graded_task_may_be_called_sum(tmp_path):
    (tmp_path / "steps.csv").write_text(HEADER + "r,sum,1,1,a,b,\nr,sum,2,1,a,b,1")

    assert imported(tmp_path, tmp_path / "steps.csv")[1]["imported"]["spend"] == 2


def test_foreign_messages_are_refused_by_file(tmp_path):
    folder = save_runs(tmp_path / "runs", {}, odd=(["hello"], "Submitted"))

    with pytest.raises(InputError, match=r"odd\.traj\.json: these are not mini-swe-agent's"):
        imported(tmp_path, folder)


def test_only_the_ends_of_a_long_output_are_kept(tmp_path):
    (tmp_path / "steps.csv").write_text(f"{HEADER}r,t,1,1,a,start{'x' * 10**6}end,1")

    (output,) = imported(tmp_path, tmp_path / "steps.csv")[0]["output"]

    assert output.startswith("start") and output.endswith("end") and len(output) < 5000


def test_simulated_runs_have_the_simulated_outcomes(tmp_path):
    write_outcomes(3, tmp_path / "cells", tmp_path / "tasks", size=40)
    simulate_steps(3, tmp_path / "steps", size=40)

    cells = pl.read_parquet(tmp_path / "cells").filter(model=trajectories.MODEL).sort("task")
    runs = runs_of(pl.read_parquet(tmp_path / "steps"))

    assert runs.select("task", "passed").equals(cells.select("task", "passed"))
    assert runs["cost"].to_list() == pytest.approx(cells["cost"].to_list())


@pytest.mark.parametrize(
    ("archive", "runs", "resolved", "calls", "spend"),
    [("gemini-3-pro", 302, 219, 12_264, 140.54), ("deepseek-chat", 99, 61, 7_925, 6.56)],
)
def test_the_public_archives_import_whole(
    public_data, tmp_path, archive, runs, resolved, calls, spend
):
    with tarfile.open(public_data / "trajectories" / f"{archive}.tar.xz") as packed:
        packed.extractall(tmp_path / "runs", filter="data")

    _, summary = imported(tmp_path, tmp_path / "runs")

    counts = {"runs": runs, "resolved": resolved, "ungraded": 0, "calls": calls}
    assert summary["imported"] == counts | {"spend": pytest.approx(spend, abs=0.005)}
