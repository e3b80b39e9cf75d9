"""Simulated runs of one cheap model, with the grades and costs of the simulated outcomes.

An agent reads, edits and tests. The planted truth is that failing runs get stuck more often than
passing ones, and then repeat an error, edit one file again and voice doubts.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from routeaudit.simulated import outcomes
from routeaudit.tables.steps import FAILURE, INFRA, SUCCESS, conform

MODEL = "sim-mini"
TYPICAL_STEPS = 22
# The chance of getting stuck, and of reaching a tree that passes, by final grade.
STUCK = {False: 0.5, True: 0.05}
SOLVED_ON_THE_WAY = {False: 0.08, True: 1.0}
_ERRORS = ["KeyError", "TypeError", "ValueError", "IndexError", "AttributeError", "OSError"]
_NAMES = ["parser", "cache", "schema", "worker", "config", "codec", "router", "store"]


def simulate(cells: pl.DataFrame, tasks: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A table of steps, with a run for each of the model's simulated outcomes."""
    runs = cells.filter(model=MODEL).join(tasks, "task", maintain_order="left")
    rng = np.random.default_rng([seed, 1])
    rows = [
        {"task": task, "run": MODEL, "model": MODEL, "group": group, "passed": passed} | step
        for task, group, passed, cost in runs.select("task", "group", "passed", "cost").iter_rows()
        for step in _run(passed, cost, rng)
    ]
    table = pl.DataFrame(rows).with_columns(simulated=True, file=pl.lit("the simulator"))
    return conform(table)


def _run(passed: bool, cost: float, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    effort = (cost / outcomes.MODELS[MODEL][1]) ** 0.7 * rng.lognormal(0, 0.2)
    length = max(6, round(TYPICAL_STEPS * effort))
    # Each call resends the context, so later steps cost more.
    shares = np.linspace(1, 3, length) * rng.lognormal(0, 0.2, length)
    first_edit = max(2, round(length * rng.uniform(0.15, 0.4)))
    stuck = rng.random() < STUCK[passed]
    solved_at = rng.integers(first_edit, length) if rng.random() < SOLVED_ON_THE_WAY[passed] else 0
    failing = 3
    for step, share in enumerate(shares / shares.sum(), 1):
        working = step >= first_edit
        edits = working and (step - first_edit) % 3 == 0
        if edits and not stuck:
            failing = int(rng.integers(1, 4))
        solved = 0 < solved_at <= step and (passed or step < min(solved_at + 3, length))
        stamp = INFRA if rng.random() < 0.005 else SUCCESS if solved else FAILURE
        tests = [f"test_{name}" for name in _NAMES[: failing * (stamp == FAILURE)]]
        action = "edit" if edits else "test" if working and rng.random() < 0.6 else "read"
        yield _texts("submit" if step == length else action, stuck and working, rng) | {
            "step": step,
            "cost": cost * share,
            "stamp": stamp,
            "failing_tests": "\n".join(tests),
            "source_changed": working,
        }


def _texts(action: str, stuck: bool, rng: np.random.Generator) -> dict[str, Any]:
    name, error = _NAMES[rng.integers(len(_NAMES))], _ERRORS[rng.integers(len(_ERRORS))]
    if stuck and rng.random() < 0.7:
        name, error = _NAMES[0], _ERRORS[0]
    line = rng.integers(1, 400)
    command = {
        "read": f"sed -n {line},+40p src/{name}.py",
        "edit": f"sed -i '{line}s/old/new/' src/{name}.py",
        "test": f"python -m pytest tests/test_{name}.py",
        "submit": "submit",
    }[action]
    fails = action == "test" and rng.random() < (0.8 if stuck else 0.35)
    doubts = rng.random() < (0.4 if stuck else 0.15)
    return {
        "output_tokens": int(rng.lognormal(5.2 if stuck else 5, 0.6)),
        "message": "Hmm, this still seems wrong." if doubts else f"Next I {action} the {name}.",
        "command": command,
        "output": f"{error}: in {name}" if fails else "done",
        "exit_code": int(fails),
    }
