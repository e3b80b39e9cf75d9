"""`figures.json`: every figure's record, and the digests that show whether it is still current."""

from pathlib import Path

from routeaudit.errors import InputError
from routeaudit.files import file_digest, write_json
from routeaudit.results.figures import FigureRecord, Manifest
from routeaudit.results.storage import read_as


def write_manifest(records: list[Path], tables: list[Path], recipe: str, manifest: Path) -> None:
    figures = {record.stem: read_as(record, FigureRecord) for record in records}
    digests = {table.as_posix(): file_digest(table) for table in tables}
    write_json(manifest, Manifest(recipe=recipe, results=digests, figures=figures))


def verify_manifest(recipe: str, manifest: Path) -> None:
    """Check published results without their sources, and without Snakemake's records."""
    published, remedy = read_as(manifest, Manifest), "Rebuild the study with `routeaudit run`."
    if published.recipe != recipe:
        raise InputError(manifest, "stale, since the code, a setting or a source changed", remedy)
    expected = {Path(name): sha256 for name, sha256 in published.results.items()}
    expected |= {manifest.parent / f.file: f.sha256 for f in published.figures.values()}
    for path, sha256 in expected.items():
        if not path.exists() or file_digest(path) != sha256:
            raise InputError(path, "stale, since it is missing or was edited", remedy)
