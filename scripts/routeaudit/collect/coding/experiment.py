"""What a study of coding challenges asks to have collected."""

from functools import cached_property
from pathlib import Path

from routeaudit.collect.experiment import Experiment
from routeaudit.sandbox.backends import Sandboxes
from routeaudit.tables.challenge_files import load_challenges
from routeaudit.tables.challenges import Challenge, nested_order


class CodingExperiment(Experiment):
    def _check(self) -> None:
        super()._check()
        _ = self.challenges

    @property
    def folder(self) -> Path:
        assert self.settings.challenges
        return self.settings.challenges

    @cached_property
    def challenges(self) -> list[Challenge]:
        """In the order in which they are bought."""
        known = {c.instance_id: c for c in nested_order(load_challenges(self.folder), self.seed)}
        return [known[task] for task in self.sample([*known])]

    @cached_property
    def sandboxes(self) -> Sandboxes:
        settings = self.settings
        return Sandboxes(settings.sandbox, self.ledger.root / "images", settings.keep_images)

    @property
    def grade_cache(self) -> Path:
        """Collecting and stamping share one, which travels with the ledger."""
        return self.ledger.root / "cache"
