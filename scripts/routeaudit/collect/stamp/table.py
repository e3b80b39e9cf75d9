"""The job that turns the ledger's runs, and their stamps if any, into the table of steps."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import ChallengeState, Progress, StoredRun
from routeaudit.collect.stamp.captures import Stamps, whole_transcript
from routeaudit.errors import InputError
from routeaudit.files import read_text, write_json
from routeaudit.ledger.store import RESTORE
from routeaudit.readers.agent_steps import steps_of
from routeaudit.readers.mini_swe_agent import Trajectory
from routeaudit.sandbox.diffs import changes_source
from routeaudit.tables.export import write_csv
from routeaudit.tables.steps import FAILURE, INFRA, SCHEMA, conform
from routeaudit.words import count, listing

GATE = {"task": pl.String, "admissible": pl.Boolean, "reason": pl.String}


def export_steps(
    experiment: CodingExperiment, stamps: Path | None, steps: Path, remarks: Path, gate: Path
) -> None:
    states = sorted(
        (s for s in Progress(experiment).states if s.bought), key=lambda state: state.task
    )
    gated = {
        state.task: Stamps.model_validate_json(read_text(stamps / f"{state.task}.json"))
        for state in states
        if stamps
    }
    # A challenge at a time, so that memory doesn't grow with the ledger.
    with TemporaryDirectory(dir=steps.parent) as folder:
        parts = [Path(folder, f"{number}.parquet") for number in range(len(states) + 1)]
        pl.DataFrame(schema=SCHEMA).write_parquet(parts[0])
        for state, part in zip(states, parts[1:], strict=True):
            replay = gated.get(state.task, Stamps())
            runs = [_steps(state, bought, replay) for bought in state.bought.values()]
            pl.concat(runs).write_parquet(part)
        pl.scan_parquet(parts, glob=False).sink_parquet(steps)

    verdicts = [(task, not found.rejection, found.rejection) for task, found in gated.items()]
    write_csv(gate, pl.DataFrame(verdicts, GATE, orient="row"), simulated=False)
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
    write_json(remarks, said)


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
