"""Routing policies: all that a deployment imports, and what every backtest plays."""

from routeaudit.policy.attempt import Attempt, Result
from routeaudit.policy.ladder import Ladder, Step
from routeaudit.policy.policy import Policy, load_policy

__all__ = ["Attempt", "Ladder", "Policy", "Result", "Step", "load_policy"]
