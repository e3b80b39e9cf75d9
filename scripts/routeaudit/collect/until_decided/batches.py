"""Buy a batch, test, and go on or stop."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from routeaudit.collect.experiment import Experiment
from routeaudit.collect.loop import BuyingLoop, Task
from routeaudit.collect.progress import AnyState, pairs_of
from routeaudit.collect.until_decided.pairing import Pair
from routeaudit.collect.until_decided.stopping import until_decided


class TestedTask(Task, Protocol):
    @property
    def state(self) -> AnyState: ...


def buy_batches(
    experiment: Experiment, tasks: Sequence[TestedTask], loop: BuyingLoop, workers: int
) -> bool:
    """Returns whether nothing is left to buy."""
    assert experiment.pairing
    size = experiment.settings.batch

    def batches() -> Iterator[list[Pair | None]]:
        for batch in (tasks[start : start + size] for start in range(0, len(tasks), size)):
            loop.run(batch, workers)
            yield pairs_of([task.state for task in batch], loop.budget.journal)

    result = until_decided(batches(), experiment.pairing.margin)
    return result.decided or len(result.pairs) == len(tasks)
