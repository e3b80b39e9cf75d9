"""The files that a project's build writes and git ignores, without which its tests can't run.

Ignored files also hold keys, environments and copies of later source, so only version files are
taken unasked.
"""

import os
import re
import tomllib
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from routeaudit.errors import InputError
from routeaudit.sandbox.testbed import host_git

MAX_BYTES = 16 * 2**20
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
_VERSION_FILE = re.compile(r"(^|/)_*(scm_)?version_*\.py$")
_PRIVATE = re.compile(r"(^|/)(\.|(__pycache__|site-packages|node_modules)/)|\.(env|pem|key|pyc)$")
_VERSION_SETTINGS = [
    "tool.hatch.build.hooks.vcs.version-file",
    "tool.setuptools_scm.version_file",
    "tool.setuptools_scm.write_to",
]
_STAND_IN = b"""__version__ = version = "0.0.0"
__version_tuple__ = version_tuple = (0, 0, 0)
__commit_id__ = commit_id = None
"""


def version_files(repository: Path, commit: str, tracked: Collection[str]) -> dict[str, bytes]:
    """The checkout's own or, where it was never built, a stand-in for the one that is declared."""
    found = {}
    if "pyproject.toml" in tracked:
        settings = host_git(repository, "cat-file", "blob", f"{commit}:pyproject.toml")
        found = dict.fromkeys(_declared(settings), _STAND_IN)
    # --directory doesn't go into a folder that is ignored whole, such as a venv or a build.
    for name in _shareable(repository, "--directory"):
        if name in found or _VERSION_FILE.search(name):
            found[name] = _read(repository / name)
    folders = {PurePosixPath(name).parent for name in tracked}
    return {name: data for name, data in found.items() if PurePosixPath(name).parent in folders}


def files_matching(repository: Path, patterns: Collection[str]) -> dict[str, bytes]:
    names = _shareable(repository) if patterns else []
    chosen: set[str] = set()
    for pattern in patterns:
        if not (matches := [name for name in names if _is_named(name, pattern)]):
            remedy = "Build the project first. Hidden files, keys and venvs are never taken."
            raise InputError(f"--generated {pattern}", "no ignored file matches this", remedy)
        chosen.update(matches)
    if sum((repository / name).stat().st_size for name in chosen) > MAX_BYTES:
        raise InputError("--generated", "these files have over 16 MiB", "Name fewer.")
    return {name: _read(repository / name) for name in sorted(chosen)}


def _is_named(name: str, pattern: str) -> bool:
    """By its own name, by a folder's, or by a path with `**`."""
    wide = pattern.replace("**/", "*").rstrip("/")
    return bool(pattern) and (
        Path(name).match(pattern) or fnmatch(name, wide) or name.startswith(f"{wide}/")
    )


def giving_away(files: dict[str, bytes], changed: Iterable[str], patch: str) -> str | None:
    """A file that is named after one that the fix changes, or that has most of its new lines."""
    stems = {*map(_stem, changed)}
    added = [line.encode() for line in re.findall(r"^\+(?!\+\+ )[ \t]*(\S.{19,})", patch, re.M)]
    for name, content in files.items():
        if _stem(name) in stems or 2 * sum(line in content for line in added) > len(added):
            return name
    return None


def _stem(name: str) -> str:
    return PurePosixPath(name).name.partition(".")[0]


def _declared(pyproject: bytes) -> list[str]:
    try:
        settings = tomllib.loads(pyproject.decode())
    except ValueError:
        return []
    named = (_look_up(settings, setting) for setting in _VERSION_SETTINGS)
    return [os.path.normpath(n) for n in named if isinstance(n, str) and n.endswith(".py")]


def _look_up(table: object, setting: str) -> object:
    for key in setting.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _shareable(repository: Path, *options: str) -> list[str]:
    def in_venv(name: str) -> bool:
        folders = Path(name).parents[:-1]
        marks = ("pyvenv.cfg", "conda-meta")
        return any((repository / folder / mark).exists() for folder in folders for mark in marks)

    names = os.fsdecode(host_git(repository, *_IGNORED, *options)).split("\0")[:-1]
    files = ((name, repository / name) for name in names if not _PRIVATE.search(name))
    return [n for n, path in files if path.is_file() and not path.is_symlink() and not in_venv(n)]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, f"can't be read ({error.strerror})", "Check its rights.") from None
