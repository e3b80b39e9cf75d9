"""The job that sets live figures beside those of the routing study."""

from pathlib import Path

from routeaudit.deployment.backtest import compare_with_backtest
from routeaudit.files import write_json
from routeaudit.results.deployment import DeploymentResult
from routeaudit.results.routing import RoutingResult
from routeaudit.results.storage import read_as, read_result


def write_comparison(
    live: Path, strategy: str | None, backtest: Path, routing: Path | None = None
) -> None:
    study, audit = (
        read_result(routing, RoutingResult) if routing else None,
        read_as(live, DeploymentResult),
    )
    write_json(backtest, compare_with_backtest(study, audit, strategy))
