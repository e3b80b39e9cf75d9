"""Every metric of one actor on one benchmark, with intervals, and the curves behind the figures."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.deliberation import ratios, routers
from routeaudit.deliberation.crossfit import FIT_NOISE, MIN_PROBLEMS
from routeaudit.deliberation.evidence import MIN_CLUSTERS
from routeaudit.deliberation.ratios import CORRECT, SCORED, Ratio
from routeaudit.results.deliberation import (
    Counts,
    Metrics,
    ReliabilityBin,
    RiskAtThreshold,
    Score,
)
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.calibration import bin_of, ece_estimate
from routeaudit.stats.groups import Groups
from routeaudit.stats.ranking import auroc_estimate

THRESHOLDS = np.linspace(0, 1, 21).round(2).tolist()
ORACLE_NOISE = 0.1
SCORES: dict[Score, str] = {"stated": "confidence", "calibrated": "calibrated"}
_FITTED = ("calibrated", "learned", "best_model", "lead_argmax", "brier_skill")
_TOO_FEW = f"cross-fitting takes {MIN_PROBLEMS} problems with a valid candidate"
_ONE_MODEL = "the pool has one model"
_NO_ANSWERS = "a vote takes each candidate's `answer`"
_NO_SPEECH = "no public answer is on record: log `spoken`, or your own grades of it"
_CORE = "cra hrwp mcr pcca ctr accuracy mean_confidence overconfidence brier divergence npcs"


def definitions() -> dict[str, Ratio]:
    return {
        **ratios.routing(),
        **routers.routers([*routers.SCORES]),
        **routers.leads(),
        **routers.tie_rules(),
        **_calibration_definitions(),
        **ratios.commitment(),
        **ratios.validity(),
    }


def _calibration_definitions() -> dict[str, Ratio]:
    recalibrated = ratios.calibration(pl.col("calibrated"))["brier"]
    return ratios.calibration() | {"brier_calibrated": recalibrated}


def core_definitions() -> dict[str, Ratio]:
    """The metrics that need no fit, for the views that compute them many times."""
    names = [*_CORE.split(), "npcs_conditional", "router_argmax", "router_random", "gain_argmax"]
    return {name: ratio for name, ratio in definitions().items() if name in names}


def core_table(polls: pl.DataFrame) -> pl.DataFrame:
    return routers.with_successes(ratios.prepared(polls), ["argmax", "random"])


def bootstrap_of(rows: pl.DataFrame, resamples: int, seed: int) -> Bootstrap:
    """Resampling alone is too sure of clusters that are few or uneven, so they are groups too."""
    units = rows["unit"].to_numpy()
    return Bootstrap(
        units, resamples, seed, groups=Groups.of(units) if rows["cluster"].count() else None
    )


def _with_fit_noise(name: str, found: Estimate) -> Estimate:
    """Resamples hold the fit fixed. The ECE's interval already allows for that."""
    if not name.endswith(_FITTED) or name.startswith("ece") or found.low is None:
        return found
    signed = name.startswith(("gain", "lead", "brier_skill"))
    ends = found.point + FIT_NOISE * (np.array(found.ends) - found.point)
    low, high = ends.clip(-1 if signed else 0, 1)
    return Estimate.of(found.point, low, high, found.n)


@dataclass(frozen=True)
class Sample:
    """Prepared polls, and the resamples of their clusters."""

    polls: pl.DataFrame
    bootstrap: Bootstrap
    _qualities: dict[str, Metrics] = field(default_factory=dict, init=False)
    """By column. They are dear, and a pool of one model is asked for them twice."""

    @classmethod
    def of(cls, polls: pl.DataFrame, resamples: int, seed: int) -> Self:
        return cls(polls, bootstrap_of(polls, resamples, seed))

    def scores(self, column: str) -> tuple[Floats, Floats]:
        """A score and the grades, NaN wherever either is missing."""
        scored = self.polls.select(pl.when(ratios.VALID).then(column), CORRECT.fill_null(0))
        return scored[:, 0].to_numpy(), scored[:, 1].to_numpy()

    def estimates(self, definitions: dict[str, Ratio]) -> Metrics:
        return ratios.estimates(self.polls, self.bootstrap, definitions)

    def quality(self, column: str) -> Metrics:
        """How well a score ranks, and how far it is from a probability."""
        if column not in self._qualities:
            self._qualities[column] = self._quality(column)
        return self._qualities[column]

    def _quality(self, column: str) -> Metrics:
        score, correct = self.scores(column)
        if np.isnan(score).all():
            return dict.fromkeys(
                ["auroc", "ece"], Estimate.undefined("no valid candidate has a confidence")
            )
        noise_factor = 1 if column == "confidence" else FIT_NOISE
        return {
            "auroc": auroc_estimate(self.bootstrap, score, correct),
            "ece": ece_estimate(self.bootstrap, score, correct, noise_factor),
        }

    def core(self) -> Metrics:
        return self.estimates(core_definitions()) | self._stated()

    def calibration(self) -> Metrics:
        found = self.estimates(_calibration_definitions()) | self.quality("confidence")
        return self._with_held_out(found, ["calibrated"])

    def _stated(self) -> Metrics:
        """`ece_within_models` gives each model bins of its own, so that no two errors cancel."""
        found, models = self.quality("confidence"), self.polls["judged_as"].rank("dense")
        within = found["ece"]
        if within.value is not None and models.n_unique() > 1:
            scores = self.scores("confidence")
            within = ece_estimate(self.bootstrap, *scores, within=models.to_numpy().astype(int))
        return found | {"ece_within_models": within}

    def _with_held_out(self, found: Metrics, columns: list[str]) -> Metrics:
        for column in columns:
            found |= {f"{name}_{column}": value for name, value in self.quality(column).items()}
        found["brier_skill"] = self._brier_skill()
        if self.polls["learned"].is_null().all():
            found |= {
                name: Estimate.undefined(_TOO_FEW) for name in found if name.endswith(_FITTED)
            }
        return {name: _with_fit_noise(name, value) for name, value in found.items()}

    def _brier_skill(self) -> Estimate:
        """The share of the squared error of quoting a model's accuracy that its map removes."""
        (mapped, correct), (flat, _) = self.scores("calibrated"), self.scores("base_rate")
        known = ~np.isnan(mapped)
        own, plain = (np.where(known, (score - correct) ** 2, 0) for score in (mapped, flat))
        return replace(self.bootstrap.mean(plain - own, plain), n=int(known.sum()))

    def everything(self) -> Metrics:
        polls, found = self.polls, self.estimates(definitions()) | self._stated()
        found = self._with_held_out(found, ["calibrated", "learned"])
        unsupported = [
            (polls["model"].n_unique() == 1, ("best_model", *routers.leads()), _ONE_MODEL),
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

    @cached_property
    def reliabilities(self) -> dict[Score, list[ReliabilityBin]]:
        return {name: self._reliability(column) for name, column in SCORES.items()}

    def _reliability(self, column: str) -> list[ReliabilityBin]:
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
