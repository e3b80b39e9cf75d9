"""A model's k-th try on a task is another of its replicates, averaged over their orders."""

from dataclasses import replace
from functools import cache
from itertools import islice, permutations
from math import lcm, perm, prod

import numpy as np

from routeaudit.arrays import Ints
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.player import Ladders

MOST_ORDERS, MOST_RUNGS = 360, 2**22


def over_replicates(
    ladders: Ladders, matrix: Matrix, rows: Ints | slice = slice(None), exact: bool = True
) -> Ladders:
    """The ladders of these rows, with a draw for each order of the replicates.

    Where all the orders would be too many, or `exact` is off, an even share of them stands for
    all. That is as unbiased, since replicates are exchangeable.
    """
    rungs = ladders.rungs
    if not (used := [column for column in matrix.replicates if (rungs == column).any()]):
        return ladders
    tries = {column: (rungs == column).cumsum(axis=-1) - 1 for column in used}
    counts = {c: matrix.measured[rows][:, matrix.replicates[c]].sum(axis=1).clip(1) for c in used}
    depths = {column: int(tries[column].max()) + 1 for column in used}
    ways = [
        1
        if c in matrix.retried
        else lcm(*(perm(n, min(depths[c], n)) for n in {*counts[c].tolist()}))
        for c in used
    ]
    fewest = max(len(matrix.replicates[column]) for column in used)
    most = max(min(MOST_RUNGS // rungs.size, MOST_ORDERS) * exact // fewest, 1) * fewest
    independent = prod(ways) <= most
    draws = np.arange(prod(ways) if independent else min(lcm(*ways), most))

    spread = np.repeat(rungs[None], len(draws), axis=0)
    for place, column in enumerate(used):
        turn, columns = (
            draws // prod(ways[:place] if independent else []),
            matrix.replicates[column],
        )
        for count in np.unique(counts[column]).tolist():
            at = (rungs == column) & (counts[column] == count)[:, None]
            orders = _orders(count, min(depths[column], count))
            order = orders[turn * (column not in matrix.retried) % len(orders)]
            # Past its last replicate, a task gives that one's outcome again.
            spread[:, at] = np.take(columns, order[:, tries[column][at].clip(max=count - 1)])
    return replace(
        ladders,
        rungs=spread.reshape(-1, *rungs.shape[1:]),
        chance=np.tile(ladders.chance / len(draws), (len(draws), 1)),
        caps=None if ladders.caps is None else np.tile(ladders.caps, (len(draws), 1, 1)),
    )


def side_by_side(matrix: Matrix, columns: list[int], rows: Ints | slice = slice(None)) -> Ints:
    """As (draw, task, place): the cell that one attempt on each of these columns gives."""
    ladder = Ladders.fixed(len(matrix.passed[rows]), columns)
    return over_replicates(ladder, matrix, rows, exact=False).rungs


@cache
def _orders(count: int, depth: int) -> Ints:
    """Ways to pick `depth` of `count` in order. Each run of `count` uses every replicate alike."""
    offsets = np.array(
        [(0, *o) for o in islice(permutations(range(1, count), depth - 1), MOST_ORDERS)]
    )
    return np.asarray((offsets[:, None] + np.arange(count)[:, None]).reshape(-1, depth) % count)
