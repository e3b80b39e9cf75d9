import venv

import pytest

from routeaudit.sandbox.diffs import changes_source
from routeaudit.sandbox.testbed import GIT, open_testbed
from routeaudit.sandbox.workspace import TreeLost, open_workspace

pytestmark = pytest.mark.sandboxed

CONTENTS = "find . -name .git -prune -o ! -type d -printf '%p %y %m %l ' -exec md5sum {} ';' | sort"


@pytest.fixture
def workspace(sandboxes, challenge):
    with open_workspace(sandboxes, challenge) as workspace:
        yield workspace


def test_the_hidden_tests_and_the_fix_are_nowhere(workspace, toy):
    seen = workspace.run("git log -p --all; grep -ra '' /testbed /tmp", 30).output
    assert toy.visible[0] in seen
    assert toy.hidden[0] not in seen and toy.right not in seen


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p 'new dir' && echo x > 'new dir/é.py' && touch empty",
        "printf 'caf\\xe9\\n' > latin.txt; head -c 999 /dev/urandom > noise.bin",
        "echo '* text eol=lf ident' > .gitattributes; printf 'a\\r\\n$Id: 1 $\\r\\n' > dos.txt",
        "rm tests/test_it.py; chmod +x textkit/slugify.py; ln -s textkit/slugify.py link",
        "echo more >> textkit/slugify.py; git commit -qam mine; rm -rf .git",
        "echo '*.py' > .gitignore; echo 'trailing ' >> textkit/slugify.py; rm -rf /tmp/*",
        "git config diff.noprefix true; git config core.autocrlf input; printf 'a\\r\\n' > b",
        "git init -q nested; echo x > z",
    ],
)
def test_a_diff_rebuilds_the_tree_exactly(workspace, sandboxes, challenge, command):
    assert workspace.run(command, 30).returncode == 0
    diff = workspace.diff()
    assert diff == workspace.diff() != ""
    with open_testbed(sandboxes, challenge) as fresh:
        fresh.put("/tmp/patch", diff.encode())
        fresh.check(f"cd /testbed && {GIT} apply /tmp/patch")
        assert fresh.check(f"cd /testbed && {CONTENTS}") == workspace.run(CONTENTS, 30).output


def test_equal_trees_give_equal_diffs(workspace, toy):
    workspace.run(f"{toy.test_command}; python3 -m compileall .; touch /tmp/outside", 30)
    assert workspace.diff() == ""
    workspace.run(toy.right_fix, 30)
    fixed = workspace.diff()
    for command in (toy.wrong_fix, "printf '\\xe9' > scratch", "rm scratch", toy.right_fix):
        workspace.run(command, 30)
        last = workspace.diff()
    assert last == fixed


def test_the_agents_hooks_and_filters_never_run(workspace):
    workspace.run(
        "git config core.fsmonitor 'touch /tmp/ran'; git config --global filter.x.clean "
        "'touch /tmp/ran'; echo '* filter=x' > .gitattributes",
        30,
    )
    assert ".gitattributes" in workspace.diff()
    assert workspace.run("ls /tmp/ran", 30).returncode


def test_a_giant_tree_is_lost_until_it_shrinks(workspace):
    workspace.run("yes 'a line of text' | head -c 17000000 > giant", 60)
    with pytest.raises(TreeLost, match="16 MiB"):
        workspace.diff()
    workspace.run("rm giant", 30)
    assert workspace.diff() == ""


def test_only_a_change_to_existing_source_counts(workspace):
    workspace.run("echo 1 > scratch.py; echo '# more' >> tests/test_it.py", 30)
    assert not changes_source(workspace.diff())
    workspace.run("echo '# more' >> textkit/slugify.py", 30)
    assert changes_source(workspace.diff())


def test_a_venv_is_read_only_and_shows_no_keys(sandboxes, vary, tmp_path, monkeypatch):
    venv.create(tmp_path / ".venv", symlinks=True)
    for name in (".env", ".venv/.env", ".venv/bin/activate"):
        (tmp_path / name).write_text("export KEY=planted")
    monkeypatch.chdir(tmp_path)
    with open_workspace(sandboxes, vary(environment=".venv")) as workspace:
        prefix = workspace.run("python3 -c 'import sys; print(sys.prefix)'", 30).output
        assert prefix.strip() == str(tmp_path / ".venv")
        assert "planted" not in workspace.run(f"grep -r KEY {tmp_path}", 30).output
        assert workspace.run(f"touch {tmp_path}/.venv/lib/x", 30).returncode


def test_a_study_inside_a_shown_folder_stays_hidden(sandboxes, vary, tmp_path, monkeypatch):
    venv.create(tmp_path, symlinks=True)
    (study := tmp_path / "lib" / "study").mkdir()
    for folder in (study, study.parent):
        (folder / "note").write_text(folder.name)
    monkeypatch.chdir(study)
    with open_workspace(sandboxes, vary(environment=tmp_path)) as workspace:
        assert workspace.run(f"cat {study}/note {study}/../note 2> /dev/null", 30).output == "lib"
