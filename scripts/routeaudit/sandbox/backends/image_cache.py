"""Where this user's jobs, of whatever study, keep track of the images that they pull and use."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from routeaudit.errors import InputError
from routeaudit.files import digest


def entry(name: str, suffix: str) -> Path:
    base = os.environ.get("APPTAINER_CACHEDIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(base, "routeaudit", "images", digest(name)[:32] + suffix).expanduser()


@contextmanager
def pulling(image: str) -> Iterator[None]:
    """One job pulls, and the others wait for it."""
    with _locked(entry(image, ".pull"), fcntl.LOCK_EX):
        yield


@contextmanager
def using(image: str, when_unused: Callable[[], None]) -> Iterator[None]:
    """The last job to leave calls `when_unused`. One that is interrupted or killed only lets go."""
    with _locked(entry(image, ".use"), fcntl.LOCK_SH) as file:
        try:
            yield
        except Exception:
            _leave(file, when_unused)
            raise
        _leave(file, when_unused)


def _leave(file: IO[str], when_unused: Callable[[], None]) -> None:
    fcntl.flock(file, fcntl.LOCK_UN)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    when_unused()


def _locked(path: Path, kind: int) -> IO[str]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+")
        fcntl.flock(file, kind)
    except OSError as error:
        remedy = "Set APPTAINER_CACHEDIR or XDG_CACHE_HOME to a folder that you can write to."
        raise InputError(path, f"this can't be locked ({error.strerror})", remedy) from None
    return file
