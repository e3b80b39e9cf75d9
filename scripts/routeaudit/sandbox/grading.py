"""Grading a patch in a fresh sandbox, with swebench's own log parsers and rules."""

import re
import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec, module_from_spec
from tempfile import NamedTemporaryFile
from typing import Any, Literal

from pydantic import BaseModel

from routeaudit.errors import InputError, suggest
from routeaudit.sandbox.backends import Sandbox, SandboxError, Sandboxes
from routeaudit.sandbox.summaries import tests_run
from routeaudit.sandbox.testbed import GIT, RECORDS, archive_of_base64, in_testbed, open_testbed
from routeaudit.tables.challenges import Challenge

if not find_spec("swebench"):
    raise InputError("swebench", "grading needs this library", "Install routeaudit's `live` extra.")

# The package's __init__ loads Docker, Modal and datasets, which takes 2 s and reads any .env file
# into the environment. The grader needs none of that, so the package is entered without running it.
if (_package := find_spec("swebench.harness")) and _package.name not in sys.modules:
    sys.modules[_package.name] = module_from_spec(_package)

from swebench.harness import constants, grading, infra_failure
from swebench.harness.log_parsers import PARSER_REGISTRY
from swebench.types import TestSpec

_TEST_FILES = "test/* tests/* __tests__/* spec/* test_* *_test.* *.test.* *.spec.* *Spec.*".split()
TIMED_OUT = "the tests timed out"
PASSING = ("PASSED", "XFAIL")
MAX_LOG_BYTES = 64 * 2**20

# Whatever the agent did to the files of the hidden tests is undone before they are patched.
INSTALL_TESTS = f"""
git apply --numstat -z {RECORDS}/tests | while IFS=$'\\t' read -rd '' _ _ path; do
  rm -rf -- "$path"; git --literal-pathspecs checkout -q HEAD -- "$path" 2> /dev/null
done
{GIT} apply --whitespace=nowarn {RECORDS}/tests || exit
"""


class Extent(BaseModel, frozen=True):
    """How far a run of the tests got."""

    tests: int
    crashed: bool
    """The runner exited with an error, and named no failure."""


class Grade(BaseModel, frozen=True):
    status: Literal["success", "failure", "infra"]
    failing: tuple[str, ...] = ()
    """The FAIL_TO_PASS and PASS_TO_PASS tests that didn't pass. No other test counts."""
    reason: str | None = None
    """Why the tests gave no results."""
    transient: bool = False
    """The machine was at fault, so another try may give a result."""
    extent: Extent | None = None
    """Only under `fail_only`."""


class Ungraded(Exception):
    """The tests didn't get to say anything about the patch."""


def grade(
    sandboxes: Sandboxes,
    challenge: Challenge,
    patch: str,
    timeout: float = 1800,
    whole: Extent | None = None,
) -> Grade:
    """`whole` is the extent of the known fix's run, by which `fail_only` judges any other."""
    try:
        return grade_log(challenge, run_tests(sandboxes, challenge, patch, timeout), whole)
    except (SandboxError, Ungraded) as error:
        return Grade(status="infra", reason=str(error), transient=isinstance(error, SandboxError))


def run_tests(sandboxes: Sandboxes, challenge: Challenge, patch: str, timeout: float) -> str:
    """The log of the hidden tests, run on the base with this patch."""
    with open_testbed(sandboxes, challenge) as sandbox:
        if patch:
            apply_patch(sandbox, patch, _without_its_own_tests(challenge))
        files = {"eval.sh": eval_script(challenge), "tests": _ended(challenge.test_patch)}
        for name, text in files.items():
            sandbox.put(f"{RECORDS}/{name}", text.encode())
        if challenge.assets:
            sandbox.put(f"{RECORDS}/assets", archive_of_base64(challenge.assets))
        command = in_testbed(f"bash {RECORDS}/eval.sh", challenge.variables)
        done = sandbox.run(command, timeout, MAX_LOG_BYTES)
    if done.timed_out:
        raise Ungraded(TIMED_OUT)
    if done.cut:
        raise Ungraded("the tests printed over 64 MiB")
    if constants.START_TEST_OUTPUT not in done.output:
        raise Ungraded(f"the tests didn't start: {done.output[-300:].strip()}")
    return done.output


def eval_script(challenge: Challenge) -> str:
    """The script as swebench runs it: with assets restored, and the tests' exit code on record."""
    script = challenge.eval_script or "\n".join(
        [
            INSTALL_TESTS if challenge.test_patch else "",
            f"echo '{constants.START_TEST_OUTPUT}'",
            f"(\n{challenge.test_command}\n)",
            f"echo '{constants.END_TEST_OUTPUT}'",
        ]
    )
    lines = ["#!/bin/bash", "set -uxo pipefail"] if challenge.eval_script else []
    for line in script.strip().split("\n"):
        if constants.START_TEST_OUTPUT in line and challenge.assets:
            lines.append(f"tar -xmof {RECORDS}/assets -C /testbed")
        if constants.END_TEST_OUTPUT in line:
            code = constants.TEST_EXIT_CODE_VAR
            lines += [f"{code}=$?", line, f'echo "{constants.TEST_EXIT_CODE}: ${code}"']
        elif line not in ("#!/bin/bash", "set -uxo pipefail"):
            lines.append(line)
    return "\n".join(lines) + "\n"


