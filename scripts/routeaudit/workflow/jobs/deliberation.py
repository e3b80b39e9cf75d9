"""The job that audits compared answers, and writes `metrics.json`, the cards and the tables."""

from pathlib import Path

import polars as pl

from routeaudit.config.deliberation import Deliberation
from routeaudit.deliberation import spreadsheets
from routeaudit.deliberation.compared import ComparedAnswers
from routeaudit.deliberation.metrics import audit
from routeaudit.files import write_json
from routeaudit.readers.verdicts import read_verdicts
from routeaudit.results.deliberation import Cards
from routeaudit.results.storage import Pending, read_as
from routeaudit.tables.export import write_csv


def audit_traces(
    polls: Path,
    traces: Path,
    links: Path,
    pairs: Path,
    judged: list[Path],
    remarks: list[Path],
    settings: Deliberation,
    seed: int,
    metrics: Path,
    card: Path,
    table: Path,
    tiers: Path,
    maps: Path,
    arms: Path,
) -> None:
    """`judged` holds the judges' verdicts, and `remarks` the runner's lists of warnings."""
    compared = ComparedAnswers(*map(pl.read_parquet, (polls, traces, links, pairs)))
    verdicts = read_verdicts(settings.verdicts, [*map(pl.read_parquet, judged)])
    warnings = [remark for path in remarks for remark in read_as(path, list[str])]
    result = audit(compared, verdicts, warnings, settings, seed)

    write_json(metrics, result)
    audited, cards, experiments = [], [], []
    if not isinstance(result, Pending):
        audited, cards, experiments = result.settings, result.cards, result.experiments
    write_json(card, Cards(simulated=result.simulated, cards=cards))
    write_csv(table, spreadsheets.audit_table(audited), result.simulated)
    write_csv(tiers, spreadsheets.tier_table(audited), result.simulated)
    write_csv(maps, spreadsheets.map_table(audited), result.simulated)
    write_csv(arms, spreadsheets.arm_table(experiments), result.simulated)
