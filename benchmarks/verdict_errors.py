"""How often the verdict is wrong, and how often it decides: for docs/validation.md.

PYTHONPATH=tests python benchmarks/verdict_errors.py [TRIALS]
"""

import sys
from itertools import product

from tabulate import tabulate

import planted
from planted import just_past_the_margin, pass_rate, saving_rate
from routeaudit.stats.margin import Margin

RATES, SIZES = (0.08, 0.75, 0.97), (200, 500, 2000)


def show(title: str, header: list[object], rows: dict[str, list[float]]) -> None:
    lines = [[name, *(f"{share:.1%}" for share in shares)] for name, shares in rows.items()]
    print(tabulate(lines, [title, *header], "github"), end="\n\n", flush=True)


def main(trials: int = 2000) -> None:
    def wrong(quality: object, tasks: int, **options: object) -> list[float]:
        return [
            pass_rate(quality, tasks, r, just_past_the_margin(r), trials, **options) for r in RATES
        ]

    kinds = planted.passes, planted.scores, planted.rare_zeros
    rows = {f"{k.__name__}, {n}": wrong(k, n) for k, n in product(kinds, (20, 50, *SIZES))}
    rows["passes, 500, 4 rivals"] = wrong(planted.passes, 500, rivals=4)
    rows["passes, 200, then as advised"] = [
        planted.pass_rate_looking_again(200, r, just_past_the_margin(r), trials) for r in RATES
    ]
    for name, spread in product(("EQUAL_GROUPS", "SWE_BENCH"), (0.05, 0.1)):
        sizes = getattr(planted, name)
        quality = planted.varying_by_group(sizes, spread)
        rows[f"{name}, gaps vary by {spread}"] = wrong(quality, sum(sizes), sizes=sizes)
    show("wrong PASS on quality, by frontier", [*RATES], rows)

    rows = {
        f"saving {saving}, spreads {spreads}, {rivals} rivals": [
            saving_rate(tasks, saving, trials, spreads, rivals) for tasks in SIZES
        ]
        for saving, rivals in ((0, 1), (0, 4), (0.5, 1))
        for spreads in ((1.5, 1.5), (1.5, 0.3))
    }
    show("PASS on cost, by tasks", [*SIZES], rows)

    rows = {
        f"{given}, the cheap model at {cheap}": [
            planted.wrong_pass_with_sampled_rates(tasks, trials, given, cheap)
            for tasks in SIZES[1:]
        ]
        for given, cheap in product(("column", "counts", "bare rates"), (0.3, 0.6))
    }
    show("wrong PASS with rates from 100 attempts, by tasks", [*SIZES[1:]], rows)

    rows = {
        f"{rate}, margin {margin or 'default'}": [
            pass_rate(planted.passes, tasks, rate, 0, trials, margin=Margin.of(margin))
            for tasks in SIZES
        ]
        for rate, margin in product(RATES, (None, 0.05))
    }
    rows["0.75, scores"] = [pass_rate(planted.scores, n, 0.75, 0, trials) for n in SIZES]
    rows["0.75, 10 groups"] = [
        pass_rate(planted.passes, n, 0.75, 0, trials, [n // 10] * 10) for n in SIZES
    ]
    show("PASS at a true gap of zero, by tasks", [*SIZES], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
