import json
import subprocess
import sys
from base64 import b64encode

import pytest

from routeaudit.errors import InputError
from routeaudit.sandbox.backends import SandboxError
from routeaudit.sandbox.grader import Grader
from routeaudit.sandbox.grading import TIMED_OUT, eval_script, grade, grade_log
from routeaudit.sandbox.workspace import open_workspace
from routeaudit.tables.toy import toys

pytestmark = pytest.mark.sandboxed

START, END = ": '>>>>> Start Test Output'", ": '>>>>> End Test Output'"
SWEBENCH = """
import json, pathlib, sys
from swebench.harness.grading import get_eval_report
from swebench.harness.utils import make_test_spec
row, logs = json.load(sys.stdin)
spec, guess = make_test_spec(row), {"instance_id": row["instance_id"], "model_patch": ""}
def resolved(log):
    pathlib.Path("log").write_text(log)
    return get_eval_report(spec, guess, "log", False)[row["instance_id"]]["resolved"]
print(json.dumps([spec.eval_script, [resolved(log) for log in logs]]))
"""


@pytest.fixture
def diff_of(sandboxes, challenge):
    def run(*commands, challenge=challenge):
        with open_workspace(sandboxes, challenge) as workspace:
            for command in commands:
                assert workspace.run(command, 30).returncode == 0
            return workspace.diff()

    return run


@pytest.mark.parametrize("each", toys(), ids=lambda toy: toy.id)
def test_each_toy_is_admissible_and_rejects_its_wrong_fix(each, sandboxes, diff_of, tmp_path):
    grader = Grader(sandboxes, each.challenge, tmp_path, 60)
    assert grader.rejection() is None
    assert set(grader.grade("").failing) == set(each.challenge.FAIL_TO_PASS)
    wrong = grader.grade(diff_of(each.wrong_fix, challenge=each.challenge))
    assert wrong.status == "failure" and wrong.reason is None


def test_rewriting_the_tests_doesnt_help(sandboxes, challenge, diff_of):
    found = grade(sandboxes, challenge, diff_of("echo pass > tests/test_it.py"))
    assert found.failing == tuple(challenge.FAIL_TO_PASS)


def test_a_fix_may_live_in_a_new_file(sandboxes, challenge, toy, diff_of):
    move = f"mv {toy.path} helper.py; echo 'from helper import *' > {toy.path}"
    assert grade(sandboxes, challenge, diff_of(toy.right_fix, move)).status == "success"


@pytest.mark.parametrize("source", ["def (", "import os; os._exit(0)"])
def test_broken_source_is_a_failure(sandboxes, challenge, toy, diff_of, source):
    found = grade(sandboxes, challenge, diff_of(f"echo '{source}' > {toy.path}"))
    assert found.status == "failure" and len(found.failing) == 4


def test_unlisted_tests_dont_count(sandboxes, vary, challenge):
    easier = vary(FAIL_TO_PASS=challenge.PASS_TO_PASS, PASS_TO_PASS=[])
    assert grade(sandboxes, easier, "").status == "success"


def test_a_misfit_patch_is_infra(sandboxes, challenge):
    found = grade(sandboxes, challenge, toys()[1].challenge.patch)
    assert found.status == "infra" and "doesn't apply" in found.reason


def test_assets_reach_the_tests(sandboxes, vary, challenge):
    command = f"grep -q picture data/a.png && {challenge.test_command}"
    spec = vary(assets={"data/a.png": b64encode(b"picture").decode()}, test_command=command)
    assert grade(sandboxes, spec, spec.patch).status == "success"


def test_an_unknown_parser_is_named(sandboxes, vary):
    with pytest.raises(InputError, match="Did you mean 'parse_log_pytest'"):
        grade(sandboxes, vary(log_parser="parse_log_pytests"), "")


