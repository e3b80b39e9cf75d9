import json
import shutil

import pytest

from readers.harbor_jobs import NOON, call, trajectory, trial, used, write
from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.formats import files_beside, format_of, kinds_to_study
from routeaudit.readers.outcomes import read_outcomes
from routeaudit.readers.trajectories import read_steps
from routeaudit.tables.steps import runs_of

FREE = Registry(models={"m": {"price": {"input": 0, "output": 0}}})
GRADES = "trajectory,task,passed\n"


@pytest.fixture
def job(tmp_path):
    return tmp_path / "jobs" / "first"


def outcomes(path, **settings):
    return read_outcomes([Source(path=path, **settings)], [], FREE)


@pytest.fixture
def steps(tmp_path):
    def read(path, **settings):
        table, summary = read_steps([Source(path=path, **settings)], [], [], tmp_path)
        return table.collect(), summary

    return read


def test_a_trial_gives_its_grade_text_tokens_seconds_and_cost(job):
    trial(job, "a", run=trajectory(call(), call(), said=["<environment_context>", "Fix \ud83d"]))

    row = outcomes(job)[0].row(0, named=True)

    expected = {"task": "a", "model": "m", "passed": True, "text": "Fix ?", "calls": 2}
    expected |= {"input_tokens": 1000, "cached_tokens": 500, "seconds": 90, "cost": 0.5}
    assert row.items() >= expected.items()


def test_a_limit_is_censored_a_refusal_fails_and_an_error_is_missing(job, steps):
    endings = {
        "late": (0, "AgentTimeoutError"),
        "late_but_done": (1, "AgentTimeoutError"),
        "full": (None, "ContextLengthExceededError"),
        "refused": (0, "AgentSafetyRefusalError"),
        "throttled": (0, "ApiRateLimitError"),
        "slow_verifier": (None, "VerifierTimeoutError"),
    }
    for task, (reward, error) in endings.items():
        trial(job, task, reward, error=error, run=trajectory(call()))

    cells, summary = outcomes(job)

    assert cells["task", "passed", "stop_reason"].rows() == [
        ("full", False, "context_limit"),
        ("late", False, "time_limit"),
        ("late_but_done", True, "solved"),
        ("refused", False, "unsolved"),
    ]
    assert "1 in ApiRateLimitError" in summary.warnings[0] and summary.spend == 3
    assert runs_of(steps(job)[0])["task", "passed"].drop_nulls().equals(cells["task", "passed"])


def test_repeats_across_jobs_are_replicates_and_a_copy_is_not(job):
    trial(job, "a", None, error="CancelledError")
    first = trial(job, "a", 0)
    trial(job.with_name("again"), "a", 1, started_at="2026-02-01T00:00:00Z")
    trial(job.with_name("solution"), "a", agent="oracle", model=None)
    listed = [json.loads((first / "result.json").read_text())]
    write(job / "result.json", {"n_total_trials": 2, "trial_results": listed})
    shutil.copytree(job, job.with_name("backup"))

    cells, summary = outcomes(job.parent)

    assert cells["replicate", "passed"].rows() == [(0, False), (1, True)]
    assert "1 trial of `oracle`" in summary.warnings[0]


def test_a_regrade_replaces_its_trial(job):
    old = json.loads((trial(job, "a", 0) / "result.json").read_text())["id"]
    link = {"action": "regrade", "type": "hub", "trial_id": old}
    trial(job.with_name("regraded"), "a", 1, config={"source_trial": link})

    assert outcomes(job.parent)[0]["passed"].to_list() == [True]


def test_one_model_under_two_agents_is_no_replicate_and_keeps_the_tasks_text(job, steps):
    wrapped = "Rules.\nTask Description:\nFix it.\n\nCurrent terminal state:\n$"
    trial(job, "a", agent="terminus-2", run=trajectory(call(), said=[wrapped]))
    other = trajectory(call(), said=["Please: Fix it."])
    trial(job, "a", agent="codex", kwargs={"reasoning_effort": "high"}, run=other)

    assert outcomes(job)[0]["arm", "replicate", "text"].rows() == [
        ("codex high", 0, "Fix it."),
        ("terminus-2", 0, None),
    ]
    assert set(steps(job)[0]["model"]) == {"m (codex)", "m (terminus-2)"}


def test_what_the_result_lacks_comes_from_the_trajectory_and_nothing_is_zero(job):
    trial(job, "a", model=None, agent_result=None, run=trajectory(call(), call()))
    trial(job, "b", agent_result=used(cost=0), run=trajectory(call(), call(cost=0), total=0))
    trial(job, "c", agent_result={})

    assert outcomes(job)[0]["model", "input_tokens", "cost"].rows() == [
        ("logged", 200, 0.5),
        ("m", 1000, None),
        ("m", None, None),
    ]


