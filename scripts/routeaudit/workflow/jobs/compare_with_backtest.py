"""The job that sets live figures beside those of the routing study."""

from pathlib import Path

from routeaudit.deployment.backtest import compare_with_backtest
from routeaudit.files import write_json
from routeaudit.results.deployment import DeploymentResult
from routeaudit.results.routing import RoutingResult
from routeaudit.results.storage import read_as, read_result


def write_comparison(routing: Path, live: Path, strategy: str | None, backtest: Path) -> None:
    study, audit = read_result(routing, RoutingResult), read_as(live, DeploymentResult)
    write_json(backtest, compare_with_backtest(study, audit, strategy))
