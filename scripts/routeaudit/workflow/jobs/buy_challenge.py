"""The job that buys one challenge's cells."""

from pathlib import Path

from routeaudit.collect.coding.buying import ChallengeTask, client_for
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.loop import BuyingLoop
from routeaudit.ledger.kinds import RUN
from routeaudit.tables.challenge_files import load_challenge


def buy_challenge(
    experiment: CodingExperiment, task: str, run_id: Path, done: Path, permit: Path | None = None
) -> None:
    challenge = load_challenge(experiment.folder, task)
    with client_for(experiment, run_id.read_text(encoding="ascii"), permit) as client:
        BuyingLoop(client.budget, RUN).run_one(ChallengeTask(experiment, client, challenge))
    done.touch()