def test_a_task_in_parts_is_one_run(job, steps):
    parts = [{"step_name": name, "agent_result": used()} for name in ("write", "check")]
    folder = trial(job, "a", agent_result=None, step_results=parts) / "steps"
    first = call("one", timestamp=NOON)
    write(folder / "write/agent/trajectory.json", trajectory(first))
    write(folder / "check/agent/trajectory.json", trajectory(first, call("two")))

    assert outcomes(job)[0]["input_tokens", "cost"].rows() == [(2000, 1)]
    assert steps(job)[0]["command"].to_list() == ["one", "two"]


def test_partial_rewards_are_scores_unless_a_pass_mark_is_set(job, steps):
    for task, reward in {"a": 1, "b": 0.5}.items():
        trial(job, task, reward, run=trajectory(call()))

    assert outcomes(job)[0]["score"].to_list() == [1, 0.5]
    assert outcomes(job, pass_at=0.6)[0]["passed"].to_list() == [True, False]
    with pytest.raises(InputError, match=r"b__001/result\.json: reward is 0\.5.*pass_at"):
        steps(job)


def test_the_user_chooses_between_rewards_and_between_datasets_that_clash(job):
    trial(job, "a", {"style": 0, "tests": 1})
    trial(job, "a", {"style": 0, "tests": 0}, source="other", task_checksum="differs")

    with pytest.raises(InputError, match=r"one task in bench and another in other.*benchmark:"):
        outcomes(job)
    with pytest.raises(InputError, match=r"style and tests may each be the grade.*scorer:"):
        outcomes(job, benchmark="bench")
    assert outcomes(job, benchmark="bench", scorer="tests")[0]["passed"].to_list() == [True]


def test_a_run_of_the_older_harness(job):
    endings = {"a": (True, "unset"), "b": (False, "agent_timeout"), "c": (None, "test_timeout")}
    results = [
        {"trial_name": f"{task}.1-of-1", "task_id": task, "instruction": f"Do {task}."}
        | {"is_resolved": passed, "failure_mode": mode, "total_input_tokens": 0}
        for task, (passed, mode) in endings.items()
    ]
    write(job / "results.json", {"results": results})
    write(job / "a/a.1-of-1/results.json", results[0])
    with pytest.raises(InputError, match="nothing names this trial's model"):
        outcomes(job)
    about = {"run_id": "first", "output_path": "", "no_rebuild": False, "cleanup": True}
    about |= {"log_level": 20, "agent_name": "terminus", "model_name": "m"}
    write(job / "run_metadata.json", about)

    assert outcomes(job)[0]["text", "model", "stop_reason", "input_tokens"].rows() == [
        ("Do a.", "m", "solved", None),
        ("Do b.", "m", "time_limit", None),
    ]


def test_a_broken_trajectory_stops_only_the_steps(job, steps):
    trial(job, "a", run=trajectory(call(cost=-1)))
    fault = r"trajectory\.json: this is not an ATIF trajectory \(steps\.1\.metrics\.cost_usd"

    assert "Read without a trajectory: 1 trial" in outcomes(job)[1].warnings[0]
    with pytest.raises(InputError, match=fault):
        steps(job)


def test_a_broken_result_is_refused_by_file_and_field(job):
    trial(job, "a", "yes")

    with pytest.raises(InputError, match=r"a__000/result\.json: .*verifier_result\.rewards"):
        outcomes(job)


def test_a_table_that_names_trials_is_a_table(tmp_path):
    path = write(tmp_path / "results.json", [{"trial_name": "x", "task": "a", "passed": 1}])

    assert format_of(Source(path=path)) == "table"


def test_tools_become_commands(job, steps):
    raw = {"tool_calls": None, "observation": None, "message": '{"commands":[{"keystrokes":"a"}]}'}
    calls = [
        call("pytest", "no\n[exit_code] 2"),
        call(arguments={"command": ["bash", "-lc", "ls"]}, output=[{"type": "text", "text": "x"}]),
        call(tool="editor", arguments={"command": "view", "path": "a.py"}),
        call(llm_call_count=0, metrics=None),
        call(**raw),
    ]
    trial(job, "a", run=trajectory(*calls))

    assert steps(job)[0]["step", "command", "output", "exit_code"].rows() == [
        (1, "pytest", "no\n[exit_code] 2", 2),
        (2, "bash -lc ls", "x", None),
        (3, 'editor({"command": "view", "path": "a.py"})', "ok", None),
        (4, "a", "", None),
    ]


