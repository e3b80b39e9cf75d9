"""What each strategy would cost at the prices of a sheet."""

from dataclasses import dataclass

from routeaudit.config.registry import Price
from routeaudit.results.estimate import Estimate
from routeaudit.results.routing import CostBasis


@dataclass(frozen=True, kw_only=True)
class Sheet:
    date: str
    sha256: str
    lacks: dict[str, str]
    """The catalogues that couldn't be read that day, and why."""


@dataclass(frozen=True)
class Listing:
    listing: str
    catalogue: str
    price: Price


@dataclass(frozen=True, kw_only=True)
class RepricedModel:
    model: str
    quote: Listing | None
    nearest: list[str]
    """Names in the sheet that are like it, where it has no quote."""
    cells: int
    cells_without_tokens: int
    cells_without_cached_tokens: int


@dataclass(frozen=True, kw_only=True)
class RepricedStrategy:
    strategy: str
    then: Estimate
    today: Estimate
    ratio: Estimate


@dataclass(frozen=True, kw_only=True)
class Repricing:
    simulated: bool
    sheet: Sheet
    tasks: int
    cost_basis: CostBasis
    models: list[RepricedModel]
    strategies: list[RepricedStrategy]