def grade_log(challenge: Challenge, log: str, whole: Extent | None = None) -> Grade:
    results = results_in(challenge, log)
    expected = {"FAIL_TO_PASS": challenge.FAIL_TO_PASS, "PASS_TO_PASS": challenge.PASS_TO_PASS}
    listed = {*challenge.FAIL_TO_PASS, *challenge.PASS_TO_PASS}
    if results is None:
        cause, tier = infra_failure.classify_text(log) or (None, None)
        # A sandbox never has a network, so an installer's complaint about that explains nothing.
        if tier == infra_failure.TIER_ENVIRONMENT and cause != "network_unreachable":
            return Grade(status="infra", reason=str(cause).replace("_", " "), transient=True)
        failing = tuple(sorted(listed))
        return Grade(status="failure", failing=failing, reason="no test gave a result")
    extent = doubt = None
    # swebench's own `fail_only` passes all that isn't marked FAILED, whether or not it ran.
    # Where the log names tests that pass, silence needs no reading: such a test didn't run.
    if challenge.eval_type == "fail_only":
        crashed = bool(grading.parse_test_exit_code(log)) and not results
        extent = Extent(tests=tests_run(log), crashed=crashed)
        if listed - results.keys() and {*results.values()}.isdisjoint(PASSING):
            doubt = _doubt(results, extent, whole or extent)
            results = results if doubt else dict.fromkeys(listed, "PASSED") | results
    report = grading.get_eval_tests_report(results, expected)
    failing = tuple(sorted({test for name in expected for test in report[name]["failure"]}))
    resolved = grading.get_resolution_status(report) == constants.ResolvedStatus.FULL.value
    return Grade(
        status="success" if resolved else "failure", failing=failing, reason=doubt, extent=extent
    )


def _doubt(results: dict[str, str], extent: Extent, whole: Extent) -> str | None:
    """Why a test that the log doesn't name may not have run."""
    if errors := [name for name, status in results.items() if status == "ERROR"]:
        return f"an error in {errors[0]} may have kept tests from running"
    if not extent.tests:
        return "the log neither names the tests that passed nor counts them"
    if extent.tests < whole.tests:
        return f"only {extent.tests} of the known fix's {whole.tests} tests ran"
    if extent.crashed and not whole.crashed:
        return "the test runner failed, and named no test"
    return None


def results_in(challenge: Challenge, log: str) -> dict[str, str] | None:
    """Each test's status, or None where swebench doesn't take the log for a real run."""
    spec = _test_spec(challenge)
    with NamedTemporaryFile("w", errors="replace") as file:
        print(log, file=file, flush=True)
        try:
            results, valid = grading.get_logs_eval(spec, file.name)
        except (ValueError, LookupError):  # Some parsers raise on the log of a crashed runner.
            return None
    # It takes a run with no failure to name for no run, unless it knows the runner's summary.
    is_silent = challenge.eval_type == "fail_only" and not results and tests_run(log)
    return results if valid or is_silent else None


def _test_spec(challenge: Challenge) -> Any:
    if challenge.log_parser not in PARSER_REGISTRY:
        problem = f"swebench has no log parser '{challenge.log_parser}'"
        raise InputError(
            challenge.instance_id, problem, suggest(challenge.log_parser, PARSER_REGISTRY)
        )
    return TestSpec(
        instance_id=challenge.instance_id,
        image=challenge.image,
        eval_script_list=[],
        repo=challenge.repo,
        version="",
        FAIL_TO_PASS=challenge.FAIL_TO_PASS,
        PASS_TO_PASS=challenge.PASS_TO_PASS,
        log_parser=challenge.log_parser,
    )


def _without_its_own_tests(challenge: Challenge) -> list[str]:
    """Where tests are only counted, one that a patch adds could stand in for one that it skips."""
    if challenge.eval_type != "fail_only":
        return []
    fixed = re.findall(r"^\+\+\+ b/(.+?)\t?$", challenge.patch, re.MULTILINE)
    tests = (f"--exclude={start}{pattern}" for pattern in _TEST_FILES for start in ("", "*/"))
    return [*(f"--include={path}" for path in fixed), *tests, "--include=*"]


def apply_patch(sandbox: Sandbox, patch: str, options: Sequence[str] = ()) -> None:
    """A captured diff always fits its base, so a misfit is no fault of the model's."""
    sandbox.put(f"{RECORDS}/patch", _ended(patch).encode())
    command = f"apply --whitespace=nowarn {shlex.join(options)} {RECORDS}/patch"
    done = sandbox.run(f"cd /testbed && {GIT} {command}", 300)
    if done.returncode:
        raise Ungraded(f"the patch doesn't apply: {done.output[-300:].strip()}")


def _ended(patch: str) -> str:
    return patch if patch.endswith("\n") else patch + "\n"
