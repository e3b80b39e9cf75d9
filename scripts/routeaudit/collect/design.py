"""Which of the bought cells make a fair sample, and the chance that each had."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from routeaudit.collect.modes import Cell
from routeaudit.collect.progress import AnyProgress
from routeaudit.files import Json
from routeaudit.words import count


@dataclass(frozen=True)
class Design:
    progress: AnyProgress
    short: set[str]
    """The tasks that were cut short. Their cells are the cheap ones, and so no fair sample."""
    chances: dict[tuple[str, Cell], float | None]
    outside: set[tuple[str, Cell]]
    """The frontier's cells that its audit must ignore."""

    @classmethod
    def of(cls, progress: AnyProgress) -> Self:
        """A chance holds only for a sample that is exactly the one drawn: none missing or added."""
        experiment, ended = progress.experiment, progress.journal.ended
        short = {s.task for s in progress.states if ended.get(s.task) is False and s.missing}
        states = [state for state in progress.states if state.task not in short]
        selections = {(s.task, cell): chosen for s in states for cell, chosen in s.wanted.items()}
        have = {(s.task, c) for s in states for c, f in s.bought.items() if f.quality is not None}
        begun = {task for task, _ in have}
        drawn = {name for name in selections if name[0] in begun}
        extra, added, settings = have - drawn, set(), experiment.settings
        is_audited = settings.mode == "cost_optimal" and not settings.cells
        if is_audited and experiment.frontier in experiment.models:
            frontier = Cell(experiment.frontier, experiment.offer(experiment.frontier).arm)
            everywhere = {(task, frontier) for task in begun}
            if not everywhere <= have and everywhere & drawn <= have:
                added = everywhere & extra
        spoilt = {cell for _, cell in (drawn - have) | (extra - added)}
        chances = {name: selections[name].probability for name in drawn if name[1] not in spoilt}
        return cls(progress, short, chances, added)

    def applied(self, row: Json, cell: Cell) -> Json:
        """A row of the outcome table, with its chance, and with no outcome if it is left out."""
        name = row["task"], cell
        if row["task"] in self.short or name in self.outside:
            row = row | {"passed": None, "score": None, "stop_reason": None}
        return row | {"probability": self.chances.get(name)}

    def remarks(self) -> Iterator[str]:
        experiment = self.progress.experiment
        if self.short:
            tasks = count(len(self.short), experiment.settings.noun)
            yield f"Left out until finished: {tasks} cut short."
        if self.outside:
            yield (
                f"Left out: {count(len(self.outside), 'cell')} of {experiment.frontier} from "
                "outside the random audit, which would bias it."
            )
