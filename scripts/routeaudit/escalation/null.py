"""What a detector scores by chance, and the two controls that try the test itself."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.escalation.detectors import FixedScorer, Scorer
from routeaudit.escalation.grouping import SHARED_GROUP, groups_of
from routeaudit.escalation.learned import LearnedScorer
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import FEATURES
from routeaudit.results.escalation import NullBand
from routeaudit.stats.curves import curves
from routeaudit.stats.groups import GroupError, Groups
from routeaudit.stats.normal import TAILS
from routeaudit.stats.ranking import auroc
from routeaudit.stats.shuffles import Nuisance, excess_auroc, excess_error, shuffles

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
    nuisance: Nuisance
    groups: Groups | None

    @classmethod
    def of(cls, runs: Runs, by_length: bool, permutations: int, seed: int) -> "PermutationNull":
        """A task trades grades with one of its group that the same models ran.

        Tasks that stand alone trade among themselves. With `by_length`, the two also ran for about
        as long: a run's highest score grows with its length, as its chance of failing does, so even
        noise would beat a shuffle that ignored length.
        """
        length = pl.col("steps") if by_length else pl.lit(1)
        table = runs.table.with_columns(code=runs.codes("model"), length=length, group=SHARED_GROUP)
        tasks = table.group_by("task").agg(
            pl.col("group").first(),
            pl.col("code").sort().cast(pl.String).str.join(","),
            pl.col("length").sort().log().sum().round(9),
        )
        slot = pl.struct("code", "length").rank("ordinal").over("task") - 1
        slots, task = table.select(slot).to_series().to_numpy().astype(int), runs.codes("task")
        donors = shuffles(task, slots, _strata(tasks.sort("task"))[task], permutations, seed)
        # A small group is one stratum of all lengths, so a cubic in length is taken out as well.
        place = table["length"].rank().to_numpy() / len(table)
        nuisance = Nuisance(_strata(table), np.array([place, place**2, place**3]))
        return cls(runs.failed[donors], nuisance, groups_of(runs.table))

    def excess(self, scorer: Scorer) -> Floats:
        return excess_auroc(scorer.held_out(self.failed), self.failed, self.nuisance)

    def group_error(self, scorer: Scorer) -> GroupError | None:
        """Of the excess on the real grades."""
        if not self.groups:
            return None
        return excess_error(self._scores(scorer), self.failed[0], self.nuisance, self.groups)

    def band(self, scorer: Scorer) -> NullBand:
        """Where 95% of the shuffles' curves lie."""
        failed = self.failed[1 : 1 + CURVES_IN_A_BAND]
        scores = np.broadcast_to(scorer.held_out(failed), failed.shape)
        drawn = [curves(*pair) for pair in zip(scores, failed, strict=True)]
        low, high = np.quantile(drawn, TAILS, axis=0).round(4).tolist()
        return NullBand(roc=(low[0], high[0]), precision=(low[1], high[1]))

    def auroc(self, scorer: Scorer) -> float:
        return float(auroc(self._scores(scorer), self.failed[0]))

    def _scores(self, scorer: Scorer) -> Floats:
        return np.asarray(scorer.held_out(self.failed[:1])[0])


def _strata(units: pl.DataFrame) -> Ints:
    """Units of one `group`, one `code` and about one `length`. Equal lengths stay together."""
    band = (pl.col("length").rank("min").over("group", "code") - 1) // STRATUM_SIZE
    return units.select(pl.struct("group", "code", band).rank("dense")).to_series().to_numpy()


def noise(runs: Runs, seed: int) -> Scorer:
    """A detector that knows nothing. It must not beat the null."""
    return FixedScorer(runs, np.random.default_rng([seed, 1]).random(len(runs.step)))


def planted(runs: Runs, seed: int) -> Scorer:
    """The learned detector, given one more tally that does tell. It must beat the null."""
    hint = np.random.default_rng([seed, 2]).normal(10 + PLANTED_GAP * runs.failed)
    return LearnedScorer(
        runs, runs.steps.select(**FEATURES, planted=pl.Series(runs.per_step(hint)))
    )
