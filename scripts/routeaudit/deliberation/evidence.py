"""When a metric is shown to lie on one side of a limit."""

from dataclasses import dataclass

from routeaudit.results.deliberation import Status
from routeaudit.results.estimate import Estimate
from routeaudit.stats.noninferiority import ALPHA
from routeaudit.stats.normal import NORMAL, Z95
from routeaudit.words import count

# With fewer independent units than this, a bootstrap interval is too narrow to decide.
MIN_CLUSTERS = 30


@dataclass(frozen=True)
class Evidence:
    """What one verdict rests on."""

    found: Estimate
    clusters: int
    """The independent units that bear on it."""
    bounds: tuple[float, float] | None
    """Its lowest and highest value, as the undecided grades go to their extremes."""

    def side(self, limit: float, tries: int) -> tuple[int, str]:
        """1 or -1 where the metric is shown to be above or below the limit, else 0 and maybe why.

        Among many `tries` one would clear the limit by chance, so the interval is stretched to
        Bonferroni's one-sided level.
        """
        if self.found.low is None or self.clusters < MIN_CLUSTERS:
            units = count(self.clusters, "independent problem")
            return 0, f" That rests on {units}, and a verdict takes {MIN_CLUSTERS}."
        value, (low, high) = self.found.point, self.found.ends
        least, most = self.bounds or (value, value)
        side, reach, worst = (1, value - low, least) if value > limit else (-1, high - value, most)
        needed = reach * max(NORMAL.inv_cdf(1 - ALPHA / tries) / Z95, 1)
        if abs(value - limit) <= reach:
            return 0, ""
        if abs(value - limit) <= needed:
            return 0, f" Among {tries:,} such tests, that may be chance."
        if side * (worst - limit) <= needed:
            return 0, " Answers that couldn't be compared may overturn that."
        return side, ""


def status_of(side: int, passing: int) -> Status:
    return "PASS" if side == passing else "FAIL" if side else "UNDECIDED"
