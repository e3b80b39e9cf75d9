"""Repricing: the same ladders, with each attempt's tokens billed at a sheet's prices."""

from difflib import get_close_matches

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.results.estimate import Estimate
from routeaudit.results.repricing import Listing, RepricedModel, RepricedStrategy, Repricing, Sheet
from routeaudit.routing.backtest import Backtest, Backtests
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.matrix_builder import Layout
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.tables.listings import PriceSheet, Quote, model_name
from routeaudit.words import count, listing

_TOKENS = pl.col("input_tokens"), pl.col("output_tokens"), pl.col("cached_tokens").fill_null(0)
# No call takes zero tokens: that is how some tables write that they weren't counted.
_COUNTED = (pl.col("input_tokens") > 0) & pl.col("output_tokens").is_not_null()


def reprice(evidence: Evidence, sheet: PriceSheet, sha256: str, names: dict[str, str]) -> Repricing:
    """`names` gives a model's name in the catalogues, where that differs from the study's."""
    matrix, tasks = evidence.pool.matrix, int(evidence.pool.shared.sum())
    cells, models, quotes = evidence.cells, [], []
    for model in matrix.models:
        own, name = cells.filter(model=model), model_name(names.get(model, model))
        counted = own.filter(_COUNTED)
        quotes.append(quote := _cheapest_for(counted, sheet.models.get(name, [])))
        models.append(
            RepricedModel(
                model=model,
                quote=Listing(quote.listing, quote.catalogue, quote.price) if quote else None,
                nearest=[] if quote else get_close_matches(name, sheet.models),
                cells=len(own),
                cells_without_tokens=len(own) - len(counted),
                cells_without_cached_tokens=counted["cached_tokens"].null_count(),
            )
        )
    today = _repriced(evidence, cells, quotes)
    bootstrap = Bootstrap(tasks, evidence.settings.resamples, evidence.seed)
    return Repricing(
        simulated=evidence.summary.simulated,
        sheet=Sheet(date=str(sheet.date), sha256=sha256, lacks=sheet.failures),
        tasks=tasks,
        cost_basis=matrix.cost_basis,
        models=models,
        strategies=[
            _strategy(row, today, quotes, bootstrap) for row in Backtests.of(evidence).rows
        ],
    )


def _cheapest_for(cells: pl.DataFrame, quotes: list[Quote]) -> Quote | None:
    """One listing for all of a model's work: the cheapest for its mix of tokens."""
    tokens = cells.select(kind.sum() for kind in _TOKENS).row(0)
    return min(quotes, key=lambda quote: float(quote.price.of(*tokens)), default=None)


def _repriced(evidence: Evidence, cells: pl.DataFrame, quotes: list[Quote | None]) -> Floats:
    """In the matrix's shape, with NaN where the tokens or the price are missing."""
    matrix = evidence.pool.matrix
    bills = [
        pl.when(_COUNTED, model=name).then(quote.price.of(*_TOKENS))
        for name, quote in zip(matrix.models, quotes, strict=True)
        if quote
    ]
    arms = [(matrix.models[model], arm) for model, arm in matrix.first_tries.arms]
    layout = Layout(cells, evidence.features.table["task"], arms)
    return layout.grid(pl.coalesce(*bills, pl.lit(None, pl.Float64)))


def _strategy(
    row: Backtest, today: Floats, quotes: list[Quote | None], bootstrap: Bootstrap
) -> RepricedStrategy:
    matrix, shared = row.pool.matrix, row.pool.shared
    # A limit on spend stops each attempt where it did then.
    cost, recorded = (row.play.cost(today) + row.overhead)[shared], row.cost[shared]
    then, now = (bootstrap.mean(per_task).scaled(len(cost)) for per_task in (recorded, cost))
    ratio = bootstrap.mean(cost, recorded)
    if not matrix.in_dollars:
        then = ratio = Estimate.undefined("no cost in dollars was recorded")
    if gaps := int(np.isnan(cost).sum()):
        unpriced = [model for model in row.models if not quotes[matrix.models.index(model)]]
        now = ratio = Estimate.undefined(
            f"the sheet has no price for {listing(unpriced)}"
            if unpriced
            else f"token counts are missing on {count(gaps, 'task')}"
        )
    return RepricedStrategy(strategy=row.name, then=then, today=now, ratio=ratio)
