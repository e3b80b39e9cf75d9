"""Today's prices, as a topic of the routing section."""

from math import inf

from routeaudit.report.section import Table, Topic
from routeaudit.results.labels import strategy_label
from routeaudit.results.repricing import RepricedStrategy, Repricing
from routeaudit.words import dollars, listing, percent

TITLE = "What it would cost today"


def topic(repricing: Repricing) -> Topic:
    sheet = repricing.sheet
    text = [
        f"Prices are the cheapest paid listings of {sheet.date}, from the sheet whose SHA-256 "
        f"starts with `{sheet.sha256[:12]}`. Recorded costs and verdicts don't change."
    ]
    if sheet.lacks:
        text.append(f"The sheet lacks {listing(sheet.lacks)}, which couldn't be read that day.")
    return Topic(TITLE, text, ["repricing"], [_strategies(repricing), _models(repricing)])


def _cost_today(row: RepricedStrategy) -> float:
    return inf if row.today.value is None else row.today.value


def _strategies(repricing: Repricing) -> Table:
    rows = [
        [
            strategy_label(row.strategy),
            row.then.show(dollars),
            f"missing: {row.today.reason}" if row.today.value is None else row.today.show(dollars),
            row.ratio.show(lambda share: percent(share, 0)),
        ]
        for row in sorted(repricing.strategies, key=_cost_today)
    ]
    header = ["Strategy", "As recorded", "Today", "Today, as a share"]
    return Table(header, rows, "A judge's bill has no token counts, and stays as recorded.")


def _models(repricing: Repricing) -> Table:
    rows = []
    for model in sorted(repricing.models, key=lambda m: m.quote.price.output if m.quote else inf):
        if quote := model.quote:
            rates = [quote.price.input, quote.price.cache_read, quote.price.output]
            priced = [quote.listing, *("n/a" if r is None else f"${r:g}" for r in rates)]
        else:
            hint = f"; the nearest: {listing(model.nearest)}" if model.nearest else ""
            priced = [f"missing{hint}", "", "", ""]
        gaps = f"{model.cells_without_tokens:,} of {model.cells:,}"
        rows.append([model.model, *priced, gaps])
    header = ["Model", "Listing", "Input", "Cached input", "Output", "Results without tokens"]
    note = "USD per million tokens. To match a model with a listing, set repricing.names."
    return Table(header, rows, note)
