"""What cells are likely to cost, before they are bought."""

from collections.abc import Iterable, Mapping
from statistics import fmean

from routeaudit.config.registry import Offer
from routeaudit.ledger.journal import Forecast

# A guess at a run on a real repository: some 30 steps, with most of each prompt cached.
GUESS = {"input_tokens": 500_000, "cached": 400_000, "output_tokens": 15_000}
LABEL = {"input_tokens": 2000, "output_tokens": 500}
History = Mapping[tuple[str, str | None], list[float]]


def cell_cost(offer: Offer, history: History) -> Forecast:
    """The mean cost of the arm's finished cells, else of the model's, else a guess."""
    costs = history.get((offer.name, offer.arm)) or [
        cost for (model, _), seen in history.items() if model == offer.name for cost in seen
    ]
    if costs and offer.price.list_price:
        return Forecast(fmean(costs), measured=True)
    return Forecast(offer.price.of(**GUESS), measured=not offer.price.list_price)


def challenge_cost(cells: Iterable[Offer], judge: Offer | None, history: History) -> Forecast:
    """Room for all of these, and for the last call to reserve a reply of full length."""
    offers = [*cells]
    likely = [cell_cost(offer, history) for offer in offers]
    longest = max((o.price.of(0, o.request["max_tokens"]) for o in offers), default=0)
    label = judge.price.of(**LABEL) if judge else 0
    total = sum(forecast.cost for forecast in likely) + longest + label
    return Forecast(total, all(forecast.measured for forecast in likely))
