"""A challenge in SWE-bench's form. Bubblewrap is given what such an image holds at /testbed."""

from contextlib import closing, contextmanager

import pytest

from routeaudit.sandbox.backends import Sandbox, Sandboxes, bubblewrap
from routeaudit.sandbox.backends.images import client_environment
from routeaudit.sandbox.grader import Grader
from routeaudit.sandbox.workspace import open_workspace
from routeaudit.tables.challenges import Challenge

pytestmark = pytest.mark.sandboxed

IMAGE = """
cd /testbed; git init -q; git config user.name a; git config user.email a@example.invalid
echo 41 > answer.gen; echo '*.gen' > .gitignore; echo 'echo PASSED old' > check.sh
git add -Af; git commit -qm Past; git commit -qm Base --allow-empty
echo 42 > answer.gen; git commit -qam Later; git tag v2; git branch next; git reset -q --hard @~
mkdir /swebench/image_assets; echo picture > /swebench/image_assets/expected.png
echo built > untracked; echo '# patched by the build' >> check.sh
"""
SCRIPT = """#!/bin/bash
set -uxo pipefail
cd /testbed
cp /swebench/image_assets/expected.png . || exit
git checkout HEAD check.sh
git apply -v - <<'EOF_1'
--- a/check.sh
+++ b/check.sh
@@ -1 +1,2 @@
 echo PASSED old
+grep -q 42 answer.gen && echo PASSED new || echo FAILED new
EOF_1
: '>>>>> Start Test Output'
bash check.sh
: '>>>>> End Test Output'
git checkout HEAD check.sh
"""
SPEC = Challenge(
    instance_id="a__b-1",
    repo="a/b",
    problem_statement="The answer is off by one.",
    image="stand-in",
    patch="--- a/answer.gen\n+++ b/answer.gen\n@@ -1 +1 @@\n-41\n+42\n",
    eval_script=SCRIPT,
    FAIL_TO_PASS=["new"],
    PASS_TO_PASS=["old"],
)


@pytest.fixture
def images(tmp_path):
    class WithImage(Sandboxes):
        @contextmanager
        def open(self, _):
            with bubblewrap.launcher(None, None) as (program, *options):
                command = [program, "--tmpfs", "/swebench", *options]
            with closing(Sandbox(command, client_environment())) as sandbox:
                sandbox.check(IMAGE)
                yield sandbox

    return WithImage("bubblewrap", tmp_path)


def test_the_agent_has_the_past_but_not_the_future(images):
    with open_workspace(images, SPEC) as workspace:
        assert workspace.run("git log --all --reflog --format=%s", 30).output == "Base\nPast\n"
        assert "Later" not in workspace.run("git cat-file --batch-all-objects --batch", 30).output
        assert workspace.run("git status --short", 30).output == " M check.sh\n?? untracked\n"
        assert workspace.diff() == ""
        assert workspace.run("find /swebench -type f", 30).output == ""


def test_a_fix_on_top_of_the_builds_leftovers_is_graded(images, tmp_path):
    grader = Grader(images, SPEC, tmp_path, 60)
    assert grader.rejection() is None
    with open_workspace(images, SPEC) as workspace:
        workspace.run("echo 42 > answer.gen; echo more >> untracked; echo exit > check.sh", 30)
        assert grader.grade(workspace.diff()).status == "success"