def test_step_costs_that_were_shared_out_of_the_total_are_not_used(job, steps):
    trial(job, "a", run=trajectory(call(), call(), agent="mini-swe-agent"))

    assert runs_of(steps(job)[0])["step_costs", "cost"].rows() == [(None, 0.5)]


def test_a_run_in_several_files_counts_once(job, steps):
    helper = {"results": [{"subagent_trajectory_ref": [{"trajectory_path": "helper.json"}]}]}
    first = trajectory(call("one", observation=helper), total=0.25)
    write(job / "a/trajectory.json", first | {"continued_trajectory_ref": "more.json"})
    copied = call("one", is_copied_context=True)
    write(job / "a/more.json", trajectory(copied, call("two"), total=0.75))
    write(job / "a/helper.json", trajectory(call("aside"), total=0.25))
    write(job / "ungraded.json", trajectory(call("three")))
    (job / "grades.csv").write_text(GRADES + "a/trajectory.json,t,yes")

    table, summary = steps(job)

    assert table["command"].to_list() == ["one", "two", "three"]
    assert runs_of(table)["task", "model", "passed", "cost"].row(0) == ("t", "logged", True, 0.75)
    assert summary.imported.ungraded == 1


@pytest.mark.parametrize(
    ("grades", "continued", "message"),
    [
        (None, None, r"hold no grades.*grades\.csv.*`run\.json,task-1,1`"),
        ("run.jsn,t,1", None, r"row 2: run\.jsn is not .* Did you mean 'run\.json'"),
        ("run.json,t,1\nrun.json,t,0", None, r"row 3: a second record of run\.json"),
        ("run.json,t,1", "gone.json", r"run\.json: this run continues in gone\.json"),
        ("run.json,t,1", "run.json", r"run\.json, which is not a later file"),
    ],
)
def test_bare_trajectories_are_refused_with_a_remedy(job, steps, grades, continued, message):
    write(job / "run.json", trajectory(call(), continued_trajectory_ref=continued))
    if grades:
        (job / "grades.csv").write_text(GRADES + grades)

    with pytest.raises(InputError, match=message):
        steps(job)


def test_harbors_own_results(public_data):
    cells, _ = outcomes(public_data / "harbor/job-terminus2", model="m")

    totals = cells.select("passed", "input_tokens", "output_tokens").sum().row(0)
    assert (len(cells), *totals, cells["cost"].count()) == (3, 1, 711_420, 37_587, 0)
    with pytest.raises(InputError, match="every trial is of `oracle`, which is no model"):
        outcomes(public_data / "harbor/job-oracle")


def test_harbors_own_trajectories(public_data, job, steps):
    job.mkdir(parents=True)
    for path in (public_data / "harbor/atif-golden").iterdir():
        shutil.copyfile(path, job / path.name)
    rows = [f"{path.name},hello,1\n" for path in job.glob("*.trajectory.json")]
    (job / "grades.csv").write_text(GRADES + "".join(rows))

    runs = runs_of(steps(job)[0])

    assert runs["steps"].to_list() == [2, 7]
    assert runs["cost"].to_list() == pytest.approx([0.00135, 0.029805])


def test_a_total_that_counts_a_call_as_free_is_unknown_and_a_lost_trial_is_named(job):
    trial(job, "a", agent_result=used(0.25), run=trajectory(call(cost=0), call(), total=0.25))
    (trial(job, "b") / "result.json").write_text("")
    (job / "mine.csv").write_text("task,model,passed")

    cells, summary = outcomes(job)

    assert cells["cost"].to_list() == [None]
    assert "no whole result: 1 trial" in summary.warnings[0]
    assert "mine.csv is not read" in summary.warnings[1]


def test_a_bare_job_of_one_model_asks_about_escalation_if_it_has_steps(job):
    trial(job, "a")
    assert kinds_to_study(Source(path=job)) == ("outcomes",)
    folder = trial(job, "b", run=trajectory(call()))
    assert kinds_to_study(Source(path=job)) == ("outcomes", "steps")
    assert files_beside(Source(path=folder / "result.json")) == [folder / "agent/trajectory.json"]
    trial(job, "a", model="other")
    assert kinds_to_study(Source(path=job)) == ("outcomes",)


def test_a_step_billed_at_nothing_is_doubted_on_any_count_of_tokens(tmp_path, steps):
    (path := tmp_path / "s.csv").write_text("task,step,passed,cost,total_tokens\na,1,1,0,9")
    assert steps(path)[0]["cost"].to_list() == [None]
