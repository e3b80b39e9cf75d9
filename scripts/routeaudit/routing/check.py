"""The user's check: replayed where it is on record, and by its rates of error elsewhere."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from routeaudit.arrays import Bools, Floats
from routeaudit.config.verifier import CheckSettings, Verifier, counts
from routeaudit.results.check import CheckErrors, MeasuredCheck
from routeaudit.results.estimate import Estimate
from routeaudit.routing.matrix import Matrix
from routeaudit.stats.normal import wilson

# With fewer checked attempts of a kind than this, a model takes the rate of all models together.
OWN_RATE = 30


class Rate(NamedTuple):
    """For each column, or for all. The ends are those of its 95% interval."""

    value: Floats | float
    low: Floats | float
    high: Floats | float

    @classmethod
    def counted(cls, errors: float, attempts: float) -> "Rate":
        return cls(errors / attempts, *wilson(errors / attempts, attempts)) if attempts else _UNSEEN

    @classmethod
    def seen(cls, errors: Bools, possible: Bools) -> "Rate":
        """Attempts on one task may err together, and then count for fewer."""
        count = possible.sum()
        rate = errors.sum() / max(count, 1)
        spread = ((errors.sum(axis=1) - rate * possible.sum(axis=1)) ** 2).sum()
        worth = min(count, rate * (1 - rate) * count**2 / spread) if spread else count
        return cls.counted(rate * worth, worth)

    @classmethod
    def stated(cls, setting: float | str | None) -> "Rate":
        if isinstance(setting, str):
            return cls.counted(*counts(setting))
        return cls(*[setting or 0.0] * 3)

    def stretched(self, factor: Floats) -> "Rate":
        low, high = (np.clip(self.value + (end - self.value) * factor, 0, 1) for end in self[1:])
        return Rate(self.value, low, high)


_UNSEEN = Rate(0.5, 0.0, 1.0)


@dataclass(frozen=True)
class Check:
    matrix: Matrix
    false_accept: Rate
    false_reject: Rate

    @classmethod
    def of(cls, matrix: Matrix, setting: CheckSettings | Verifier | None) -> "Check":
        """Rates that the user gives win over those of the record. With neither, it is perfect."""
        if isinstance(setting, Verifier) or (setting and setting.has_rates):
            return cls(matrix, Rate.stated(setting.false_accept), Rate.stated(setting.false_reject))
        if not matrix.has_checks:
            return cls(matrix, Rate.stated(0), Rate.stated(0))
        return cls(matrix, *(_on_record(matrix, *kind) for kind in errors_of(matrix)))

    @cached_property
    def accepted(self) -> Floats:
        """Each cell's chance of being accepted."""
        return self._under(self.false_accept.value, self.false_reject.value)

    @cached_property
    def extremes(self) -> list[Floats]:
        """The same with either rate at either end of its interval. Empty where none is used."""
        # The recorded attempts err just as the rates from them do, so the two errors add up.
        unrecorded = self.uses_rates.sum(axis=0) / self.matrix.attempts.sum(axis=0).clip(1)
        stretch = np.sqrt(2 / np.where(unrecorded > 0, unrecorded, 1) - 1)
        accept, reject = (r.stretched(stretch) for r in (self.false_accept, self.false_reject))
        ends = [(end, reject.value) for end in accept[1:]] + [(accept.value, e) for e in reject[1:]]
        if all(np.array_equal(rate.low, rate.high) for rate in (accept, reject)):
            return []
        return [self._under(*rates) for rates in ends] if self.uses_rates.any() else []

    @property
    def uses_rates(self) -> Bools:
        return self.matrix.attempts & np.isnan(self.matrix.verified) & (not self.matrix.has_scores)

    @property
    def rates(self) -> Verifier:
        """Averaged over the models."""
        accept, reject = (float(np.mean(r.value)) for r in (self.false_accept, self.false_reject))
        return Verifier(false_accept=round(accept, 6), false_reject=round(reject, 6))

    def _under(self, false_accept: Floats | float, false_reject: Floats | float) -> Floats:
        matrix = self.matrix
        if matrix.has_scores:  # Rates of error are about passes and fails.
            return matrix.verified
        by_rates = accepts(matrix.graded, false_accept, false_reject)
        if not matrix.has_checks:
            return by_rates
        return np.where(np.isnan(matrix.verified), by_rates, matrix.verified)


def accepts(passed: Floats, false_accept: Floats | float, false_reject: Floats | float) -> Floats:
    return passed * (1 - false_reject) + (1 - passed) * false_accept


def errors_of(matrix: Matrix) -> list[tuple[Bools, Bools]]:
    """For false accepts and for false rejects: the cells that are one, and that could have been."""
    checked = matrix.attempts & ~np.isnan(matrix.verified)
    failing, passing = checked & (matrix.passed == 0), checked & (matrix.passed == 1)
    return [
        (failing & (matrix.verified == 1), failing),
        (passing & (matrix.verified == 0), passing),
    ]


def measure_check(matrix: Matrix) -> MeasuredCheck | None:
    """Wherever an attempt has both a grade and the check's result."""
    if not matrix.has_checks or matrix.has_scores:
        return None
    kinds = errors_of(matrix)

    def estimate(errors: Bools, possible: Bools) -> Estimate:
        if not possible.any():
            return Estimate.undefined("no such attempt was checked")
        value, low, high = map(float, Rate.seen(errors, possible))
        return Estimate.of(value, low, high, possible.sum())

    def on(columns: Bools) -> CheckErrors:
        accept, reject = (estimate(e[:, columns], p[:, columns]) for e, p in kinds)
        return CheckErrors(false_accept=accept, false_reject=reject)

    each = {name: on(matrix.model_of == model) for model, name in enumerate(matrix.models)}
    checked = {name: e for name, e in each.items() if e.false_accept.n + e.false_reject.n}
    return MeasuredCheck(**vars(on(matrix.model_of >= 0)), by_model=checked)


def _on_record(matrix: Matrix, errors: Bools, possible: Bools) -> Rate:
    pooled, rates = Rate.seen(errors, possible), []
    for model in range(len(matrix.models)):
        own = matrix.model_of == model
        rate, seen = Rate.seen(errors[:, own], possible[:, own]), possible[:, own].sum()
        if np.isnan(matrix.verified[:, own]).all():
            # No random sample leaves a model out, and a check errs differently on each.
            rate = Rate(pooled.value, _UNSEEN.low, _UNSEEN.high)
        elif seen < OWN_RATE:
            # Models differ, so the interval reaches at least to what little this one showed.
            near = rate.value if seen else pooled.value
            rate = Rate(pooled.value, np.minimum(pooled.low, near), np.maximum(pooled.high, near))
        rates.append(rate)
    return Rate(*np.array(rates)[matrix.model_of].T)
