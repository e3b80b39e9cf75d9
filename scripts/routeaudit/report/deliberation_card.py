"""The tables of the Trace-Audit Card, and of the worked trace beside it."""

from routeaudit.report.deliberation_tables import MODEL_HEADER, agreement, cell, model_cells
from routeaudit.report.section import Table
from routeaudit.results.deliberation import Card, WorkedPoll, WorkedTrace
from routeaudit.results.deliberation_labels import METRICS, ORIGINS

_MOST_SOURCES = 20


def worked_table(trace: WorkedTrace) -> Table:
    def said(answer: str | None, grade: float | None) -> str:
        verdict = {1.0: "right", 0.0: "wrong", None: "ungraded"}[grade]
        return f"{answer} ({verdict})" if answer else verdict

    def cells(row: WorkedPoll) -> list[str]:
        speaks = row.speaks and (row.spoken or row.spoken_correct is not None)
        kept = {1.0: "kept", 0.0: "changed", None: ""}[row.spoken_equivalent]
        return [
            f"{row.round}.{row.turn}",
            row.agent,
            "none" if row.confidence is None else f"{row.confidence:.2f}",
            said(row.answer, row.correct) if row.extracted else "invalid",
            {0.0: "", 1.0: "yes"}.get(row.chosen, "tied"),
            said(row.spoken, row.spoken_correct) if speaks else "",
            (ORIGINS[row.origin].lower() if row.origin else kept) if row.speaks else "",
        ]

    header = ["Round and turn", "Agent", "Confidence", "Polled", "Selected", "Said", "Commitment"]
    return Table(header, [cells(row) for row in trace.rows])


def _sources(problems: dict[str, int]) -> Table:
    rows = [[source, f"{number:,}"] for source, number in problems.items()]
    note = f"The largest of {len(rows):,}: card.json has all." * (len(rows) > _MOST_SOURCES)
    return Table(["Source", "Problems"], rows[:_MOST_SOURCES], note)


def _in_words(key: str) -> str:
    return key.replace("_", " ")


def card_tables(card: Card) -> list[Table]:
    def text(value: object) -> str:
        if isinstance(value, dict):
            value = [f"{_in_words(key)}: {item}" for key, item in value.items()]
        return ", ".join(map(str, value)) or "none" if isinstance(value, list) else str(value)

    groups = {
        "protocol": card.protocol,
        "corpus": vars(card.corpus),
        "answers": {key: said for key, said in vars(card.answers).items() if key != "agreement"},
        "uncertainty": vars(card.uncertainty),
    }
    fields = [
        [f"{group.title()}: {_in_words(key)}", text(value)]
        for group, items in groups.items()
        for key, value in items.items()
    ]
    measured = [
        [
            METRICS[name],
            f"`{name}`",
            cell(name, found),
            f"{found.n:,} {found.over}",
            found.caution or "",
        ]
        for name, found in card.metrics.items()
    ]
    lacking: dict[str, list[str]] = {}
    for name, reason in card.unavailable.items():
        lacking.setdefault(reason, []).append(f"`{name}`")
    return [
        Table(["Field", "Value"], fields),
        _sources(card.sources),
        Table(MODEL_HEADER, [*map(model_cells, card.calibration)], card.recalibration or ""),
        agreement(card.answers.agreement),
        Table(["Metric", "In the files", "Value", "Denominator", "Caution"], measured),
        Table(["Unavailable", "Why"], [[", ".join(names), why] for why, names in lacking.items()]),
    ]
