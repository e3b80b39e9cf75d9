"""What is on record of each figure. It feeds `figures.json`, the page and Snakemake's report."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FigureRecord:
    title: str
    subtitle: str
    caveat: str | None
    reading: list[str]
    limits: list[str]
    counts: dict[str, int]
    drawn: bool
    size: tuple[int, int]
    """Width and height, in pixels."""
    heading: int
    """The pixels at the top that hold the claim, which the page gives as text instead."""
    simulated: bool
    file: str
    sha256: str
    inputs: dict[str, str]
    """The digest of the result that it was drawn from, by path."""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    recipe: str
    """A fingerprint of the code, settings and sources behind the study."""
    results: dict[str, str]
    """Each published file's digest, by path."""
    figures: dict[str, FigureRecord]
