"""What attempts would cost with a provider's cache, and with context handed on. NaN is unknown."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.player import Ladders


def _price(matrix: Matrix, kind: str) -> Floats:
    """USD per token, for each column."""
    prices = [price and getattr(price, kind) for price in matrix.prices]
    return np.asarray(np.array(prices, float)[matrix.model_of] / 1e6)


def cache_saving(ladders: Ladders, matrix: Matrix, hit_rate: float) -> Floats:
    """Per rung: what a repeat of the same model, straight after itself, gets back."""
    model = matrix.model_of[ladders.rungs]
    again = np.diff(model, prepend=-1) == 0
    if not again.any():
        return np.zeros(model.shape)
    input_bill = matrix.input_tokens * _price(matrix, "input")
    with np.errstate(invalid="ignore", divide="ignore"):
        input_share = input_bill / (input_bill + matrix.output_tokens * _price(matrix, "output"))
        discount = 1 - _price(matrix, "cache_read") / _price(matrix, "input")
    saving = np.where(matrix.cost == 0, 0, matrix.cost * input_share * hit_rate * discount)
    return np.where(again, ladders.at_rungs(saving), 0)


def context_transfer(ladders: Ladders, matrix: Matrix) -> Floats:
    """Per rung: the price of sending a new model all the context that the last one ended with."""
    model = matrix.model_of[ladders.rungs]
    changed = np.diff(model, prepend=model[..., :1]) != 0
    if not changed.any():
        return np.zeros(model.shape)
    # Context grows evenly over a run's calls, so it ends at twice its mean.
    tokens = np.where(matrix.input_tokens > 0, matrix.input_tokens, np.nan)
    context = 2 * ladders.at_rungs(tokens) / ladders.at_rungs(matrix.calls).clip(1)
    price = _price(matrix, "input")[ladders.rungs]
    return np.where(changed, np.roll(context, 1, axis=-1) * price, 0)
