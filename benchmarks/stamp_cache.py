"""Test runs per step, with and without the cache: `python benchmarks/stamp_cache.py FOLDER...`

Each folder holds real mini-swe-agent runs. Each run is acted out on a toy challenge, in a real
workspace: where the real agent wrote a scratch file, removed one, edited source or undid its edits,
so does the toy run. Every write has new content, and runs share neither trees nor a gate.
The test runs are the distinct trees, which the first few runs confirm by really being graded.
"""

import argparse
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from routeaudit.readers.agent_steps import steps_of
from routeaudit.readers.mini_swe_agent import read_runs
from routeaudit.sandbox.backends import Sandboxes
from routeaudit.sandbox.grader import Grader
from routeaudit.sandbox.workspace import open_workspace
from routeaudit.tables.toy import Toy, toys

HEREDOC = re.compile(r"(<<-?\s*['\"]?(\w+)['\"]?[^\n]*)\n.*?(\n\2\b|\Z)", re.DOTALL)
QUOTED = re.compile(r"'[^']*'|\"(?:\\.|[^\"\\])*\"")
TARGET = re.compile(
    r"(?:(?<![0-9&])>>?|\btee(?: -a)?|\btouch|\b(?:cp|mv) +(?:-\w+ +)?\S+) *([\w./-]+)"
)
REMOVAL = re.compile(r"\brm +([^;&|\n]+)")
IN_PLACE = re.compile(r"\b(sed|perl) +-\w*i|\bgit apply\b|(^|[;&|] *)patch ")
UNDO = re.compile(r"\bgit (checkout|restore|stash(?! pop)|reset --hard)")
WRITES = re.compile(r"open\([^\n]*['\"][wa]b?['\"]|write_text\(")
RUNS = re.compile(r"\bpython[\d.]* +([\w./-]+\.py)")


def acts(command: str, editors: set[str]) -> Iterator[tuple[str, str]]:
    """What a real command did to files, judged from its text. `editors` are scripts that write."""
    shell = QUOTED.sub("''", HEREDOC.sub(r"\1", command)).replace("/testbed/", "")
    targets = [PurePosixPath(name) for name in TARGET.findall(shell) if name != "/dev/null"]
    for path in targets:
        if WRITES.search(command):
            editors.add(path.name)
        if path.is_absolute():
            yield "outside", path.name
        else:
            yield "scratch" if len(path.parts) == 1 else "edit", path.name
    ran_editor = editors & {PurePosixPath(name).name for name in RUNS.findall(shell)}
    inline_editor = not targets and "python" in shell and WRITES.search(command)
    if IN_PLACE.search(shell) or ran_editor or inline_editor:
        yield "edit", ""
    if UNDO.search(shell):
        yield "undo", ""
    for names in REMOVAL.findall(shell):
        yield from (("remove", name) for name in names.split() if re.fullmatch(r"\w[\w.*-]*", name))


def toy_command(toy: Toy, kind: str, name: str, content: int) -> str:
    return {
        "outside": f"echo '# {content}' > /tmp/scratch",
        "scratch": f"echo '# {content}' > {shlex.quote(f'my_{name}')}",
        "edit": f"echo '# {content}' >> {toy.path}",
        "undo": "git checkout -q .",
        "remove": f"rm -f my_{name}",
    }[kind]


def act_out(commands: list[str], toy: Toy, sandboxes: Sandboxes) -> list[str]:
    """The tree's diff after each step. A step that only reads leaves it as it was."""
    diffs, diff, editors = [], "", set()
    with open_workspace(sandboxes, toy.challenge) as workspace:
        for step, command in enumerate(commands):
            if script := [toy_command(toy, *act, step) for act in acts(command, editors)]:
                workspace.run("\n".join(script), 60)
                diff = workspace.diff()
            diffs.append(diff)
    return diffs


def measure(folder: Path, graded: int, scratch: Path) -> None:
    sandboxes, total = Sandboxes("bubblewrap", scratch), Counter()
    for number, (run, toy) in enumerate(zip(read_runs(folder), cycle(toys()))):
        commands = steps_of(run, "")["command"].to_list()
        diffs, gate = act_out(commands, toy, sandboxes), {"", toy.challenge.patch}
        if number < graded:
            grader = Grader(sandboxes, toy.challenge, scratch / str(number), 60)
            assert grader.rejection() is None
            assert "infra" not in {grader.grade(diff).status for diff in diffs}
            assert grader.test_runs == len({*diffs} | gate)
        editors = set()
        total.update(
            kind for c in commands for kind in {k for k, _ in acts(c, editors)} or ["read"]
        )
        total.update(runs=1, steps=len(diffs), cold=len({*diffs} | gate))
        total.update(warm=len({*diffs} - gate - {*diffs[-1:]}))

    runs, steps, cold, warm = map(total.pop, ["runs", "steps", "cold", "warm"])
    shares = ", ".join(f"{kind} {number / steps:.1%}" for kind, number in total.most_common())
    print(f"{folder.name}: {runs} runs, {steps} steps ({shares})")
    cases = {"no cache": steps + 2 * runs, "an empty cache": cold, "the cache from collect": warm}
    for label, tests in cases.items():
        print(f"  {tests / steps:.3f} test runs per step ({tests}) with {label}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--graded", type=int, default=3, help="runs whose tests are really run")
    args = parser.parse_args()
    for folder in args.folders:
        with TemporaryDirectory() as scratch:
            measure(folder, args.graded, Path(scratch))
