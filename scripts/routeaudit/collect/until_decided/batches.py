"""Buy a batch, test, and go on or stop."""

from collections.abc import Iterator

from routeaudit.collect.client import Client
from routeaudit.collect.coding.buying import ChallengeTask
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import pairs_of
from routeaudit.collect.loop import BuyingLoop
from routeaudit.collect.until_decided.pairing import Pair
from routeaudit.collect.until_decided.stopping import until_decided
from routeaudit.ledger.kinds import RUN


def buy_batches(experiment: CodingExperiment, client: Client, workers: int) -> None:
    assert experiment.pairing
    challenges, size = experiment.challenges, experiment.settings.batch

    def batches() -> Iterator[list[Pair | None]]:
        for start in range(0, len(challenges), size):
            tasks = [ChallengeTask(experiment, client, c) for c in challenges[start : start + size]]
            BuyingLoop(client.budget, RUN).run(tasks, workers)
            yield pairs_of([task.state for task in tasks], client.budget.journal)

    until_decided(batches(), experiment.pairing.margin)
