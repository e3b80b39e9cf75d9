"""The report: one page, with its pictures, its style and its script inside."""

import re
from base64 import b64encode
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup, escape

from routeaudit.files import read_text
from routeaudit.report.section import Answer, Lead, Section, Topic
from routeaudit.results.figures import FigureRecord
from routeaudit.results.labels import status_label
from routeaudit.words import SIMULATED

# Settings and files, which a reader would type.
_TYPED = re.compile(
    r"(`[^`]+`|\b(?:routing|escalation|deliberation|deployment_audit|collect|repricing)\.[a-z_]+"
    r"|(?<![\w/])[\w/:-]{1,200}\.(?:yaml|jsonl?|csv)\b)"
)


@dataclass(frozen=True)
class Part:
    section: Section
    simulated: bool
    data: str = ""
    """What its evidence is, such as a file's name."""

    @property
    def lead(self) -> Lead:
        first = self.section.answers[0]
        return self.section.lead or Lead(first, first.question)

    def evidence_for(self, answer: Answer) -> int:
        """The number of the topic, counted from 1."""
        titles = [topic.title for topic in self.section.topics]
        return titles.index(answer.evidence) + 1 if answer.evidence in titles else 1


def render(
    study: str,
    skipped: list[str],
    parts: dict[str, Part],
    figures: dict[str, FigureRecord],
    pictures: dict[str, bytes],
    credit: str = "",
) -> str:
    script, style = (read_text(Path(__file__).with_suffix(kind)) for kind in (".js", ".css"))
    drawn = {name: figure for name, figure in figures.items() if figure.drawn}
    return template(__file__).render(
        study=study,
        first_name=min(parts, key=lambda name: parts[name].section.has_nothing_to_decide),
        credit=credit,
        skipped=skipped,
        parts={name: _without_gaps(name, part, drawn) for name, part in parts.items()},
        figures=drawn,
        pictures={name: b64encode(png).decode() for name, png in pictures.items()},
        style=Markup(style),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _without_gaps(name: str, part: Part, drawn: dict[str, FigureRecord]) -> Part:
    """Only the figures that were drawn, the tables with rows, and the topics that have any."""

    def filled(topic: Topic) -> Topic:
        figures = [f"{name}_{key}" for key in topic.figures if f"{name}_{key}" in drawn]
        return replace(topic, figures=figures, tables=[one for one in topic.tables if one.rows])

    topics = [t for t in map(filled, part.section.topics) if t.text or t.figures or t.tables]
    return replace(part, section=replace(part.section, topics=topics))


@cache
def template(module_file: str) -> Template:
    """The one that shares the module's name."""
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.filters |= {"status": status_label, "prose": _prose}
    source = read_text(Path(module_file).with_suffix(".html.jinja"))
    return jinja.from_string(source, {"simulated_notice": SIMULATED})


def _prose(text: str) -> Markup:
    return Markup().join(
        Markup("<code>{}</code>").format(piece.strip("`")) if place % 2 else escape(piece)
        for place, piece in enumerate(_TYPED.split(text))
    )
