"""The report: one page, with its pictures inside."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from routeaudit.files import read_text
from routeaudit.report.section import Section
from routeaudit.results.figures import FigureRecord
from routeaudit.words import SIMULATED


@dataclass(frozen=True)
class Part:
    section: Section
    simulated: bool


def render(
    study: str,
    skipped: list[str],
    parts: dict[str, Part],
    figures: dict[str, FigureRecord],
    pictures: dict[str, bytes],
) -> str:
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return jinja.from_string(read_text(Path(__file__).with_suffix(".html.jinja"))).render(
        study=study,
        skipped=skipped,
        parts=parts,
        figures=figures,
        pictures={name: b64encode(png).decode() for name, png in pictures.items()},
        simulated_notice=SIMULATED,
    )
