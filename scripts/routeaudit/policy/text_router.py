"""A router that buys one attempt: the best of predicted quality, less a price on predicted cost."""

from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from routeaudit.arrays import Ints
from routeaudit.config.base import Settings, Share
from routeaudit.policy.predictors import Nearest, Regression, TextSpace
from routeaudit.policy.rules import MISMATCHED, LadderRule
from routeaudit.policy.step import Step
from routeaudit.policy.tasks import Tasks
from routeaudit.words import listing

Predictor = Annotated[Nearest | Regression, Field(discriminator="by")]
# A regression can predict a cost under zero. No attempt costs less than this share of the usual.
LEAST_COST = 0.1


class TextRouter(Settings, LadderRule):
    kind: Literal["text"] = "text"
    models: list[Step]
    usual_costs: list[NonNegativeFloat]
    """Of each model, as a share of the frontier's."""
    mix: list[Share]
    """The share of the tasks that draws each branch."""
    cost_weights: list[NonNegativeFloat]
    """For each branch: the quality that one attempt's cost on the frontier is worth."""
    space: TextSpace
    predictors: list[Predictor] = Field(min_length=1)
    """Averaged. Each gives every model's quality, then its cost as a share of its usual."""

    @model_validator(mode="after")
    def _predicts_for_each_model(self) -> Self:
        tables = [p.outcomes if isinstance(p, Nearest) else p.coefficients for p in self.predictors]
        widths = {table.values.shape[-1] / 2 for table in tables}
        widths |= {len(self.usual_costs)}
        if widths != {len(self.models)} or len(self.mix) != len(self.cost_weights):
            raise ValueError(MISMATCHED)
        return self

    @property
    def steps(self) -> list[Step]:
        return self.models

    @property
    def shares(self) -> list[float]:
        return self.mix

    @property
    def needs(self) -> list[str]:
        return ["text"]

    def rungs(self, tasks: Tasks) -> Ints:
        each = [tasks.once(p, partial(p.predict, self.space, tasks)) for p in self.predictors]
        quality, cost = np.split(np.mean(each, axis=0), 2, axis=1)
        prices = np.multiply.outer(self.cost_weights, cost.clip(LEAST_COST) * self.usual_costs)
        return np.asarray((quality - prices).round(9).argmax(axis=-1))[..., None]

    def in_words(self) -> str:
        return (
            f"Predict each model's quality and cost from the text, by "
            f"{listing(predictor.by for predictor in self.predictors)}, and use the best value."
        )
