"""A figure's record as a caption for `snakemake --report`, which reads reStructuredText."""

import re
from pathlib import Path

from routeaudit.results.figures import FigureRecord
from routeaudit.results.storage import read_as
from routeaudit.words import SIMULATED


def caption(record_file: str) -> str:
    if not Path(record_file).exists():
        return ""
    record = read_as(Path(record_file), FigureRecord)
    notes = " ".join([*record.reading, *record.limits])
    simulated = SIMULATED if record.simulated else None
    paragraphs = filter(None, [record.title, record.subtitle, simulated, record.caveat, notes])
    return "\n\n".join(
        re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split())) for text in paragraphs
    )
