"""Times each feature, and prints a Markdown table.

Cold is from the sources in an empty folder, with only the embedding model downloaded. Cached is the
same command again: it has nothing to do, but on the leaderboard's rows, where it does all but the
embedding. Times are of whole processes. CPU and memory are of the cold command, and memory is the
peak of its largest process. The leaderboard's rows read the files that `routeaudit run leaderboard`
downloads, or those under $ROUTEAUDIT_DATA/routing.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from speed_cases import EMBEDDERS, FEATURES, Case, Feature

from routeaudit.files import HOME
from routeaudit.policy.text import embed

BIN = Path(sys.executable).parent
WAYS = "command", "cached", "snakemake", "api"
HEADER = "Row", "Usual size", "Scale", "Command", "Cached", "Snakemake", "API", "CPU", "Memory"
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(code)
"""


class Taken(NamedTuple):
    seconds: float
    cpu: float
    mebibytes: float


def timed(command: list[str], folder: Path) -> Taken:
    start, measured = time.perf_counter(), [sys.executable, "-S", "-c", MEASURE, *command]
    done = subprocess.run(measured, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    cpu, peak = map(float, done.stdout.split())
    return Taken(seconds, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def commands(case: Case) -> dict[str, list[str]]:
    """By way."""
    found = {"api": [sys.executable, "-c", case.api]} if case.api else {}
    if arguments := case.command.split():
        found["command"] = [str(BIN / "routeaudit"), *arguments]
    if arguments[:1] == ["run"]:
        if "--dry-run" not in arguments:
            found["cached"] = [*found["command"], *case.again.split()]
        rest = [argument for argument in arguments[2:] if argument not in ("--live", "--json")]
        rest += [f"--snakefile={HOME / 'Snakefile'}", f"--configfile={arguments[1]}", "--cores=all"]
        live = ["--config", "live=true"] * ("--live" in arguments)
        found["snakemake"] = [str(BIN / "snakemake"), *rest, *live]
    return found


def measure(feature: Feature, scale: int, rows: set[str], ways: set[str]) -> None:
    cases = [*feature.cases]
    while cases and cases[-1].name not in rows:
        cases.pop()
    if not cases:
        return
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "command"), Path(scratch, "snakemake")
        ours.mkdir()
        os.chdir(ours)
        feature.write(scale)
        os.chdir(HOME)
        shutil.copytree(ours, theirs, copy_function=os.link)
        for case in cases:
            known, taken = commands(case), {}
            # A row that wasn't asked for still makes what the next ones start from.
            first = "command" if case.command else "api"
            for way in filter(known.get, WAYS):
                if way == first or (way in ways and (case.name in rows or way == "snakemake")):
                    taken[way] = timed(known[way], theirs if way == "snakemake" else ours)
            if first == "api" and "snakemake" in ways:
                timed(known[first], theirs)
            if case.name in rows:
                times = [f"{taken[way].seconds:.1f} s" if way in taken else "" for way in WAYS]
                used = f"{taken[first].cpu:.1f} s", f"{taken[first].mebibytes:,.0f} MiB"
                show(f"`{case.name}`", case.usual, f"{scale}×", *times, *used)


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    usual, slow = (
        [case.name for feature in FEATURES if feature.slow == kind for case in feature.cases]
        for kind in (False, True)
    )
    parser = argparse.ArgumentParser(description=__doc__)
    about = f"default: {', '.join(usual)}. Only if named: {', '.join(slow)}"
    parser.add_argument("rows", nargs="*", default=usual, help=about)
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10])
    about = "beside the cold command. Default: api, and cached or, at 1× of two sizes, snakemake"
    parser.add_argument("--ways", nargs="*", choices=WAYS[1:], help=about)
    options = parser.parse_args()
    if unknown := {*options.rows} - {*usual, *slow}:
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    for row, embedder in EMBEDDERS.items():
        if row in options.rows:
            embed(["Downloading the model is not timed."], embedder)
    start = time.perf_counter()
    show(*HEADER)
    show(*["---"] * len(HEADER))
    for feature in FEATURES:
        for scale in (scale for scale in options.scales if feature.scales or scale == 1):
            # Neither Snakemake's own cost nor a cached run's says much more at a second size.
            default = {"api", "snakemake" if feature.scales and scale == 1 else "cached"}
            ways = default if options.ways is None else {*options.ways}
            measure(feature, scale, {*options.rows}, ways)
    print(f"\nIn all: {time.perf_counter() - start:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
