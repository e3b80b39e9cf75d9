"""For docs/validation.md: `until_decided`, with collection replayed on the leaderboard's pool.

    PYTHONPATH=tests python benchmarks/until_decided.py [LEADERBOARD]

`routeaudit run leaderboard` downloads the file.
"""

import sys
from collections import Counter
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import binom
from tabulate import tabulate

from matrices import POOL, leaderboard
from routeaudit.collect.until_decided.pairing import Graded, Pair, Pairing
from routeaudit.collect.until_decided.stopping import (
    compare_pairs,
    passes,
    tasks_to_go,
    until_decided,
)
from routeaudit.config.collect import Collect
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.policy import Policy
from routeaudit.stats.margin import DEFAULT, Margin
from routeaudit.stats.normal import wilson

ORDERS, MARGIN, BATCH = 1000, DEFAULT, Collect.model_fields["batch"].default


def bought(pairing, task, row):
    """Buys a cell at a time, as the pairing asks for them, and shows it no other."""
    results = {}
    while due := [
        a for a, sure in pairing.needs(task, results).items() if sure and a not in results
    ]:
        results[due[0]] = row[due[0]]
    return pairing.pair(task, results)


def replay(pairs, order, margin):
    """Where the test stood at the end, and the spend, with all of the last batch."""
    spend = []

    def batches():
        for start in range(0, len(order), BATCH):
            batch = [pairs[task] for task in order[start : start + BATCH]]
            spend.extend(pair.spend for pair in batch)
            yield batch

    return until_decided(batches(), margin), sum(spend)


def share(hits):
    low, high = wilson(hits / ORDERS, ORDERS)
    return f"{hits / ORDERS:.1%} ({low:.1%} to {high:.1%})"


def median(values):
    """With its 95% interval, from the order statistics."""
    low, high = np.sort(values)[binom.ppf([0.025, 0.975], len(values), 0.5).astype(int)]
    return f"${np.median(values):.0f} ({low:.0f} to {high:.0f})"


def spend_row(pairing, pairs, orders):
    runs = [replay(pairs, order, MARGIN) for order in orders]
    verdicts = Counter(compare_pairs(result.pairs, MARGIN).status for result, _ in runs)
    spends = [spend for _, spend in runs]
    return {
        "true gap": f"{-100 * np.diff(passes(pairs)).mean():+.1f}",
        "median tasks": np.median([len(result.pairs) for result, _ in runs]),
        "median spend": median(spends),
        "90th percentile": f"${np.quantile(spends, 0.9):.0f}",
        **{status: share(verdicts[status]) for status in ("PASS", "FAIL", "UNDECIDED")},
    }


def error_row(pairs, rng):
    """The margin is moved to a tenth of a point on either side of the true gap."""
    gap, tasks, row = np.diff(passes(pairs)).mean(), len(pairs), {}
    for wrong, margin in ("PASS", Margin.of(gap - 0.001)), ("FAIL", Margin.of(gap + 0.001)):
        for drawn, size in ("shuffled", tasks), ("resampled", 2 * tasks):
            orders = (rng.choice(tasks, size, replace=size > tasks) for _ in range(ORDERS))
            ends = (replay(pairs, order, margin)[0].pairs for order in orders)
            hits = sum(compare_pairs(used, margin).quality == wrong for used in ends)
            row[f"wrong {wrong}, {drawn}"] = share(hits)
    return row


def forecast_row(pairs, rng, trials=40, pilot=40):
    """How often `plan`'s range, from a pilot, holds the tasks that the test goes on to need."""
    held = 0
    for _ in range(trials):
        order = rng.choice(len(pairs), 2000)
        first, result = [pairs[task] for task in order[:pilot]], replay(pairs, order, MARGIN)[0]
        low, high = np.quantile(tasks_to_go(first, first, MARGIN), [0.1, 0.9], method="nearest")
        held += low <= (len(result.pairs) - pilot if result.decided else np.inf) <= high
    return {"80% range held": f"{held} of {trials}"}


def main(path: Path, folder: Path) -> None:
    passed, cost, tasks = leaderboard(path)
    models = [POOL[column] for column in cost.mean(axis=0).argsort()]
    frontier = POOL[passed.mean(axis=0).argmax()]
    gemini = next(model for model in models if "gemini" in model.lower())
    three = Policy(ladders=[{"steps": [{"model": model} for model in models[:3]]}])
    three.save(folder / "three_cheapest.yaml")
    settings = Routing(verifier={}, policies=[folder / "three_cheapest.yaml"])
    arms = [(model, None) for model in POOL]
    rows = [
        dict(zip(arms, starmap(Graded, cells), strict=True)) for cells in np.dstack([passed, cost])
    ]
    print(f"{len(tasks)} tasks, ${cost.sum():,.0f} in all. Frontier: {frontier}. {models}\n")

    rng = np.random.default_rng(0)
    draws = {
        drawn: [rng.choice(len(tasks), len(tasks), replace) for _ in range(ORDERS)]
        for drawn, replace in [("shuffled", False), ("resampled", True)]
    }
    played: dict[str, list[Pair]] = {}
    spends = []
    for name in "price_cascade", "policy:three_cheapest", f"single:{gemini}", "always_cheap":
        pairing = Pairing.from_registry(name, models, frontier, Registry(), settings)
        played[name] = [bought(pairing, *task) for task in zip(tasks, rows, strict=True)]
        for drawn, orders in draws.items():
            row = spend_row(pairing, played[name], orders)
            spends.append({"strategy": name, "tasks": drawn} | row)
    print(tabulate(spends, "keys", "github"), end="\n\n", flush=True)
    print(tabulate([error_row(played[f"single:{gemini}"], rng)], "keys", "github"), end="\n\n")
    print(tabulate([forecast_row(played["policy:three_cheapest"], rng)], "keys", "github"))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(*sys.argv[1:] or ["downloads/swebench-leaderboards.json"]), Path(scratch))
