"""The lines that close a run: the kill gate, the rank of the models, and what was spent."""

from itertools import groupby

from routeaudit.results.routing import FRONTIER, ModelRow, StrategyGate
from routeaudit.words import count, listing

MODELS_PER_BAND = 8


def closing_summary(
    strategy: str | None, gates: list[StrategyGate], models: list[ModelRow], spend: str | None
) -> list[str]:
    lines = [
        _gate(gate) for gate in gates if (gate.strategy, gate.baseline) == (strategy, FRONTIER)
    ]
    ranked = sorted(models, key=lambda model: model.rank)
    bands = [
        listing((model.model for model in band), MODELS_PER_BAND)
        for _, band in groupby((model for model in ranked if model.band), lambda model: model.band)
    ]
    if bands and len(models) > 1:
        unranked = listing(model.model for model in ranked if not model.band)
        lines.append(
            f"Rank, strongest first, in {count(len(bands), 'band')}: {' | '.join(bands)}."
            + f" Too thinly measured to rank: {unranked}." * bool(unranked)
        )
    return lines + ([spend] if spend else [])


def _gate(gate: StrategyGate) -> str:
    worse = [name for name, criterion in gate.criteria.items() if criterion.result == "worse"]
    why = f", as it is worse on {listing(worse).replace('_', ' ')}" if worse else ""
    return f"The verdict is PASS. Kill gate, which doesn't change that: {gate.status}{why}."
