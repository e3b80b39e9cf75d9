"""Whether the text says if the cheapest model will do, and how weak a signal would have shown."""

from typing import Literal

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.policy.neighbours import Neighbours
from routeaudit.results.diagnostics import LearningPoint, PowerCurve, SignalTest, Split, Transfer
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.folds import random_folds
from routeaudit.stats.noninferiority import ALPHA, POWER
from routeaudit.stats.normal import wilson
from routeaudit.stats.ranking import auroc, auroc_estimate

K_GRID = (5, 10, 20, 40, 80)
PERMUTATIONS, TRIALS = 400, 100
ALIGNMENTS = np.linspace(0, 1, 11)
TRAINING_SHARES = (0.125, 0.25, 0.5, 1.0)
MIN_GROUP_TASKS, MAX_GROUPS = 15, 20
_Setup = tuple[Split, Literal["fixed", "best"]]


def p_value(observed: float, null: Floats) -> float:
    return float((1 + (null >= observed - 1e-12).sum()) / (1 + len(null)))


class Signal:
    """`easy` says whether the cheapest model passes each task."""

    def __init__(self, vectors: Floats, easy: Bools, folds: Ints, k: int, seed: int) -> None:
        self.vectors, self.easy, self.folds, self.k, self.seed = vectors, easy, folds, k, seed
        self.ks = sorted({k, *K_GRID})
        self.splits: dict[Split, Neighbours] = {
            "grouped": Neighbours.across_folds(vectors, folds, self.ks[-1]),
            "ungrouped": Neighbours.across_folds(
                vectors, random_folds(len(easy), seed, 10), self.ks[-1]
            ),
        }
        rng = np.random.default_rng(seed)
        self.null = self._skill(rng.permuted(np.tile(easy, (PERMUTATIONS, 1)), axis=1))

    def _skill(self, labels: Bools) -> dict[_Setup, Floats]:
        """The AUROC for each row of labels, by split and by rule for k."""
        skill: dict[_Setup, Floats] = {}
        values = np.ascontiguousarray(labels.T, float)
        for split, found in self.splits.items():
            by_k = [auroc(found.nearest(k).rate(values).T, labels) for k in self.ks]
            skill[split, "fixed"] = by_k[self.ks.index(self.k)]
            skill[split, "best"] = np.max(by_k, axis=0)
        return skill

    def _scores(self, neighbours: Neighbours) -> Floats:
        return neighbours.nearest(self.k).rate(self.easy[:, None] * 1.0)[:, 0]

    def finding(self, bootstrap: Bootstrap) -> SignalTest:
        skill = auroc_estimate(bootstrap, self._scores(self.splits["grouped"]), self.easy)
        null = self.null["grouped", "fixed"]
        p = p_value(skill.value or 0, null)
        return SignalTest(
            auroc=skill,
            p=p,
            found=p <= ALPHA and skill.above(0.5),
            null_95=float(np.quantile(null, 0.95)),
        )

    def learning_curve(self, bootstrap: Bootstrap) -> list[LearningPoint]:
        order = np.random.default_rng(self.seed).permutation(len(self.easy))
        curve = []
        for share in TRAINING_SHARES:
            usable = order < share * len(order)
            scores = self._scores(Neighbours.across_folds(self.vectors, self.folds, self.k, usable))
            skill = auroc_estimate(bootstrap, scores, self.easy)
            curve.append(LearningPoint(tasks=int(usable.sum()), auroc=skill))
        return curve

    def transfer(self, groups: list[str], bootstrap: Bootstrap) -> list[Transfer]:
        """Skill inside each large group, with and without its own tasks among the neighbours."""
        names, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        scores = [self._scores(found) for found in self.splits.values()]

        def skill(index: int, values: Floats) -> Estimate:
            return auroc_estimate(bootstrap, np.where(group == index, values, np.nan), self.easy)

        return [
            Transfer(str(names[index]), *(skill(index, values) for values in scores))
            for index in np.argsort(-sizes, kind="stable")[:MAX_GROUPS]
            if sizes[index] >= MIN_GROUP_TASKS and names[index]
        ]

    def sensitivity(self) -> list[PowerCurve]:
        """Deal the real outcomes out again, ever better aligned with a direction in the text."""
        rng, tasks = np.random.default_rng(self.seed), len(self.easy)
        centred = self.vectors - self.vectors.mean(axis=0)
        readings = rng.standard_normal((TRIALS, tasks)) @ centred @ centred.T
        readings /= readings.std(axis=1, keepdims=True).clip(1e-12)
        noise = rng.standard_normal(readings.shape)
        strengths, powers = [], []
        for alignment in ALIGNMENTS:
            latent = alignment * readings + np.sqrt(1 - alignment**2) * noise
            labels = latent.argsort(axis=1).argsort(axis=1) >= tasks - self.easy.sum()
            strengths.append(auroc(readings, labels).mean())
            skill = self._skill(labels)
            powers.append(
                [(skill[c] > np.quantile(null, 1 - ALPHA)).mean() for c, null in self.null.items()]
            )
        return [
            PowerCurve(
                split=split,
                k=rule,
                strength=strengths,
                power=power.tolist(),
                floor=_floor(np.array(strengths), power),
            )
            for (split, rule), power in zip(self.null, np.transpose(powers), strict=True)
        ]


def _floor(strengths: Floats, power: Floats) -> Estimate:
    if power.max() < POWER:
        return Estimate.undefined("not even a perfect signal is found often enough", TRIALS)
    least, most = np.transpose([wilson(share, TRIALS) for share in power])
    value, low, high = (
        np.interp(POWER, np.maximum.accumulate(curve), strengths) for curve in (power, most, least)
    )
    return Estimate.of(value, low, high, TRIALS)
