"""Every metric of one actor on one benchmark, with intervals, and the curves behind the figures."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.deliberation import ratios, routers
from routeaudit.deliberation.crossfit import FOLDS, MIN_PROBLEMS
from routeaudit.deliberation.ratios import CORRECT, SCORED, Ratio
from routeaudit.deliberation.verdicts import MIN_CLUSTERS
from routeaudit.results.deliberation import (
    Counts,
    Metrics,
    ReliabilityBin,
    RiskAtThreshold,
)
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.calibration import bin_of, ece_estimate
from routeaudit.stats.ranking import auroc_estimate

THRESHOLDS = np.linspace(0, 1, 21).round(2).tolist()
ORACLE_NOISE = 0.1
_TOO_FEW = f"cross-fitting takes {MIN_PROBLEMS} problems with a valid candidate"
_NO_ANSWERS = "a vote takes each candidate's `answer`"
_NO_SPEECH = "no public answer is on record: log `spoken`, or your own grades of it"
_CORE = "cra hrwp mcr pcca ctr accuracy mean_confidence overconfidence brier divergence npcs"


def definitions() -> dict[str, Ratio]:
    return {
        **ratios.routing(),
        **routers.routers([*routers.SCORES]),
        **routers.tie_rules(),
        **ratios.calibration(),
        "brier_calibrated": ratios.calibration(pl.col("calibrated"))["brier"],
        **ratios.commitment(),
        **ratios.validity(),
    }


def core_definitions() -> dict[str, Ratio]:
    """The metrics that need no fit, for the views that compute them many times."""
    names = [*_CORE.split(), "npcs_conditional", "router_argmax", "router_random", "gain_argmax"]
    return {name: ratio for name, ratio in definitions().items() if name in names}


def core_table(polls: pl.DataFrame) -> pl.DataFrame:
    return routers.with_successes(ratios.prepared(polls), ["argmax", "random"])


@dataclass(frozen=True)
class Sample:
    """Prepared polls, and the resamples of their clusters."""

    polls: pl.DataFrame
    bootstrap: Bootstrap

    @classmethod
    def of(cls, polls: pl.DataFrame, resamples: int, seed: int) -> Self:
        return cls(polls, Bootstrap(polls["unit"].to_numpy(), resamples, seed))

    def scores(self, column: str) -> tuple[Floats, Floats]:
        """A score and the grades, NaN wherever either is missing."""
        scored = self.polls.select(pl.when(ratios.VALID).then(column), CORRECT.fill_null(0))
        return scored[:, 0].to_numpy(), scored[:, 1].to_numpy()

    def estimates(self, definitions: dict[str, Ratio]) -> Metrics:
        return ratios.estimates(self.polls, self.bootstrap, definitions)

    def quality(self, column: str) -> Metrics:
        """How well a score ranks, and how far it is from a probability."""
        score, correct = self.scores(column)
        if np.isnan(score).all():
            return dict.fromkeys(
                ["auroc", "ece"], Estimate.undefined("no valid candidate has a confidence")
            )
        fitted_on = np.inf if column == "confidence" else 1 - 1 / FOLDS
        return {
            "auroc": auroc_estimate(self.bootstrap, score, correct),
            "ece": ece_estimate(self.bootstrap, score, correct, fitted_on),
        }

    def core(self) -> Metrics:
        return self.estimates(core_definitions()) | self.quality("confidence")

    def everything(self) -> Metrics:
        polls = self.polls
        found = self.estimates(definitions()) | self.quality("confidence")
        for column in ("calibrated", "learned"):
            found |= {f"{name}_{column}": value for name, value in self.quality(column).items()}
        unsupported = [
            (polls["learned"].is_null().all(), ("calibrated", "learned"), _TOO_FEW),
            (polls["votes"].is_null().all(), ("majority", "weighted_vote"), _NO_ANSWERS),
            (
                polls["incumbent"].is_null().all(),
                ("incumbent_pull",),
                "no `incumbent` is on record",
            ),
            (not polls["spoke"].any(), (*ratios.commitment(), "spoken_valid_rate"), _NO_SPEECH),
        ]
        for lacking, endings, reason in unsupported:
            found |= {
                name: Estimate.undefined(reason)
                for name in found
                if lacking and name.endswith(endings)
            }
        return found

    def reliability(self, column: str) -> list[ReliabilityBin]:
        score, correct = self.scores(column)
        bins = np.where(np.isnan(score), -1, bin_of(np.nan_to_num(score)))
        return [
            ReliabilityBin(
                confidence=float(score[bins == b].mean()),
                accuracy=self.bootstrap.rate(correct, bins == b),
            )
            for b in np.unique(bins[bins >= 0])
        ]

    def risk_coverage(self, column: str) -> list[RiskAtThreshold]:
        """What is kept, and how much of it is wrong, as the threshold rises."""
        score, correct = self.scores(column)
        known = (~np.isnan(score)).sum()
        return [
            RiskAtThreshold(
                threshold=threshold,
                coverage=float(kept.sum() / known),
                risk=self.bootstrap.rate(1 - correct, kept),
            )
            for threshold in THRESHOLDS
            if (kept := score.round(12) >= threshold).any()
        ]

    def sanity(self, seed: int) -> dict[str, Metrics]:
        """The metrics under no signal and under a nearly perfect one, each selecting afresh."""
        rng, polls = np.random.default_rng(seed), self.polls
        shuffled = np.lexsort((rng.random(len(polls)), polls["block"].to_numpy()))
        signals = {
            "stated": polls["rank"],
            "shuffled": polls["rank"].gather(shuffled),
            "noisy_oracle": polls["correct"].fill_null(0) + rng.normal(0, ORACLE_NOISE, len(polls)),
        }
        rank, top = pl.col("rank"), pl.col("top")
        checked = {name: ratios.routing()[name] for name in ("pcca", "ctr", "cra")}
        return {
            name: replace(
                self,
                polls=polls.with_columns(rank=signal)
                .with_columns(top=(rank == rank.max().over("block")).cast(pl.Float64))
                .with_columns(chosen=top / ratios.in_block(top)),
            ).estimates(checked)
            for name, signal in signals.items()
        }

    @property
    def small(self) -> bool:
        return self.bootstrap.blocks < MIN_CLUSTERS

    def counts(self) -> Counts:
        counted = self.polls.select(
            problems=pl.col("trace").n_unique(),
            clusters=pl.col("unit").n_unique(),
            blocks=pl.col("block").n_unique(),
            candidates=pl.len(),
            valid_candidates=ratios.VALID.sum(),
            scored_candidates=SCORED.sum(),
        )
        return Counts(**counted.row(0, named=True))
