"""How often `OK` comes where it must not, on a study's own runs.

python benchmarks/escalation_null.py results/STUDY/tables/steps.parquet
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from routeaudit.config.escalation import Escalation
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import DETECTORS
from routeaudit.escalation.null import ALPHA, PermutationNull, noise
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import signals
from routeaudit.escalation.status import decide
from routeaudit.stats.normal import wilson
from routeaudit.stats.shuffles import max_null

PERMUTATIONS = 199


def any_ok_on_shuffled_grades(runs: Runs, seed: int) -> bool:
    """Within repositories, so each keeps its own pass rate."""
    order = np.lexsort((np.random.default_rng(seed).random(len(runs)), runs.codes("group")))
    donors = order[np.argsort(np.argsort(runs.codes("group"), kind="stable"))]
    runs = replace(runs, table=runs.table.with_columns(runs.table["passed"].gather(donors)))
    validations = [
        CrossValidation.of(one, runs, Escalation()) for one in DETECTORS if one.covers(runs).all()
    ]
    decisions, _ = decide(validations, runs, PERMUTATIONS, seed)
    return any(decision.status.startswith("OK") for decision in decisions.values())


def noise_is_ok(runs: Runs, seed: int, by_length: bool) -> bool:
    """Judged alone, which is easier than among the detectors."""
    excess = PermutationNull.of(runs, by_length, PERMUTATIONS, seed).excess(noise(runs, seed))
    return max_null(excess[None], ALPHA)[0][0] <= ALPHA


def main(steps: str) -> None:
    runs = Runs.of(signals(pl.scan_parquet(steps)).collect(), {}, seed=0)
    checks = [
        ("any detector, shuffled grades", 500, any_ok_on_shuffled_grades),
        ("noise, real grades", 3000, partial(noise_is_ok, by_length=True)),
        ("noise, were length ignored", 500, partial(noise_is_ok, by_length=False)),
    ]
    for name, repeats, check in checks:
        rate = sum(check(runs, seed) for seed in range(repeats)) / repeats
        print("{}: {:.1%} ({:.1%} to {:.1%})".format(name, rate, *wilson(rate, repeats)))


if __name__ == "__main__":
    main(*sys.argv[1:])
