"""A study with default settings, around a file or folder that is named on the command line."""

from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from pydantic_core import to_json

from routeaudit.config.source import Source
from routeaudit.config.study import folder_name
from routeaudit.files import digest, read_json
from routeaudit.readers.formats import SETTINGS, kinds_to_study, stem_of

BARE_STUDIES = Path(".snakemake", "routeaudit")


def study_around(path: Path) -> Path:
    """It is named after the file. Another file of that name gets its folder's name too."""
    settings = {SETTINGS[kind]: path for kind in kinds_to_study(Source(path=path))}
    place = path.resolve()
    stem = stem_of(place)
    names = [stem, f"{place.parent.name}-{stem}", f"{stem[:80]}-{digest(str(place))[:8]}"]
    files = [BARE_STUDIES / f"{folder_name(name)}.yaml" for name in names]
    BARE_STUDIES.mkdir(parents=True, exist_ok=True)
    with FileLock(BARE_STUDIES / ".names.lock"):  # Two runs may start together.
        study_file = next((file for file in files if _is_free(file, place)), files[-1])
        draft = BARE_STUDIES / f".{uuid4().hex}"
        try:
            draft.write_bytes(to_json(settings))
            return draft.replace(study_file)
        finally:
            draft.unlink(missing_ok=True)


def _is_free(study_file: Path, place: Path) -> bool:
    """The user's own files may be under `results/` too, and mustn't be written over."""
    if place.is_relative_to(Path("results", study_file.stem).resolve()):
        return False
    others = map(Path, read_json(study_file).values()) if study_file.exists() else []
    return all(not other.exists() or other.resolve() == place for other in others)
