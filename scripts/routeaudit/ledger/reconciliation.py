"""The ledger's spend in a window of time, set against the provider's own bill."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from routeaudit.files import Json
from routeaudit.ledger.journal import calls
from routeaudit.ledger.store import Ledger
from routeaudit.llm.reply import WORST_CASE
from routeaudit.words import count, dollars, percent


def calls_between(
    ledger: Ledger, start: datetime | None, end: datetime | None, provider: str | None
) -> Iterator[Json]:
    """Of every study, since a provider's bill doesn't tell them apart. The end is left out."""
    for path in ledger.journals():
        for call in calls(path):
            sent = datetime.fromisoformat(call["time"])
            inside = (not start or start <= sent) and (not end or sent < end)
            if inside and provider in (None, call["provider"]):
                yield call


def reconcile(made: Iterable[Json], billed: float | None, tolerance: float, gap: float) -> Json:
    by_model = defaultdict(list)
    for call in made:
        by_model[call["model"]].append(call)
    models = {name: _summary(by_model[name]) for name in sorted(by_model)}
    tracked, unknown = (math.fsum(m[key] for m in models.values()) for key in ("cost", "unknown"))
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
    totals = {"tracked": tracked, "unknown": unknown, "billed": billed, "drift": drift}
    return totals | {"models": models, "alarms": alarms}


def _summary(made: list[Json]) -> Json:
    both = [call for call in made if call.get("billed") and call["estimated"] is not None]
    return {
        "calls": len(made),
        "cost": math.fsum(call["cost"] for call in made if call["basis"] != WORST_CASE),
        "unknown": math.fsum(call["cost"] for call in made if call["basis"] == WORST_CASE),
        "reported": math.fsum(call["billed"] for call in both),
        "estimated": math.fsum(call["estimated"] for call in both),
        "holes": sum(call.get("billed") == 0 and bool(call["estimated"]) for call in made),
    }


def _alarms(name: str, model: Json, gap: float) -> Iterator[str]:
    reported, estimated = model["reported"], model["estimated"]
    if max(reported, estimated) > gap * min(reported, estimated):
        yield f"{name} reported {dollars(reported)} for tokens worth {dollars(estimated)}."
    if model["holes"]:
        yield f"{name} has a price, yet reported $0 for {count(model['holes'], 'call')}."
