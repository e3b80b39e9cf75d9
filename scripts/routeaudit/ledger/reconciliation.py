"""The ledger's spend in a window of time, set against the provider's own bill."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from routeaudit.ledger.journal import Call, calls
from routeaudit.ledger.recovery import discrepancies
from routeaudit.ledger.store import Ledger
from routeaudit.llm.charge import Charge
from routeaudit.words import count, dollars, percent


@dataclass(frozen=True)
class ModelSpend:
    calls: int
    cost: float
    unknown: float
    """The worst case of the calls whose cost never came back."""
    reported: float
    estimated: float
    """Like `reported`, over the calls that have both a bill and token counts."""
    holes: int
    """The priced calls that were reported as $0."""


@dataclass(frozen=True)
class Reconciliation:
    tracked: float
    unknown: float
    billed: float | None
    drift: float | None
    models: dict[str, ModelSpend]
    alarms: list[str]


def calls_between(
    ledger: Ledger, start: datetime | None, end: datetime | None, provider: str | None
) -> Iterator[Call]:
    """Of every study, since a provider's bill doesn't tell them apart. The end is left out."""
    # A recovered call may be in several journals.
    made = {call.reservation.call: call for path in ledger.journals() for call in calls(path)}
    for call in [*made.values(), *discrepancies(ledger).lost]:
        sent = datetime.fromisoformat(call.reservation.time)
        inside = (not start or start <= sent) and (not end or sent < end)
        if inside and provider in (None, call.reservation.provider):
            yield call


def reconcile(
    made: Iterable[Call], billed: float | None, tolerance: float, gap: float
) -> Reconciliation:
    by_model = defaultdict(list)
    for reservation, charge in made:
        by_model[reservation.model].append(charge)
    models = {name: _summary(by_model[name]) for name in sorted(by_model)}
    tracked = math.fsum(model.cost for model in models.values())
    unknown = math.fsum(model.unknown for model in models.values())
    alarms = [alarm for name, model in models.items() for alarm in _alarms(name, model, gap)]
    drift = None
    if billed is not None:
        # Calls of unknown cost explain any bill up to their worst case, and none below zero.
        nearest = min(max(billed, tracked), tracked + unknown)
        drift = (nearest - billed) / (billed or nearest or 1)
        if abs(drift) > tolerance:
            alarms.append(
                f"The ledger has {dollars(tracked)} and the provider billed {dollars(billed)}, "
                f"a drift of {percent(abs(drift))}."
            )
    return Reconciliation(tracked, unknown, billed, drift, models, alarms)


def _summary(charges: list[Charge]) -> ModelSpend:
    both = [(c.billed, c.estimated) for c in charges if c.billed and c.estimated is not None]
    return ModelSpend(
        calls=len(charges),
        cost=math.fsum(charge.cost for charge in charges if charge.is_known),
        unknown=math.fsum(charge.cost for charge in charges if not charge.is_known),
        reported=math.fsum(billed for billed, _ in both),
        estimated=math.fsum(estimated for _, estimated in both),
        holes=sum(charge.billed == 0 and bool(charge.estimated) for charge in charges),
    )


def _alarms(name: str, model: ModelSpend, gap: float) -> Iterator[str]:
    reported, estimated = model.reported, model.estimated
    if max(reported, estimated) > gap * min(reported, estimated):
        yield f"{name} reported {dollars(reported)} for tokens worth {dollars(estimated)}."
    if model.holes:
        yield f"{name} has a price, yet reported $0 for {count(model.holes, 'call')}."
