"""The real agent, sandbox and grader against the scripted provider, job by job."""

import os
import shutil
import time
from dataclasses import replace

import pytest

from collect.live_study import scripted, step_of, toy_of
from routeaudit.collect.coding.prompts import SUBMIT
from routeaudit.collect.interrupts import Grant
from routeaudit.collect.validation import inspect
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.ledger.kinds import GRADE
from routeaudit.llm.faults import Halt
from routeaudit.llm.scripted import Answer
from routeaudit.tables.toy import toys
from routeaudit.workflow.jobs.buy_challenge import buy_challenge
from routeaudit.workflow.jobs.preflight import preflight

pytestmark = pytest.mark.sandboxed


@pytest.fixture
def solo(study):
    study.collect["models"] = ["strong"]
    return study


def use_specs(study, *changes):
    folder = study.folder / "specs"
    folder.mkdir(exist_ok=True)
    for toy, change in zip(toys(), changes, strict=False):
        toy.challenge.model_copy(update=change).save(folder)
    study.collect |= {"challenges": str(folder), "sample_size": len(changes)}


def failing_at(step, answer):
    def respond(request):
        return answer if toy_of(request) and step_of(request) == step else scripted()(request)

    return respond


def test_cells_are_graded_metered_and_labelled(study):
    study.collect["judge"] = "weak"
    study.server.respond = scripted("echo note > new.txt", "ls")
    study.buy()
    outcomes, tasks, remarks = study.tables()
    assert outcomes.select("model", "passed", "calls").rows() == [
        ("weak", False, 4),
        ("strong", True, 4),
    ]
    assert outcomes.select("submitted", "no_regression").rows() == [(True, True)] * 2
    bills = [(r["model"], "tools" in r, cost) for r, cost in study.server.charges if toy_of(r)]
    for model, cost, estimate in outcomes.select("model", "cost", "estimated_cost").rows():
        billed = sum(cost for name, agent, cost in bills if agent and name == model)
        assert (cost, estimate) == pytest.approx((billed, billed))
    assert tasks.select("difficulty", "judge_cost").row(0) == ("4", bills[-1][2])
    assert outcomes["simulated"].all() and not remarks
    study.assert_ledger_equals_bill()

    transcript = study.progress.runs()[0].transcript(study.experiment.ledger)
    assert len(transcript.trees) == 2 and all("new.txt" in diff for diff in transcript.diffs)
    assert transcript.trajectory["info"]["submission"] == transcript.diffs[3]
    assert not inspect(study.experiment.ledger).errors


def test_a_fail_only_grade_by_the_lax_rule_is_made_again_for_free(solo):
    use_specs(solo, {"eval_type": "fail_only"})
    commands = [f"echo 'def (' > {toys()[0].path}", f"echo {SUBMIT}"]
    solo.server.respond = lambda request: Answer("", commands[step_of(request)])
    solo.buy()
    ledger, requests = solo.experiment.ledger, len(solo.server.requests)
    [grade] = ledger.records(GRADE)
    grade.path.unlink()
    lax = {name: grade.identity[name] for name in ("spec", "image", "patch")}
    ledger.put(GRADE, lax, {"passed": True, "failing": [], "reason": None})
    assert solo.tables()[0]["passed"].to_list() == [None]
    solo.buy()
    assert solo.tables()[0].select("passed", "no_regression").rows() == [(False, False)]
    assert len(solo.server.requests) == requests and not inspect(ledger).errors


def test_without_a_judge_the_specs_own_difficulty_stays_out(study):
    assert study.tables()[1]["difficulty"].to_list() == [None]


def test_a_broken_cell_is_no_failure_and_resumes_from_its_last_paid_reply(solo):
    working = scripted("date +%N")  # Its output differs each time.
    solo.collect["retries"] = 0
    solo.server.respond = lambda r: Answer(status=503) if step_of(r) == 2 else working(r)
    solo.buy()
    outcomes, _, remarks = solo.tables()
    assert outcomes.select("passed", "stop_reason").rows() == [(None, "provider_error")]
    assert outcomes["cost"][0] > 0 and "no model's failure" in remarks

    solo.server.respond = working
    solo.buy()
    assert [*map(step_of, solo.agent_requests)] == [0, 1, 2, 2]
    assert solo.reasons == ["solved"]
    solo.assert_ledger_equals_bill()


