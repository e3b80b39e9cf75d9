"""`routeaudit challenges REPO`, on a small history with real pytest tests."""

import subprocess
import sys
import venv

import pytest

from routeaudit.sandbox.grading import grade
from routeaudit.sandbox.workspace import open_workspace
from routeaudit.tables.challenge_files import load_challenges

pytestmark = pytest.mark.sandboxed

TESTS = """import pytest
from calc import *

def test_add(): assert add(1, 0) == 1
def test_never(): assert False
"""
CARRY = '@pytest.mark.parametrize("a", [1, 2])\ndef test_sum(a): assert add(a, 1) == a + 1\n'
HISTORY = {
    "Start": {
        "src/calc.py": "def add(a, b): return a - b\n",
        "tests/test_calc.py": TESTS,
        ".gitattributes": "tests export-ignore\n",
        "pytest.ini": "[pytest]\naddopts = -xq\n",
    },
    "Make add add": {
        "src/calc.py": "def add(a, b): return a + b\n",
        "tests/test_calc.py": TESTS + CARRY,
    },
    "Tidy": {
        "src/calc.py": "def add(a, b): return b + a\n",
        "tests/test_calc.py": TESTS + CARRY + "# tidy\n",
    },
    "Explain": {"README": "A later secret."},
}


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "my calc"
    subprocess.run(["git", "init", "-q", folder], check=True)
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
    for message, files in HISTORY.items():
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", message], check=True)
    return folder


def test_only_the_real_fix_becomes_a_challenge(routeaudit, repository, tmp_path, sandboxes):
    command = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest"
    options = ["--environment", sys.prefix, "--test-command", command]
    done = routeaudit(tmp_path, "challenges", repository, *options)
    assert "no test fails before the commit and passes after it" in done.stderr
    [challenge] = load_challenges(tmp_path / "challenges")
    assert challenge.problem_statement == "Make add add"
    assert [f"tests/test_calc.py::test_sum[{n}]" for n in (1, 2)] == challenge.FAIL_TO_PASS
    assert challenge.PASS_TO_PASS == ["tests/test_calc.py::test_add"]

    with open_workspace(sandboxes, challenge) as workspace:
        known = workspace.run("git cat-file --batch-all-objects --batch", 30).output
        assert "test_never" in known and "test_sum" not in known and "secret" not in known
        workspace.run("sed -i 's/a - b/sum([a, b])/' src/calc.py", 30)
        assert grade(sandboxes, challenge, workspace.diff()).status == "success"


def test_an_unfit_environment_is_explained(routeaudit, repository, tmp_path):
    def complaint(*options):
        return routeaudit(tmp_path, "challenges", repository, *options, expect=2).stderr

    assert "--environment" in complaint()
    venv.create(tmp_path / "env", symlinks=True)
    assert "No module named pytest" in complaint("--environment", "env")
    (next(tmp_path.glob("env/lib/*/site-packages")) / "calc.py").touch()
    assert "holds a copy of the project" in complaint("--environment", "env")
