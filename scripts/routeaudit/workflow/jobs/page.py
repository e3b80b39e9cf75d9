"""The job that writes `report.html`."""

from importlib import import_module
from pathlib import Path
from typing import get_type_hints

from routeaudit.files import read_json
from routeaudit.report.page import Part, render
from routeaudit.report.section import Answer, Section
from routeaudit.results.figures import Manifest
from routeaudit.results.storage import Pending, read_as, read_result


def write_page(
    study: str,
    skipped: list[str],
    documents: dict[str, list[Path]],
    data: dict[str, str],
    credit: str,
    manifest: Path,
    page: Path,
) -> None:
    parts = {name: _part(name, paths, data[name]) for name, paths in documents.items()}
    figures = read_as(manifest, Manifest).figures
    pictures = {name: (manifest.parent / f.file).read_bytes() for name, f in figures.items()}
    page.write_text(render(study, skipped, parts, figures, pictures, credit), encoding="utf-8")


def _part(name: str, paths: list[Path], data: str) -> Part:
    """A part's `section` takes each file under the file's name, as the type that it annotates."""
    section = import_module(f"routeaudit.report.{name}").section
    kinds = get_type_hints(section)
    results = {path.stem: read_result(path, kinds[path.stem]) for path in paths}
    metrics, simulated = results["metrics"], read_json(paths[0])["simulated"]
    if isinstance(metrics, Pending):
        answer = Answer(name.title(), "UNTESTED", metrics.headline)
        return Part(Section(name.title(), [answer], []), simulated, data)
    return Part(section(**results), simulated, data)