def test_a_higher_step_limit_buys_only_the_further_steps(solo):
    solo.server.respond = scripted("ls")
    for steps, reason in [(2, "step_limit"), (3, "solved"), (150, "solved"), (1, "step_limit")]:
        solo.collect["limits"] = {"steps": steps}
        solo.buy()
        assert solo.reasons == [reason]
    assert [*map(step_of, solo.agent_requests)] == [0, 1, 2]


def test_the_wall_limit_counts_commands_but_not_back_off(solo):
    solo.collect["limits"] = {"wall": 2}
    waits = [Answer(status=429, headers={"Retry-After": "2.1"})]
    working = scripted("sleep 2")
    solo.server.respond = lambda r: waits.pop() if toy_of(r) and waits else working(r)
    solo.buy()
    assert solo.reasons == ["wall_limit"]
    assert solo.progress.runs()[0].run.seconds < 4


def test_the_watchdog_abandons_a_call_that_hangs(solo):
    solo.collect["limits"] = {"wall": 1, "watchdog": 0.1}
    solo.server.respond = lambda r: (step_of(r) and time.sleep(2)) or scripted()(r)
    solo.buy()
    outcomes, _, remarks = solo.tables()
    assert outcomes.select("stop_reason", "calls").rows() == [("abandoned", 1)]
    assert outcomes["cost"][0] > 0 and "No cost came back for 1 call" in remarks


@pytest.mark.parametrize(
    ("step", "answer", "reason"),
    [
        (0, Answer("No command."), "unsolved"),
        (0, Answer(command=f"echo {SUBMIT}"), "unsolved"),
        (0, Answer(command=["ls"]), "unsolved"),
        (0, Answer(command="rm -rf /testbed/* /testbed/.git"), "unsolved"),
        (1, Answer("maximum context length is 8", status=400), "context_limit"),
        (0, Answer("maximum context length is 8", status=400), "provider_error"),
    ],
)
def test_ways_for_a_run_to_end(solo, step, answer, reason):
    solo.server.respond = failing_at(step, answer)
    solo.buy()
    assert solo.reasons == [reason]
    solo.assert_ledger_equals_bill()


def test_commands_can_come_in_fenced_blocks(solo):
    def fenced(request):
        answer = scripted()(request | {"tools": []})
        return replace(answer, text=f"```bash\n{answer.command}\n```", command=None)

    solo.models["strong"]["tool_calls"] = False
    solo.server.respond = fenced
    solo.buy()
    assert solo.reasons == ["solved"]


