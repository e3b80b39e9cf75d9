"""The measurements behind routing and the learned ladder in docs/validation.md.

    PYTHONPATH=tests python benchmarks/routing_quality.py {coverage,masks,pools}

`masks` and `pools` read the leaderboard file that `routeaudit run leaderboard` downloads.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats

from matrices import POOL, audit_mask, cells_of, evidence_of, ladder_mask, leaderboard, scored
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.ladder_summary import UnderVerifier
from routeaudit.routing.learners import ladder_search as search
from routeaudit.routing.strategy_table import StrategyTable
from routeaudit.simulated.outcomes import draw
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.normal import wilson

LEADERBOARD = Path("downloads/swebench-leaderboards.json")
VERIFIERS = [
    {"false_accept": accept, "false_reject": reject}
    for accept, reject in [(0, 0), (0.1, 0), (0.25, 0.05)]
]


def coverage(trials: int = 1000) -> None:
    """The truth is the same strategies on a million simulated tasks."""
    prices = {f"m{m}": {"price": {"input": m, "output": 0}} for m in range(5)}
    names = ["oracle", "always_cheap", "random", "price_cascade", "session_cascade"]
    options = {"control_model": "m4", "strategies": names, "verifier": VERIFIERS[1]}
    rng = np.random.default_rng(0)

    def table(tasks: int, seed: int) -> StrategyTable:
        cells = cells_of(*draw(tasks, rng)[1:])
        evidence = evidence_of(cells, registry={"models": prices}, **options)
        return StrategyTable(Backtests.of(evidence), Bootstrap(tasks, 1000, seed))

    truth = {row.strategy: vars(row) for row in table(1_000_000, 0).rows()}
    metrics = ["pass_rate", "cost", "difference", "relative_cost"]
    for tasks in (200, 500):
        studies = [
            {r.strategy: vars(r) for r in table(tasks, seed).rows()} for seed in range(trials)
        ]
        for metric in metrics:
            scale, shares = tasks / 1e6 if metric == "cost" else 1, []
            for name in names:
                true, found = (
                    truth[name][metric].value * scale,
                    [s[name][metric] for s in studies],
                )
                shares.append(np.mean([e.low <= true <= e.high for e in found]))
            print(tasks, metric, dict(zip(names, np.round(shares, 3).tolist(), strict=True)))


def masks(seeds: int = 500) -> None:
    passed, cost, tasks = leaderboard(LEADERBOARD)

    def hidden(mask: np.ndarray, **extra: np.ndarray) -> object:
        return cells_of(np.where(mask, passed, np.nan), cost, POOL, tasks, **extra)

    def imputed(cells: object) -> tuple[float, float]:
        view = scored(cells, control_model=POOL[6], strategies=["random"])["imputed"]
        row = view["strategies"][0]
        return row["pass_rate"]["value"], row["cost"]["value"] * 500 / view["tasks"]

    print("ladder mask, imputed:", imputed(hidden(ladder_mask(passed, [*range(7)]))))
    bootstrap = Bootstrap(500, 2000, 0)
    for fraction in (0.1, 0.2):
        results, claims = [], []
        for seed in range(seeds):
            mask, probability, audit = audit_mask(passed, fraction, np.random.default_rng(seed))
            cells = hidden(mask, probability=probability)
            matrix = evidence_of(cells).pool.matrix
            rate, mean = bootstrap.rate(matrix.passed[:, 6]), bootstrap.mean(matrix.cost[:, 6])
            results.append(
                [
                    rate.low <= passed[:, 6].mean() <= rate.high,
                    mean.low <= cost[:, 6].mean() <= mean.high,
                    rate.high - rate.low,
                    np.ptp(wilson(passed[audit, 6].mean(), audit.sum())),
                    500 * (mean.high - mean.low),
                    500 * np.ptp(stats.ttest_1samp(cost[audit, 6], 0).confidence_interval()),
                ]
            )
            claims += [imputed(cells)] if seed < 20 else []
        print(fraction, "cover rate, cost; widths ours, alone:", np.mean(results, axis=0).round(3))
        print(fraction, "imputed:", np.mean(claims, axis=0).round(3))


def pools(count: int = 100) -> None:
    """Held-out cost over the simple baseline's at the same pass rate, with each idea turned off."""
    passed, cost, tasks = leaderboard(LEADERBOARD, models=None)
    rng = np.random.default_rng(2027)
    drawn = [rng.choice(passed.shape[1], rng.integers(3, 13), replace=False) for _ in range(count)]
    for off, rates in product([None, "SHRINKAGE", "RUNG_PENALTY", "HEADROOM"], VERIFIERS):
        kept = {name: getattr(search, name) for name in [off] if name}
        vars(search).update(dict.fromkeys(kept, 0))
        results = []
        for models in drawn:
            cells = cells_of(passed[:, models], cost[:, models], tasks=tasks)
            evidence = evidence_of(cells, strategies=["learned_ladder"], verifier=rates)
            played = Backtests.of(evidence).played
            ours, level = played["learned_ladder"], played["always_frontier"].passed.mean()
            simple = UnderVerifier(evidence, evidence.settings.verifier).baselines["simple"]
            at_equal_rate = simple.cost_of(min(ours.passed.mean(), simple.quality[-1]))
            costs = ours.cost.sum() / np.array([at_equal_rate, simple.cost_of(level)])
            results.append([*costs, ours.passed.mean() - level])
        vars(search).update(kept)
        ratio, at_target, gap = np.transpose(results)
        low, high = np.exp(stats.ttest_1samp(np.log(ratio), 0).confidence_interval())
        print(
            f"without {off}, {[*rates.values()]}: {stats.gmean(ratio):.2f} "
            f"({low:.2f} to {high:.2f}), "
            f"over 1.1: {(ratio > 1.1).sum()}, worst {ratio.max():.2f}, "
            f"over 1.1 at the target: {(at_target > 1.1).sum()}, "
            f"points {100 * gap.mean():+.2f}, over a point short: {(gap < -0.01).sum()}",
            flush=True,
        )


if __name__ == "__main__":
    globals()[sys.argv[1]]()
