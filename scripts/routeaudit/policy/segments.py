"""A router that gives each segment of the tasks its own model."""

from typing import Literal

import numpy as np

from routeaudit.arrays import Ints
from routeaudit.config.base import Settings
from routeaudit.policy.rules import LadderRule
from routeaudit.policy.step import Step
from routeaudit.policy.tasks import Tasks
from routeaudit.words import listing


class SegmentRouter(Settings, LadderRule):
    kind: Literal["segments"] = "segments"
    segments: dict[str, Step]
    fallback: Step
    """For any other segment."""

    @property
    def steps(self) -> list[Step]:
        return [*dict.fromkeys([self.fallback, *self.segments.values()])]

    @property
    def needs(self) -> list[str]:
        return ["segment"]

    def rungs(self, tasks: Tasks) -> Ints:
        steps = self.steps
        places = {segment_key(name): steps.index(step) for name, step in self.segments.items()}
        by_label = {label: places.get(segment_key(label), 0) for label in {*tasks.segment}}
        return np.array([*map(by_label.get, tasks.segment)], int)[None, :, None]

    def in_words(self) -> str:
        uses = [
            f"{step} for {listing((s for s, own in self.segments.items() if own == step), 4)}; "
            for step in self.steps[1:]
        ]
        return f"Use {''.join(uses)}{self.fallback} for {'any other' if uses else 'every'} segment."


def segment_key(segment: str | None) -> str:
    return (segment or "").strip().casefold()
