"""What a detector scores by chance, and the two controls that try the test itself."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.escalation.detectors import FixedScorer, Scorer
from routeaudit.escalation.learned import LearnedScorer
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import FEATURES
from routeaudit.results.escalation import NullBand
from routeaudit.stats.curves import curves
from routeaudit.stats.normal import TAILS
from routeaudit.stats.ranking import auroc
from routeaudit.stats.shuffles import excess_auroc, shuffles

ALPHA = 0.05
# Wider strata leave enough length in them for a score that follows length to pass as skill.
STRATUM_SIZE = 5
# How many standard deviations the planted tally puts between failing and passing runs.
PLANTED_GAP = 2.0
CURVES_IN_A_BAND = 200


@dataclass(frozen=True)
class PermutationNull:
    """The real grades, then shuffles of them."""

    failed: Bools
    strata: Ints

    @classmethod
    def of(cls, runs: Runs, by_length: bool, permutations: int, seed: int) -> "PermutationNull":
        """A task trades grades with one that the same models ran, for about as long if asked.

        A run's highest score grows with its length, as its chance of failing does, so even noise
        would beat a shuffle that ignored length.
        """
        length = pl.col("steps") if by_length else pl.lit(1)
        table = runs.table.with_columns(code=runs.codes("model"), length=length)
        tasks = table.group_by("task").agg(
            pl.col("code").sort().cast(pl.String).str.join(","),
            pl.col("length").sort().log().sum().round(9),
        )
        slot = pl.struct("code", "length").rank("ordinal").over("task") - 1
        slots, task = table.select(slot).to_series().to_numpy().astype(int), runs.codes("task")
        donors = shuffles(task, slots, _strata(tasks.sort("task"))[task], permutations, seed)
        return cls(runs.failed[donors], _strata(table))

    def excess(self, scorer: Scorer) -> Floats:
        return excess_auroc(scorer.held_out(self.failed), self.failed, self.strata)

    def band(self, scorer: Scorer) -> NullBand:
        """Where 95% of the shuffles' curves lie."""
        failed = self.failed[1 : 1 + CURVES_IN_A_BAND]
        scores = np.broadcast_to(scorer.held_out(failed), failed.shape)
        drawn = [curves(*pair) for pair in zip(scores, failed, strict=True)]
        low, high = np.quantile(drawn, TAILS, axis=0).round(4).tolist()
        return NullBand(roc=(low[0], high[0]), precision=(low[1], high[1]))

    def auroc(self, scorer: Scorer) -> float:
        return float(auroc(scorer.held_out(self.failed[:1]), self.failed[0])[0])


def _strata(units: pl.DataFrame) -> Ints:
    """Units of one `code` and about one `length`. Equal lengths stay together."""
    band = (pl.col("length").rank("min").over("code") - 1) // STRATUM_SIZE
    return units.select(pl.struct("code", band).rank("dense")).to_series().to_numpy()


def noise(runs: Runs, seed: int) -> Scorer:
    """A detector that knows nothing. It must not beat the null."""
    return FixedScorer(runs, np.random.default_rng([seed, 1]).random(len(runs.step)))


def planted(runs: Runs, seed: int) -> Scorer:
    """The learned detector, given one more tally that does tell. It must beat the null."""
    hint = np.random.default_rng([seed, 2]).normal(10 + PLANTED_GAP * runs.failed)
    return LearnedScorer(
        runs, runs.steps.select(**FEATURES, planted=pl.Series(runs.per_step(hint)))
    )
