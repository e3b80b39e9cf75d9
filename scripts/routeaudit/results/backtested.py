"""How a policy did in a backtest. Its file keeps this, and so does its live log."""

from routeaudit.config.base import Settings
from routeaudit.results.estimate import Estimate
from routeaudit.words import count, dollars, percent

Figure = list[float] | None
"""A value, and the ends of its 95% interval if it has one."""


class Backtested(Settings):
    tasks: int
    pass_rate: Figure = None
    cost_per_task: Figure = None
    attempts: Figure = None
    frontier_pass_rate: Figure = None
    frontier_cost_per_task: Figure = None

    @staticmethod
    def figure(estimate: Estimate) -> Figure:
        given = estimate.value, estimate.low, estimate.high
        return [float(f"{number:.6g}") for number in given if number is not None] or None

    def estimate(self, name: str) -> Estimate:
        match getattr(self, name):
            case [value, low, high]:
                return Estimate.of(value, low, high, self.tasks)
            case [value]:
                return Estimate.without_interval(value, self.tasks, "it has none on record")
        return Estimate.undefined("it isn't on record")

    def __str__(self) -> str:
        def side(rate: Figure, cost: Figure) -> str:
            said = percent(rate[0]) if rate else "an unknown share"
            return f"{said} at {dollars(cost[0])} a task" if cost else said

        return (
            f"{side(self.pass_rate, self.cost_per_task)} on {count(self.tasks, 'task')}, against "
            f"{side(self.frontier_pass_rate, self.frontier_cost_per_task)}"
        )
