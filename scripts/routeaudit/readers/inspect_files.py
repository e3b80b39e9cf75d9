"""The header and the samples of an Inspect log, as JSON, from either of its formats.

Inspect's own library holds a whole log in memory, or else rereads the archive's index for each
sample, so it can't read a large log.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from routeaudit.errors import InputError
from routeaudit.readers.formats import COPY_AGAIN
from routeaudit.readers.json_stream import members

# Inspect compresses with Zstandard, which Python has from 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# A run that was killed has only the second.
_HEADERS = ("header.json", "_journal/start.json")


def header_in(path: Path) -> Any:
    if not _is_archive(path):
        return dict(takewhile(lambda member: member[0] != "samples", members(path, "samples")))
    with _archive(path) as archive:
        name = next((name for name in _HEADERS if name in archive.namelist()), None)
        return name and json.loads(archive.read(name))


def samples_in(path: Path) -> Iterator[Any]:
    if not _is_archive(path):
        yield from (item for key, item in members(path, "samples") if key == "samples" and item)
        return
    with _archive(path) as archive:
        # A sample that was run again is in the archive twice, and its name gives the last.
        for name in dict.fromkeys(archive.namelist()):
            if name.startswith("samples/") and name.endswith(".json"):
                yield json.loads(archive.read(name))


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".eval"


@contextmanager
def _archive(path: Path) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, ZstdError, zlib.error, OSError, EOFError, ValueError) as error:
        raise InputError(path, f"this is not a whole Inspect log ({error})", COPY_AGAIN) from None
