"""How often `OK` and `PASS` come on simulated runs whose repositories differ.

python benchmarks/escalation_groups.py [STUDIES]
"""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

from routeaudit.config.escalation import Escalation
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import DETECTORS
from routeaudit.escalation.metrics import measure
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import signals
from routeaudit.escalation.status import decide
from routeaudit.readers.trajectories import summarise
from routeaudit.tables.steps import conform

SETTINGS = Escalation(permutations=199, resamples=400)
# The tasks of each repository. The uneven ones are those of the public Gemini runs.
SIZES = {
    "none": [1] * 300,
    "10 of 30": [30] * 10,
    "60 of 5": [5] * 60,
    "uneven": [146, 40, 32, 22, 17, 14, 10, 10, 6, 2, 2, 1],
}
STRONG_MODELS = 8


@dataclass(frozen=True)
class Truth:
    shared: float = 0
    """How far a repository's hardness moves both its failures and its runs' lengths."""
    longer: float = 0
    """The log of how much longer a failing run is than a passing one of its repository."""
    varies: float = 0
    """The spread of `longer` between repositories."""
    tell: float = 0
    """How much more often a failing run's step hits one error."""


# What is counted: an `OK` for any of these detectors.
ANY, CLEVER = ["steps", "spend", "repeated_failure", "learned"], ["repeated_failure", "learned"]
CHECKS = {
    "false OK, no signal": (Truth(), ANY),
    "false OK, hard repositories run longer": (Truth(shared=1), ANY),
    "false OK, length tells either way by repository": (Truth(varies=0.25), ANY),
    "false OK beyond length, where only length tells": (Truth(shared=1, longer=0.5), CLEVER),
    "found, failing runs 28% longer": (Truth(longer=0.25), ["steps", "spend"]),
    "found, failing runs repeat an error": (Truth(tell=0.1), CLEVER),
}


def draw(sizes: list[int], truth: Truth, rng: np.random.Generator) -> pl.DataFrame:
    group = np.repeat(np.arange(len(sizes)), sizes)
    # Tasks that stand alone have no repository to share anything with.
    hardness, slope = rng.standard_normal((2, len(sizes)))[:, group] * (max(sizes) > 1)
    failed = 0.7 * truth.shared * hardness + rng.standard_normal(len(group)) > 0.4
    longer = (truth.longer + truth.varies * slope) * (failed - 0.35)
    lengths = 1 + np.ceil(rng.lognormal(2.3 + 0.25 * truth.shared * hardness + longer, 0.5))
    run = np.repeat(np.arange(len(group)), lengths.astype(int))
    stuck = rng.random(len(run)) < 0.1 + truth.tell * failed[run]
    table = pl.DataFrame(
        {
            "task": run,
            "group": group[run],
            "cost": rng.uniform(0.01, 0.02, len(run)),
            "output": np.where(stuck, "KeyError: 'x'", "fine"),
            "passed": ~failed[run],
        }
    )
    step = pl.int_range(pl.len()).over("task")
    return conform(table.with_columns(run=pl.lit("weak"), model=pl.lit("weak"), step=step))


def is_ok(sizes: list[int], truth: Truth, counted: list[str], seed: int) -> bool:
    steps = draw(sizes, truth, np.random.default_rng(seed))
    runs = Runs.of(signals(steps.lazy()).collect(), {}, seed)
    validations = [CrossValidation.of(one, runs, SETTINGS) for one in DETECTORS if one.deployable]
    decisions, _ = decide(validations, runs, SETTINGS.permutations, seed)
    return any(decisions[name].status == "OK" for name in counted)


def handover_passes(sizes: list[int], seed: int) -> bool:
    """The alarm is blind, and the best of several equal models takes over.

    Length and those models' gain both vary by repository, but apart from each other. The weak model
    is all but free, so the alarm and a random pick hand over as many tasks, and neither is better.
    """
    rng = np.random.default_rng(seed)
    steps = draw(sizes, Truth(shared=1), rng)
    tasks = steps.unique("task", maintain_order=True)
    group = tasks["group"].cast(int).to_numpy()
    rescues = rng.beta(0.5, 0.5, len(sizes))[group] * 0.6
    weak = rng.random(len(tasks)) > 0.6
    steps = steps.with_columns(passed=weak[steps["task"].cast(int)], cost=pl.col("cost") / 1e4)
    cells = pl.concat(
        tasks.select("task", model=pl.lit(f"strong{n}"), cost=1.0).with_columns(
            passed=weak | (rng.random(len(tasks)) < rescues)
        )
        for n in range(STRONG_MODELS)
    )
    settings = SETTINGS.model_copy(update={"false_alarm_rate": 0.1})
    study = measure(steps.lazy(), summarise(steps, []), {}, cells, settings, seed)
    return study.policy[0].status == "PASS"


def main(studies: int) -> None:
    def row(name: str, rates: list[float]) -> None:
        print(name, *(f"{rate:.1%}" for rate in rates), sep=" | ", flush=True)

    print("Repositories", *SIZES, sep=" | ")
    seeds, layouts = range(studies), SIZES.values()
    for name, check in CHECKS.items():
        row(name, [np.mean([is_ok(sizes, *check, seed) for seed in seeds]) for sizes in layouts])
    passes = [np.mean([handover_passes(sizes, seed) for seed in seeds]) for sizes in layouts]
    row("false PASS of a hand-over", passes)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
