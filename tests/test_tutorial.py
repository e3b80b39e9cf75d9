"""The tutorial, followed as written in an empty folder, prints what its page shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/tutorial.md"
# A file to save, or a command with any output that is shown after it.
STEP = re.compile(
    r"Save this as `(?P<file>[^`]+)`:\n\n```\w+\n(?P<content>.*?)```"
    r"|```sh\n(?P<command>.*?)```(?:\n\n```text\n(?P<shown>.*?)```)?",
    re.DOTALL,
)


def test_the_tutorial_prints_what_it_shows(tmp_path):
    page = PAGE.read_text(encoding="utf-8")
    assert "```" not in STEP.sub("", page), "a block of the page would not be run or checked"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for step in STEP.finditer(page):
        if step["file"]:
            (tmp_path / step["file"]).write_text(step["content"], encoding="utf-8")
            continue
        done = subprocess.run(
            ["sh", "-ec", step["command"]],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        # The page wraps a long line, and indents its rest.
        assert done.stdout == (step["shown"] or "").replace("\n  ", " ")
    for file in re.findall(r"results/[\w/]+\.\w+", page):
        assert (tmp_path / file).is_file()
