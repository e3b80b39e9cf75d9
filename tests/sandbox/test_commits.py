"""`routeaudit challenges REPO`, on a small history with real pytest tests."""

import subprocess
import sys
import venv

import pytest

from routeaudit.errors import InputError
from routeaudit.sandbox.generated import files_matching, version_files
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


BUILT = {
    "Start": {
        "src/calc/__init__.py": "from ._version import version\nfrom .adding import add\n",
        "src/calc/adding.py": "def add(a, b): return a - b\n",
        "tests/test_calc.py": TESTS,
        "tests/conftest.py": "open('src/calc/table.bin')\n",
        "pyproject.toml": "tool.hatch.build.hooks.vcs.version-file = 'src/calc/_version.py'\n",
        ".gitignore": "_version.py\n*.bin\n.env\nlocal_settings.py\nenv/\nbuild/\n",
    },
    "Make add add": {
        "src/calc/adding.py": "def add(a, b): return a + b\n",
        "tests/test_calc.py": TESTS + CARRY,
    },
}
COMMAND = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest"
OPTIONS = ["--environment", sys.prefix, "--test-command", COMMAND]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit_all(folder, history):
    subprocess.run(["git", "init", "-q", folder], check=True)
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
    for message, files in history.items():
        write(folder, files)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", message], check=True)
    return folder


@pytest.fixture
def repository(tmp_path):
    return commit_all(tmp_path / "my calc", HISTORY)


@pytest.fixture
def built(tmp_path):
    """A checkout that has all that a developer's would."""
    folder = commit_all(tmp_path / "calc", BUILT)
    private = ".env src/calc/local_settings.py env/pyvenv.cfg env/a.bin env/_version.py".split()
    write(folder, dict.fromkeys(private, "planted") | {"src/calc/table.bin": "table"})
    write(folder, dict.fromkeys(["build/adding.py", "build/all.js"], "def add(a, b): return a + b"))
    (folder / "src/calc/link.bin").symlink_to(folder / ".env")
    return folder


def test_only_the_real_fix_becomes_a_challenge(routeaudit, repository, tmp_path, sandboxes):
    done = routeaudit(tmp_path, "challenges", repository, *OPTIONS)
    assert "left out 1 commit: no change to both" in done.stderr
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


def test_a_project_that_needs_generated_files(routeaudit, built, tmp_path, sandboxes):
    said = routeaudit(tmp_path, "challenges", built, *OPTIONS, expect=2).stderr
    assert "No such file or directory: 'src/calc/table.bin'" in said and "--generated" in said

    write(built, {"src/calc/_version.py": "version = '1.2'\n"})
    routeaudit(tmp_path, "challenges", built, *OPTIONS, "--generated", "*.bin")
    [challenge] = load_challenges(tmp_path / "challenges")
    assert [*challenge.generated] == ["src/calc/_version.py", "src/calc/table.bin"]
    with open_workspace(sandboxes, challenge) as workspace:
        assert workspace.run("python3 -c 'import calc; print(calc.version)'", 30).output == "1.2\n"
        assert workspace.run("grep -r planted .", 30).returncode == 1
        assert workspace.diff() == ""


def test_a_checkout_that_was_never_built_gets_a_version(built):
    found = version_files(built, "HEAD", BUILT["Start"])
    assert [*found] == ["src/calc/_version.py"] and b"0.0.0" in found["src/calc/_version.py"]


@pytest.mark.parametrize("pattern", [".env", "env/*", "link.bin", "absent", ""])
def test_private_files_are_not_taken_even_by_name(built, pattern):
    with pytest.raises(InputError, match="no ignored file matches"):
        files_matching(built, [pattern])


@pytest.mark.parametrize("name", ["build/adding.py", "build/all.js"])
def test_a_build_of_the_fix_drops_the_commit(routeaudit, built, tmp_path, name):
    said = routeaudit(tmp_path, "challenges", built, *OPTIONS, "--generated", name, expect=2).stderr
    assert f"{name} may give the fix away" in said


def test_an_unfit_environment_is_explained(routeaudit, repository, tmp_path):
    def complaint(*options):
        return routeaudit(tmp_path, "challenges", repository, *options, expect=2).stderr

    assert "--environment" in complaint()
    venv.create(tmp_path / "env", symlinks=True)
    assert "No module named pytest" in complaint("--environment", "env")
    (next(tmp_path.glob("env/lib/*/site-packages")) / "calc.py").touch()
    assert "holds a copy of the project" in complaint("--environment", "env")