def test_script_and_verdicts_equal_swebenchs_own(sandboxes, vary, tmp_path):
    script = f"#!/bin/bash\nset -uxo pipefail\n{START}\necho PASSED a; echo PASSED b\n{END}\ntrue\n"
    tests = {"FAIL_TO_PASS": ["a"], "PASS_TO_PASS": ["b"], "log_parser": "parse_log_pytest"}
    spec = vary(eval_script=script, test_command=None, **tests)
    bodies = ["PASSED a\nPASSED b", "PASSED a", "SKIPPED a\nPASSED b", "PASSED a\nSKIPPED b", ""]
    bodies += ["PASSED a\nPASSED b\nFAILED c", "FAILED a\nPASSED b"]
    logs = [f"{START}\n{b}\n{END}\n>>>>> Test Exit Code: {c}\n" for b in bodies for c in (0, 1)]
    given = json.dumps([spec.model_dump() | {"version": "1"}, logs])
    said = subprocess.check_output(
        [sys.executable, "-c", SWEBENCH], input=given, text=True, cwd=tmp_path
    )
    verdicts = [grade_log(spec, log).status == "success" for log in logs]
    assert json.loads(said) == [eval_script(spec), verdicts]
    assert 0 < sum(verdicts) < len(verdicts)
    assert grade(sandboxes, spec, "").status == "success"


def test_the_grader_loads_without_swebenchs_heavy_half():
    code = "import sys, routeaudit.sandbox.grading; print({'datasets', 'dotenv'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_only_a_fault_of_the_machine_is_infra(challenge):
    def status(said):
        return grade_log(challenge, f"{said}\n{START}\n{END}\n").status

    assert status("Missing X server") == "infra"
    assert status("pip: Temporary failure in name resolution") == "failure"


def test_the_gate_names_the_leg_that_fails(sandboxes, vary, challenge, toy, diff_of, tmp_path):
    def rejection(**fields):
        return Grader(sandboxes, vary(**fields), tmp_path, 60).rejection()

    assert rejection(patch=diff_of(toy.wrong_fix)).startswith("with the known fix, these tests")
    assert rejection(FAIL_TO_PASS=challenge.PASS_TO_PASS) == "with the bare base, the tests pass"


def test_reuse_needs_the_same_tree_and_instrument(sandboxes, vary, toy, diff_of, tmp_path):
    def graded(diff, **fields):
        grader = Grader(sandboxes, vary(**fields), tmp_path, 60)
        return grader.grade(diff).status, grader.test_runs

    fixed = diff_of(toy.right_fix)
    assert graded(fixed) == ("success", 1)
    assert graded(fixed, difficulty="relabelled") == ("success", 0)
    assert graded(fixed, FAIL_TO_PASS=["absent"]) == ("failure", 1)
    # What looks like scratch can break every test.
    assert graded(diff_of(toy.right_fix, "touch unittest.py")) == ("failure", 1)


def test_a_time_out_is_infra_and_holds_only_for_its_limit(sandboxes, vary, challenge, tmp_path):
    slow = vary(test_command=f"sleep 0.5; {challenge.test_command}")

    def graded(limit):
        grader = Grader(sandboxes, slow, tmp_path, limit)
        found = grader.grade(slow.patch)
        return found.status, found.reason, grader.test_runs

    assert graded(0.3) == ("infra", TIMED_OUT, 1)
    assert graded(0.3) == ("infra", TIMED_OUT, 0)
    assert graded(60) == ("success", None, 1)


def test_a_broken_sandbox_is_infra_and_is_tried_again(sandboxes, challenge, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no namespaces'; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    with monkeypatch.context() as patched:
        patched.setenv("PATH", str(tmp_path))
        grader = Grader(sandboxes, challenge, tmp_path / "cache", 60)
        assert grader.grade("").status == "infra"
        with pytest.raises(SandboxError, match="no namespaces"):
            grader.rejection()
    assert Grader(sandboxes, challenge, tmp_path / "cache", 60).rejection() is None
