"""The ledger's runs, and their stamps if any, as the table of steps."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from routeaudit.collect.coding.progress import ChallengeState, StoredRun
from routeaudit.collect.stamp.captures import Stamps, whole_transcript
from routeaudit.errors import InputError
from routeaudit.ledger.store import RESTORE
from routeaudit.readers.agent_steps import Trajectory, steps_of
from routeaudit.sandbox.diffs import changes_source
from routeaudit.tables.steps import FAILURE, INFRA, conform
from routeaudit.words import count, listing

GATE = {"task": pl.String, "admissible": pl.Boolean, "reason": pl.String}


def challenge_steps(state: ChallengeState, replay: Stamps) -> pl.DataFrame:
    return pl.concat(_steps(state, bought, replay) for bought in state.bought.values())


def gate_table(gated: dict[str, Stamps]) -> pl.DataFrame:
    verdicts = [(task, not found.rejection, found.rejection) for task, found in gated.items()]
    return pl.DataFrame(verdicts, GATE, orient="row")


def gate_remarks(gated: dict[str, Stamps], gate: Path) -> list[str]:
    """`gate` is where the reader finds the gate's table."""
    said = []
    if rejected := [task for task, found in gated.items() if found.rejection]:
        said.append(
            f"No stamps for {count(len(rejected), 'challenge')} whose tests can't tell the known "
            f"fix from the base: {listing(rejected)}. The reasons are in {gate.as_posix()}."
        )
    if broken := [task for task, found in gated.items() if found.retry]:
        said.append(
            f"A broken sandbox left steps of {listing(broken)} without a grade. "
            "To try them again, run with --forcerun check_replay."
        )
    return said


def _steps(state: ChallengeState, bought: StoredRun, replay: Stamps) -> pl.DataFrame:
    run, path = bought.run, bought.record.path
    transcript = whole_transcript(bought, state.experiment.ledger)
    # A provider that stopped answering says nothing about the model.
    passed = None if run.stop == "abandoned" else bought.passed
    messages = transcript.trajectory["messages"]
    name = " ".join(filter(None, [run.model, run.arm, f"#{run.replicate + 1}"]))
    table = steps_of(
        Trajectory(path, run.task, run.model, passed, run.cost, run.calls, None, messages), name
    )
    if len(table) != run.steps:
        raise InputError(path, f"this run has {run.steps} steps, but {len(table)} replies", RESTORE)

    def per_step(of_tree: Sequence[object], lost: object = None) -> pl.Series:
        return pl.Series([lost if tree is None else of_tree[tree] for tree in transcript.steps])

    table = table.with_columns(
        group=pl.lit(state.challenge.repo),
        source_changed=per_step([*map(changes_source, transcript.trees)]),
        # The ledger gives out no record that fails its checksum.
        authentic=True,
        simulated=run.simulated,
    )
    if (trees := replay.trees.get(bought.record.key)) is not None:
        failing = ["\n".join(tests) if status == FAILURE else None for status, tests in trees]
        table = table.with_columns(
            stamp=per_step([status for status, _ in trees], lost=INFRA),
            failing_tests=per_step(failing),
        )
    return conform(table)
