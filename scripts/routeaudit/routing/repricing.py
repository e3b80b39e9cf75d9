"""The repricing job: the same ladders, with each attempt's tokens billed at a sheet's prices."""

from difflib import get_close_matches
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import ValidationError

from routeaudit.arrays import Floats
from routeaudit.config.base import explain
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.errors import InputError
from routeaudit.files import Json, file_digest, read_json, write_json
from routeaudit.results.estimate import Estimate
from routeaudit.routing.evidence import load_vectors, prepare, still_to_come
from routeaudit.routing.scored import Field, Scored
from routeaudit.routing.strategies import Planner
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.tables.listings import PriceSheet, Quote, model_name
from routeaudit.words import count, listing

_TOKENS = pl.col("input_tokens"), pl.col("output_tokens"), pl.col("cached_tokens").fill_null(0)
# No call takes zero tokens: that is how some tables write that they weren't counted.
_COUNTED = (pl.col("input_tokens") > 0) & pl.col("output_tokens").is_not_null()


def reprice(
    outcomes: Path,
    summary: Path,
    tasks: Path,
    registry: Registry,
    settings: Routing,
    seed: int,
    sheet: Path,
    names: dict[str, str],
    repricing: Path,
    vectors: Path | None = None,
) -> None:
    """`names` gives a model's name in the catalogues, where that differs from the study's."""
    about, cells, prices = read_json(summary), pl.read_parquet(outcomes), _load(sheet)
    results: Json = {
        "simulated": about["simulated"],
        "sheet": {"date": str(prices.date), "sha256": file_digest(sheet), "lacks": prices.failures},
    }
    if awaited := still_to_come(cells, registry, settings):
        results |= {"empty": True, "headline": f"Nothing to reprice: {awaited}."}
    else:
        described, embedded = pl.read_parquet(tasks), load_vectors(vectors)
        planner, cells = prepare(
            cells, about["default_arms"], described, embedded, registry, settings, seed
        )
        results |= _compare(planner, cells.filter(replicate=0), prices, names, seed)
    write_json(repricing, results)


def _load(path: Path) -> PriceSheet:
    try:
        return PriceSheet.model_validate(read_json(path))
    except ValidationError as error:
        problem = f"this is not a price sheet ({explain(error)[0]})"
        raise InputError(path, problem, "Write one with `routeaudit lanes prices`.") from None


def _compare(
    planner: Planner, cells: pl.DataFrame, sheet: PriceSheet, names: dict[str, str], seed: int
) -> Json:
    matrix, shared = planner.pool.matrix, planner.pool.shared
    models, quotes = [], []
    for model in matrix.models:
        own, name = cells.filter(model=model), model_name(names.get(model, model))
        counted = own.filter(_COUNTED)
        quotes.append(quote := _cheapest_for(counted, sheet.models.get(name, [])))
        models.append(
            {
                "model": model,
                "quote": quote and quote.model_dump(mode="json"),
                "nearest": [] if quote else get_close_matches(name, sheet.models),
                "cells": len(own),
                "cells_without_tokens": len(own) - len(counted),
                "cells_without_cached_tokens": counted["cached_tokens"].null_count(),
            }
        )
    today = _repriced(planner, cells, quotes)
    bootstrap = Bootstrap(int(shared.sum()), planner.settings.resamples, seed)
    rows = [_strategy(row, planner, today, quotes, bootstrap) for row in Field.of(planner).rows]
    about = {"tasks": shared.sum(), "cost_basis": matrix.cost_basis}
    return about | {"models": models, "strategies": rows}


def _cheapest_for(cells: pl.DataFrame, quotes: list[Quote]) -> Quote | None:
    """One listing for all of a model's work: the cheapest for its mix of tokens."""
    tokens = cells.select(kind.sum() for kind in _TOKENS).row(0)
    return min(quotes, key=lambda quote: float(quote.price.of(*tokens)), default=None)


def _repriced(planner: Planner, cells: pl.DataFrame, quotes: list[Quote | None]) -> Floats:
    """In the matrix's shape, with NaN where the tokens or the price are missing."""
    matrix, tasks = planner.pool.matrix, planner.features.table.select("task")
    cost = np.full(matrix.cost.shape, np.nan)
    for column, (model, arm) in enumerate(matrix.arms):
        if quote := quotes[model]:
            own = cells.filter(_COUNTED, model=matrix.models[model], arm=arm)
            aligned = tasks.join(own, on="task", how="left", maintain_order="left")
            cost[:, column] = aligned.select(quote.price.of(*_TOKENS)).to_series().to_numpy()
    return cost


def _strategy(
    row: Scored, planner: Planner, today: Floats, quotes: list[Quote | None], bootstrap: Bootstrap
) -> Json:
    matrix, shared, ladders = planner.pool.matrix, planner.pool.shared, row.plan.ladders

    def total(per_task: Floats) -> Estimate:
        return Estimate.scaled(bootstrap.mean(per_task[shared]), shared.sum())

    # A limit on spend stops each attempt where it did then.
    cost = row.play.billed(ladders.at_rungs(today) * row.play.ran) + row.plan.overhead
    then = (
        total(row.cost)
        if matrix.in_dollars
        else Estimate.undefined("no cost in dollars was recorded")
    )
    if gaps := int(np.isnan(cost[shared]).sum()):
        tried = ladders.rungs[:, shared][row.play.tried[:, shared] > 0]
        unpriced = [matrix.models[m] for m in np.unique(matrix.model_of[tried]) if not quotes[m]]
        now = Estimate.undefined(
            f"the sheet has no price for {listing(unpriced)}"
            if unpriced
            else f"token counts are missing on {count(gaps, 'task')}"
        )
    else:
        now = total(cost)
    comparable = matrix.in_dollars and not gaps
    ratio = (
        bootstrap.mean(cost[shared], row.cost[shared])
        if comparable
        else Estimate.undefined("unpriced")
    )
    return {"strategy": row.name, "then": then, "today": now, "ratio": ratio}
