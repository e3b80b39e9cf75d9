"""The jobs that check a replay's inputs, and stamp one challenge's runs."""

from pathlib import Path

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import ChallengeState
from routeaudit.collect.stamp.replay import check_inputs, stamps_of
from routeaudit.config.stamp import Stamp
from routeaudit.tables.challenge_files import load_challenge


def check_replay(experiment: CodingExperiment, settings: Stamp, ready: Path) -> None:
    check_inputs(experiment, settings)
    ready.touch()


def stamp_challenge(experiment: CodingExperiment, settings: Stamp, task: str, stamps: Path) -> None:
    state = ChallengeState(experiment, load_challenge(experiment.folder, task))
    stamps.write_text(stamps_of(state, settings).model_dump_json(), encoding="utf-8")