def test_a_patch_outlives_a_grading_failure_and_is_regraded_for_free(study, monkeypatch):
    outage, wrapper = study.folder / "outage", study.folder / "bwrap"
    wrapper.write_text(f'#!/bin/sh\n[ ! -e "{outage}" ] && exec {shutil.which("bwrap")} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{study.folder}:{os.environ['PATH']}")
    study.server.respond = lambda r: (step_of(r) and outage.touch()) or scripted()(r)
    study.collect["models"] = ["weak"]
    study.buy()
    outage.unlink()
    assert study.reasons == ["grading_error"]
    study.server.requests.clear()
    study.collect["max_cost"] = 0
    study.buy()
    assert study.reasons == ["unsolved"] and not study.server.requests


def test_a_patch_that_hangs_the_tests_fails_at_that_limit_only(solo):
    toy = next(toy for toy in toys() if toy.id == solo.experiment.challenges[0].instance_id)
    hang = Answer(command=f"echo 'import time; time.sleep(99)' >> {toy.path}")
    solo.server.respond = failing_at(0, hang)
    solo.collect["limits"] = {"grading": 3}
    solo.buy()
    assert solo.reasons == ["unsolved"]
    solo.collect["limits"] = {"grading": 200}
    assert solo.reasons == ["grading_error"]


def test_nothing_is_spent_on_a_challenge_whose_known_fix_fails(solo):
    use_specs(solo, {"FAIL_TO_PASS": ["no_such_test"]})
    solo.buy()
    assert not solo.agent_requests
    assert "Skipped" in solo.tables()[2]


def test_failures_in_a_row_stop_the_run(study):
    study.collect |= {"sample_size": 3, "retries": 0, "limits": {"failures": 3}}
    study.server.respond = failing_at(0, Answer(status=500))
    with pytest.raises(Halt, match="3 failures in a row"):
        study.buy()
    assert len(study.agent_requests) == 3
    assert not study.progress.runs()


def test_only_an_anchor_makes_a_cell_stale_and_its_record_stays(solo):
    use_specs(solo, {})
    solo.buy()
    model = solo.models["strong"]
    model["price"]["input"] = 7
    solo.registry["providers"]["loopback"]["base_url"] += "/moved"
    solo.collect |= {"mode": "ladder", "max_cost": 9, "limits": {"steps": 99}}
    solo.extra = {"seed": 3}
    use_specs(solo, {"difficulty": "relabelled"})
    assert solo.reasons == ["solved"]

    def changed():
        return [*solo.progress.stale().values()]

    model["version"] = "2"
    assert changed() == [["model"]] and "Stale" in solo.tables()[2]
    del model["version"]
    model["request"] = {"temperature": 0}
    assert changed() == [["model"]]
    del model["request"]
    solo.collect["limits"]["command"] = 5
    assert changed() == [["agent"]]
    del solo.collect["limits"]
    solo.collect["sandbox"] = "docker"
    assert changed() == [["image"]]
    solo.collect["sandbox"] = "bubblewrap"
    use_specs(solo, {"problem_statement": "Another."})
    assert changed() == [["spec"]]
    use_specs(solo, {})
    assert solo.reasons == ["solved"]


def test_pictures_wait_until_a_model_has_finished_the_text(study):
    use_specs(study, {}, {"multimodal": True, "pictures": ["https://example.com/a.png"]})
    study.server.respond = lambda r: (
        Answer(status=403) if r["model"] == "weak" and toy_of(r) else scripted()(r)
    )
    study.buy()
    pictured = [r for r in study.agent_requests if "image_url" in str(r["messages"][1])]
    assert {request["model"] for request in pictured} == {"strong"}
    assert "pictures wait for weak" in study.tables()[2]


def test_cells_that_the_study_already_has_are_not_bought(study):
    table = study.folder / "mine.csv"
    table.write_text(f"task,model,passed\n{study.experiment.challenges[0].instance_id},weak,1\n")
    with pytest.raises(InputError, match="already has"):
        preflight(study.experiment, [Source(path=table)], study.folder / "run_id")
    assert not study.server.requests


def test_a_server_that_ignores_tools_still_gets_its_commands_run(solo):
    def in_text(request):
        return Answer(f"```bash\n{scripted()(request).command}\n```")

    solo.server.respond = in_text
    solo.buy()
    assert solo.reasons == ["solved"]


def test_a_job_stops_buying_once_its_workflow_is_gone(solo):
    grant = Grant(permit := solo.folder / "permit")

    def respond(request):
        if toy_of(request):
            grant.revoke()
        return scripted()(request)

    solo.server.respond, experiment, run_id = respond, solo.experiment, solo.folder / "run_id"
    preflight(experiment, [], run_id)
    with pytest.raises(Halt, match="was stopped"):
        buy_challenge(experiment, experiment.challenges[0].instance_id, run_id, run_id, permit)
    grant.close()
    assert len(solo.agent_requests) == 1


def test_a_command_checks_each_patch_without_the_hidden_tests(study):
    study.buy()
    [challenge], sent = study.experiment.challenges, len(study.agent_requests)
    hidden = challenge.FAIL_TO_PASS[0].split()[0]
    command = f"! grep -rq {hidden} tests && ! git diff --quiet"
    study.collect["check"] = {"command": command, "cost": 0.25}
    assert study.progress.due and study.tables()[0]["verified"].null_count() == 2
    study.buy()
    assert study.tables()[0].select("verified", "check_cost").rows() == [(True, 0.25)] * 2

    study.collect["check"] = {"command": "false"}
    study.buy()
    assert not study.tables()[0]["verified"].any() and len(study.agent_requests) == sent
