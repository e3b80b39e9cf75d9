"""Work on many tasks in batches, side by side, so that memory doesn't grow with them."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")


def in_batches(
    work: Callable[[slice], T], tasks: int, size: int = 640, threads: int = 2
) -> Iterator[T]:
    """In order. The batches don't depend on the number of cores, so neither do the results.

    Each thread holds a batch's worth of memory, which is why they are few. They are shared, so
    `work` must not split its batch again.
    """
    if (count := -(-tasks // size)) <= 1:
        yield work(slice(None))
        return
    edges = [tasks * number // count for number in range(count + 1)]
    pool = _pool(min(_cores(), threads), os.getpid())
    yield from pool.map(work, (slice(*ends) for ends in pairwise(edges)))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, as malloc holds on to memory for each new thread. A forked process needs its own."""
    return ThreadPoolExecutor(threads)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
