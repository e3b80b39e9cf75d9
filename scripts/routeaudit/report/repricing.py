"""Today's prices, as a topic of the routing section."""

from routeaudit.report.section import Table, Topic
from routeaudit.results.repricing import Repricing
from routeaudit.words import dollars, listing, percent

TITLE = "What it would cost today"


def topic(repricing: Repricing) -> Topic:
    sheet = repricing.sheet
    text = [
        f"Prices are the cheapest paid listings of {sheet.date}, from the sheet with SHA-256 "
        f"{sheet.sha256}. Recorded costs and verdicts don't change."
    ]
    if sheet.lacks:
        text.append(f"The sheet lacks {listing(sheet.lacks)}, which couldn't be read that day.")
    return Topic(TITLE, text, ["repricing"], [_strategies(repricing), _models(repricing)])


def _strategies(repricing: Repricing) -> Table:
    rows = [
        [
            row.strategy,
            row.then.show(dollars),
            f"missing: {row.today.reason}" if row.today.value is None else row.today.show(dollars),
            row.ratio.show(lambda share: percent(share, 0)),
        ]
        for row in repricing.strategies
    ]
    header = ["strategy", "as recorded", "today", "today, as a share"]
    return Table(header, rows, "A judge's bill has no token counts, and stays as recorded.")


def _models(repricing: Repricing) -> Table:
    rows = []
    for model in repricing.models:
        if quote := model.quote:
            rates = [quote.price.input, quote.price.cache_read, quote.price.output]
            priced = [quote.listing, *("n/a" if r is None else f"${r:g}" for r in rates)]
        else:
            hint = f"; the nearest: {listing(model.nearest)}" if model.nearest else ""
            priced = [f"missing{hint}", "", "", ""]
        gaps = f"{model.cells_without_tokens:,} of {model.cells:,}"
        rows.append([model.model, *priced, gaps])
    header = ["model", "listing", "input", "cached input", "output", "cells without tokens"]
    note = "USD per million tokens. To match a model with a listing, set repricing.names."
    return Table(header, rows, note)
