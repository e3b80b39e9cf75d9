"""How a signal, to a job or to its workflow, ends the buying after the calls in flight."""

import fcntl
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from uuid import uuid4

from routeaudit.ledger.locks import held_content

# Those that end a process by default, and that people and schedulers send.
SIGNALS = [
    getattr(signal, f"SIG{name}") for name in "INT TERM HUP QUIT USR1 USR2 ALRM XCPU".split()
]


def heeded_signals() -> list[signal.Signals]:
    """Not one that is ignored, as under nohup. Only the main thread can have any."""
    if threading.current_thread() is not threading.main_thread():
        return []
    return [number for number in SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]


@contextmanager
def noting_signals() -> Iterator[Callable[[], bool]]:
    """Yields whether any has come. A second Ctrl-C ends the process, and its calls in flight."""
    times: list[float] = []

    def note(number: int, frame: FrameType | None) -> None:
        times.append(time.monotonic())
        if number == signal.SIGINT and times[-1] - times[0] > 1:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = {number: signal.signal(number, note) for number in heeded_signals()}
    try:
        yield lambda: bool(times)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Grant:
    """A workflow's leave for its jobs to buy: a lock, which ends with the process, on any node."""

    def __init__(self, path: Path) -> None:
        self.signal: signal.Signals | None = None
        self._since = 0.0
        self._file = path.open("a", encoding="ascii")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._file.truncate(0)
        print(uuid4().hex, file=self._file, flush=True)
        self._handlers = {number: signal.signal(number, self._end) for number in heeded_signals()}

    def _end(self, number: int, frame: FrameType | None) -> None:
        if self.signal:
            if number == signal.SIGINT and time.monotonic() - self._since > 1:
                _say("Ended without waiting. Any call in flight counts at its worst case.")
                os._exit(128 + number)
            return
        self.signal, self._since = signal.Signals(number), time.monotonic()
        self.revoke()
        _say("Stopping after the calls in flight.")
        # Snakemake takes SIGTERM as: wait for the jobs that run, and start no more.
        handler = self._handlers.get(signal.SIGINT if number == signal.SIGINT else signal.SIGTERM)
        if not callable(handler):
            return
        if number == signal.SIGINT:
            handler(number, frame)
        else:  # It takes the scheduler's lock, which the thread that was interrupted may hold.
            threading.Thread(target=handler, args=(number, frame), daemon=True).start()

    def revoke(self) -> None:
        self._file.close()

    def close(self) -> None:
        self.revoke()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)


def _say(words: str) -> None:
    with suppress(OSError):  # After SIGHUP there may be no terminal.
        os.write(2, f"{words}\n".encode())


class Permit:
    """A job's view of the grant. A later workflow's grant is not the one that it started under."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._grant = held_content(path)

    @property
    def is_revoked(self) -> bool:
        return not self._grant or held_content(self._path) != self._grant
