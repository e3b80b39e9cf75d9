"""The report: one page, with its pictures inside."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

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
    return template(__file__).render(
        study=study,
        skipped=skipped,
        parts=parts,
        figures=figures,
        pictures={name: b64encode(png).decode() for name, png in pictures.items()},
    )


def template(module_file: str) -> Template:
    """The one that shares the module's name."""
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    source = read_text(Path(module_file).with_suffix(".html.jinja"))
    return jinja.from_string(source, {"simulated_notice": SIMULATED})
