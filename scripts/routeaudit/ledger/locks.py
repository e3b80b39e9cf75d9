"""Locks on files, which the system frees when their holder dies.

They are taken several times for each call, so they are the system's own and nothing more.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from routeaudit.ledger.store import writing_to


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Waits for any other holder, in this process or another."""
    lock = open_lock(path)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def open_lock(path: Path) -> int:
    with writing_to(path):
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)


def held_content(path: Path) -> bytes | None:
    """What the file says, or None where nobody holds it."""
    try:
        with path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read()
    except FileNotFoundError:
        pass
    return None
