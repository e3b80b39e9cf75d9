"""The child process that does the algebra, where the kernel can stop it at any moment.

The limit is on processor time, so a busy machine reaches the same verdicts as an idle one.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from routeaudit.answers.values import Value

TIME_LIMIT = 2.0
"""Seconds of processor time for one expression."""
OUT_OF_TIME = Value(())


class Worker:
    """Starts on first use, and again after an expression has run out of time."""

    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)
        atexit.register(self._stop)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def _stop(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            child.communicate()

    def evaluate(self, text: str) -> Value | None:
        with self._lock:
            command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
            pipe = subprocess.PIPE
            # In a session of its own, or a signal to ours would pass for running out of time.
            child = self._child = self._child or subprocess.Popen(
                command, stdin=pipe, stdout=pipe, start_new_session=True
            )
            assert child.stdin and child.stdout
            try:
                child.stdin.write(pickle.dumps(text))
                child.stdin.flush()
                value: Value | None = pickle.load(child.stdout)
            except EOFError:
                status = child.wait()
                self._stop()
                if status >= 0:
                    raise RuntimeError(f"the algebra process ended with status {status}") from None
                return OUT_OF_TIME
            except BaseException:
                self._stop()  # Or its late reply would answer the next question.
                raise
            return value


def serve() -> None:
    from routeaudit.answers import symbolic

    symbolic.forbid_evaluation()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError):
        while True:
            text = pickle.load(sys.stdin.buffer)
            value = None
            # With no handler, this signal ends the process, even in the middle of C code.
            signal.setitimer(signal.ITIMER_PROF, TIME_LIMIT)
            with suppress(Exception):  # The parser raises nothing more specific.
                value = symbolic.evaluate(text)
            signal.setitimer(signal.ITIMER_PROF, 0)
            replies.write(pickle.dumps(value))
            replies.flush()
