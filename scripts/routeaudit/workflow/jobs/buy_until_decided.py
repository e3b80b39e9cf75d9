"""The one job that buys in the mode `until_decided`."""

from pathlib import Path

from routeaudit.collect.coding.buying import ChallengeTask, client_for
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.loop import BuyingLoop
from routeaudit.collect.until_decided.batches import buy_batches
from routeaudit.ledger.kinds import RUN


def buy_until_decided(
    experiment: CodingExperiment, workers: int, run_id: Path, done: Path, permit: Path | None = None
) -> None:
    with client_for(experiment, run_id.read_text(encoding="ascii"), permit) as client:
        tasks = [ChallengeTask(experiment, client, one) for one in experiment.challenges]
        buy_batches(experiment, tasks, BuyingLoop(client.budget, RUN), workers)
    done.touch()
