"""Reading, writing and fingerprinting files, with the same bytes for the same content."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from routeaudit.errors import InputError

Json = dict[str, Any]

PACKAGE = Path(__file__).parent
# An installed wheel carries the workflow inside the package; a checkout has it around it.
HOME = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parents[1]

# Enough for any result, and too few for the last bits that differ between processors.
SIGNIFICANT_DIGITS = 10


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(path, "this is not UTF-8 text", "Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(path, f"can't be read ({error.strerror})", "Check the path.") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        where = f"{path}, line {error.lineno}"
        raise InputError(where, f"broken JSON ({error.msg})", "Mend or remove the file.") from None


def write_json(path: Path, document: object) -> None:
    """Write a result. A NaN raises: an undefined value is null, with a reason."""
    text = json.dumps(plain(document), indent=1, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def plain(value: Any) -> Any:
    """The value in JSON's types, with floats rounded. A field left at a default of None goes."""
    if is_dataclass(value):
        given = ((field, getattr(value, field.name)) for field in fields(value))
        return {f.name: plain(item) for f, item in given if not (item is None is f.default)}
    if isinstance(value, BaseModel):
        return plain(value.model_dump(mode="json"))
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if abs(value) >= 1e-13 else value - value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def files_under(path: Path) -> list[Path]:
    """A user's own folder may be named `results`, and then a study's results in it are left out."""
    if not path.is_dir():
        return [path]
    logs = path.glob("*/logs/import_*.log") if path.name == "results" else []
    ours = {log.parents[1] for log in logs}
    files = (file for file in path.rglob("*") if file.is_file())
    return sorted(file for file in files if not ours or ours.isdisjoint(file.parents))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(value: object) -> str:
    """A fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def content_digest(path: Path) -> str:
    """A fingerprint of a file, or of a folder's names and contents."""
    return digest({p.relative_to(path).as_posix(): file_digest(p) for p in files_under(path)})
