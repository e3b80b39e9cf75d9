"""Whether something matches a reference for less: the answer that every study shares."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["PASS", "FAIL", "UNDECIDED", "UNTESTED"]
WORST_FIRST: list[Status] = ["FAIL", "UNTESTED", "UNDECIDED", "PASS"]


def margin_words(margin: float) -> str:
    return "1 point" if (points := f"{100 * margin:.2g}") == "1" else f"{points} points"


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One candidate against the reference. It passes if both its parts do."""

    status: Status
    quality: Status
    """PASS is shown to be at most `margin` worse, and FAIL to be more."""
    saving: Status
    """PASS is shown to cost less, and FAIL no less. UNTESTED turns on costs that aren't known."""
    margin: float
    """The tightest of the bounds, at the reference's quality."""
    better: bool
    """Whether its quality is shown to be above the reference's."""
    relative_cost: float | None
    """As recorded. None where the reference costs nothing."""
    cheaper: bool
    """On these tasks, with any cost in doubt taken against it. That may still be noise."""
    cheaper_per_solved_task: bool
    p_non_inferior: float | None = None

    @property
    def label(self) -> str:
        """In a few words, for a table or a figure."""
        if self.saving == "FAIL":
            return "no saving"
        if self.quality == "PASS":
            quality = "better" if self.better else "matches"
            return quality if self.saving == "PASS" else f"{quality}, saving open"
        labels = {"FAIL": "past the margin", "UNDECIDED": "quality open", "UNTESTED": "not tested"}
        return labels[self.quality]

    def finding(self, subject: str, reference: str) -> str:
        """What is shown and what isn't, as a sentence without its full stop."""
        margin = margin_words(self.margin)
        if self.quality == "FAIL":
            return f"{subject} falls more than {margin} short of {reference}"
        if self.saving == "FAIL":
            return f"{subject} costs no less than {reference}"
        if self.quality == "UNTESTED":
            return f"{subject} can't be compared with {reference} on these results"
        if self.quality == "UNDECIDED":
            return f"{subject} is not yet shown to come within {margin} of {reference}, or to miss"
        quality = "better than" if self.better else f"at most {margin} short of"
        return f"{subject} is shown to be {quality} {reference}, {self._saving_words}"

    @property
    def _saving_words(self) -> str:
        if self.saving == "PASS":
            return "and to cost less"
        if self.saving == "UNTESTED":
            return "but whether it costs less can't be told"
        if self.cheaper_per_solved_task:
            return "but its saving may be noise"
        return "but costs no less per solved task" if self.cheaper else "but shows no saving"
