"""A study with default settings, around a file or folder that is named on the command line."""

import os
from pathlib import Path
from uuid import uuid4

from pydantic_core import to_json

from routeaudit.config.source import Source
from routeaudit.config.study import folder_name
from routeaudit.files import digest, read_json
from routeaudit.readers.formats import FORMATS, SETTINGS, format_of

FOLDER = Path(".snakemake", "routeaudit")


def study_around(path: Path) -> Path:
    """It is named after the file. Another file of that name gets its folder's name too."""
    name, place = format_of(Source(path=path)), path.resolve()
    setting = SETTINGS[FORMATS[name].gives[0] if name else "outcomes"]
    stem = Path(place.name.removesuffix(".gz")).stem
    names = [stem, f"{place.parent.name}-{stem}", f"{stem[:80]}-{digest(str(place))[:8]}"]
    FOLDER.mkdir(parents=True, exist_ok=True)
    draft = FOLDER / f".{uuid4().hex}"
    draft.write_bytes(to_json({setting: path}))
    try:
        for study_file in (FOLDER / f"{folder_name(name)}.yaml" for name in names):
            try:
                os.link(draft, study_file)  # Of two runs that start together, only one can.
                break
            except FileExistsError:
                [other] = map(Path, read_json(study_file).values())
                if not other.exists() or other.resolve() == place:
                    draft.replace(study_file)
                    break
    finally:
        draft.unlink(missing_ok=True)
    return study_file
