"""The one job of `until_decided`: buy a batch on threads, test, and go on or stop."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.jobs import client_for
from routeaudit.collect.coding.progress import ChallengeState, pairs_of
from routeaudit.collect.coding.task import ChallengeTask
from routeaudit.collect.until_decided.comparison import Pair
from routeaudit.collect.until_decided.stopping import until_decided
from routeaudit.tables.challenges import Challenge


def buy_until_decided(
    experiment: CodingExperiment, workers: int, run_id: Path, done: Path, owner: int | None = None
) -> None:
    assert experiment.comparison
    run, size = run_id.read_text(encoding="ascii"), experiment.settings.batch
    with client_for(experiment, run, owner) as client, ThreadPoolExecutor(workers) as threads:

        def buy(challenge: Challenge) -> ChallengeState:
            task = ChallengeTask(experiment, client, challenge)
            task.complete()
            return task.state

        def batches() -> Iterator[list[Pair | None]]:
            for start in range(0, len(experiment.challenges), size):
                jobs = [
                    threads.submit(buy, one) for one in experiment.challenges[start : start + size]
                ]
                yield pairs_of(client.results(jobs), client.budget.journal)

        until_decided(batches(), experiment.comparison.settings.margin)
    done.touch()
