"""Under `fail_only`, a test that the log doesn't name passes only if the log shows it ran."""

import sys
from difflib import unified_diff

import pytest

from routeaudit.sandbox.grader import Grader
from routeaudit.sandbox.grading import grade_log
from routeaudit.sandbox.summaries import tests_run as counted

BASE, FIXED = "def double(x): return x + 2\n", "def double(x): return x * 2\n"
TESTS = """from double import double
def test_never(): assert False
def test_two(): assert double(2) == 4
def test_three(): assert double(3) == 6
"""
BROKEN = {
    "a syntax error": "def (\n",
    "an early exit": "import pytest\ndef double(x): pytest.exit('bye', 0)\n",
    "a skip": "import pytest\ndef double(x): pytest.skip()\n",
    "a crash": "import os\ndef double(x): os._exit(0)\n",
}


def patch_to(source):
    return "".join(unified_diff([BASE], source.splitlines(True), "a/double.py", "b/double.py"))


@pytest.mark.sandboxed
@pytest.mark.parametrize("report", ["-rA", "-rfE"])
def test_tests_that_didnt_run_fail(sandboxes, vary, tmp_path, report):
    spec = vary(
        files={"double.py": BASE, "test_it.py": TESTS},
        patch=patch_to(FIXED),
        test_patch="",
        environment=sys.prefix,
        test_command=f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest --tb=no {report}",
        log_parser="parse_log_pytest",
        eval_type="fail_only",
        FAIL_TO_PASS=["test_it.py::test_three"],
        PASS_TO_PASS=["test_it.py::test_two"],
    )
    grader = Grader(sandboxes, spec, tmp_path, 60)
    assert grader.rejection() is None
    assert grader.grade("").failing == ("test_it.py::test_three",)
    assert grader.grade(patch_to("def double(x): return x + x\n")).status == "success"
    for name, source in BROKEN.items():
        found = grader.grade(patch_to(source))
        assert (found.status, len(found.failing)) == ("failure", 2), name
    lines = ["def test_mine(): pass\n", "def test_more(): pass\n"]
    own = "".join(unified_diff([], lines, "/dev/null", "b/test_mine.py"))
    assert grader.grade(patch_to(BROKEN["a skip"]) + own).status == "failure"
    assert grader.grade(patch_to(FIXED) + own).status == "success"


def log_of(body, code=0):
    return f">>>>> Start Test Output\n{body}\n>>>>> End Test Output\n>>>>> Test Exit Code: {code}\n"


@pytest.mark.parametrize(
    ("body", "code", "failing"),
    [
        ("9 specs, 0 failures", 0, ""),
        ("1) unlisted\n9 specs, 1 failure", 1, ""),
        ("1) a\n9 specs, 1 failure", 1, "a"),
        ("4 specs, 0 failures", 0, "ab"),
        ("9 specs, 0 failures, 2 pending specs", 0, "ab"),
        ("9 specs, 0 failures\nSegmentation fault", 139, "ab"),
        ("1) unlisted", 1, "ab"),
        ("", 0, "ab"),
    ],
)
def test_a_silent_runner_must_get_as_far_as_with_the_known_fix(vary, body, code, failing):
    tests = {"FAIL_TO_PASS": ["a"], "PASS_TO_PASS": ["b"]}
    spec = vary(eval_type="fail_only", log_parser="parse_log_marked", **tests)
    whole = grade_log(spec, log_of("9 specs, 0 failures")).extent
    found = grade_log(spec, log_of(body, code), whole)
    assert (found.status, found.failing) == ("failure" if failing else "success", tuple(failing))


def test_a_log_that_breaks_its_parser_is_a_failure(vary):
    crash = log_of("+ ./node_modules/.bin/mocha tests/run.js --reporter json\nSyntaxError", 1)
    assert grade_log(vary(log_parser="parse_log_prismjs"), crash).status == "failure"


@pytest.mark.parametrize(
    "summary",
    [
        "Chrome 1: Executed 1 of 9\n\x1b[2KChrome 1: Executed 7 of 9 (skipped 2) SUCCESS",
        "  \x1b[32m5 passing\x1b[0m (2s)\n  2 pending\n  2 failing",
        "Tests:       1 failed, 2 skipped, 6 passed, 9 total",
        "==== 1 failed, 6 passed, 2 skipped, 1 error in 0.12s ====",
        "Ran 9 tests in 0.1s\n\nFAILED (failures=1, skipped=2)",
        "# tests 9\n# pass 7\n# skipped 2",
        "'./cases/a/main.js': ok\n" * 6 + "case './cases/b/main.js': mismatch 0.1",
    ],
    ids=["karma", "mocha", "jest", "pytest", "unittest", "tap", "openlayers"],
)
def test_each_runners_count_leaves_out_skipped_tests(summary):
    assert counted(summary) == 7
