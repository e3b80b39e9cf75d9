"""Routing policies: all that a deployment imports, and what every backtest plays."""

from routeaudit.policy.attempt import Attempt, Result
from routeaudit.policy.ladder import Ladder
from routeaudit.policy.live_log import record_grade
from routeaudit.policy.policy import Policy, load_policy
from routeaudit.policy.step import Step

__all__ = ["Attempt", "Ladder", "Policy", "Result", "Step", "load_policy", "record_grade"]
