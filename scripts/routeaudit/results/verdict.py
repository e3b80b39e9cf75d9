"""Whether something matches a reference for less: the answer that every study shares."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["PASS", "FAIL", "UNDECIDED", "UNTESTED"]


def margin_words(margin: float) -> str:
    return "1 point" if (points := f"{100 * margin:.3g}") == "1" else f"{points} points"


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One candidate against the reference. It passes if both its parts do."""

    status: Status
    quality: Status
    """PASS is shown to be at most `margin` worse, and FAIL to be more."""
    saving: Status
    """PASS is shown to cost less, and FAIL to cost no less."""
    margin: float
    relative_cost: float | None
    """On the tasks where both costs are known. None where the reference costs nothing there."""
    cheaper: bool
    """On these tasks, whether or not that is more than noise."""
    p_non_inferior: float | None = None
    lower_bound: float | None = None
    """On the difference in quality, corrected for the number of candidates."""

    @property
    def better(self) -> bool:
        """Whether its quality is shown to be above the reference's."""
        return (self.lower_bound or 0) > 0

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
            return f"{subject} may or may not be more than {margin} short of {reference}"
        quality = "better than" if self.better else f"at most {margin} short of"
        saving = {"PASS": "and to cost less", "UNTESTED": "but too many costs are missing"}
        open_saving = "but its saving may be noise" if self.cheaper else "but shows no saving"
        cost = saving.get(self.saving, open_saving)
        return f"{subject} is shown to be {quality} {reference}, {cost}"
