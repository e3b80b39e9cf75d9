"""One running sandbox. Every back end starts the same shell, so all behave alike."""

import os
import re
import secrets
import selectors
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SHELL = ["bash", "-c", Path(__file__).with_suffix(".bash").read_text(encoding="utf-8")]
MAX_OUTPUT = 2**20
CUT = b"\n[... output cut ...]\n"
WATCH_SECONDS = 0.2
PATIENCE = 600.0
"""Seconds for the sandbox's own work, such as starting on a busy machine."""


class SandboxError(Exception):
    """The sandbox broke. This says nothing about the model or its patch."""


@dataclass(frozen=True)
class Result:
    raw: bytes
    """Standard output and error. Past the limit, the start and the end."""
    returncode: int
    """-1 after a time-out."""
    cut: bool

    @property
    def output(self) -> str:
        return self.raw.decode(errors="replace")

    @property
    def timed_out(self) -> bool:
        return self.returncode < 0


class Sandbox:
    """Files last from one command to the next. Variables and background jobs don't."""

    def __init__(self, launcher: list[str], environment: dict[str, str]) -> None:
        reader, self._requests = os.pipe()
        self._replies, writer = os.pipe()
        self._process = subprocess.Popen(
            [*launcher, *SHELL], stdin=reader, stdout=writer, stderr=writer, env=environment
        )
        os.close(reader)
        os.close(writer)
        self._selector = selectors.PollSelector()
        self._selector.register(self._replies, selectors.EVENT_READ)

    def run(self, command: str, timeout: float, limit: int = MAX_OUTPUT) -> Result:
        mark = secrets.token_hex(16).encode()
        self._send(b"run", mark, command.replace("\0", "").encode(errors="replace"))
        output, status, cut = self._read(mark, timeout, limit)
        self._send(b"stop")
        self._await_end(mark)
        self._require_launcher()
        return Result(output, -1 if status is None else int(status), cut)

    def check(self, command: str) -> str:
        """Run a command of our own, which has no good reason to fail."""
        done = self.run(f"set -eo pipefail\n{command}", PATIENCE)
        if done.returncode:
            raise SandboxError(f"a step in the sandbox failed: {done.output[-500:].strip()}")
        return done.output

    def put(self, path: str, content: bytes) -> None:
        mark = secrets.token_hex(16).encode()
        self._send(b"put", mark, path.encode(), b"%d" % len(content), payload=content)
        self._await_end(mark)

    def close(self) -> None:
        os.close(self._requests)
        os.close(self._replies)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(30)
        self._process.kill()

    def _send(self, *fields: bytes, payload: bytes = b"") -> None:
        # A dead sandbox is reported by the read that follows, with its last words.
        with suppress(BrokenPipeError), open(self._requests, "wb", closefd=False) as pipe:
            pipe.write(b"".join(field + b"\0" for field in fields) + payload)

    def _require_launcher(self) -> None:
        """A signal from outside kills the command too, which is no doing of the model's."""
        if self._process.poll() is not None:
            raise SandboxError("the sandbox was stopped from outside")

    def _await_end(self, mark: bytes) -> None:
        if self._read(mark, PATIENCE, MAX_OUTPUT, ending=b"end")[1] is None:
            raise SandboxError("the sandbox stopped answering")

    def _read(
        self, mark: bytes, timeout: float, limit: int, ending: bytes = rb"\d{3}"
    ) -> tuple[bytes, bytes | None, bool]:
        """The output up to the mark, what follows the mark, and whether output was dropped."""
        deadline = time.monotonic() + timeout
        pattern = re.compile(b"%s(%s)" % (mark, ending))
        kept, status, cut = bytearray(), None, False
        while status is None and (left := deadline - time.monotonic()) > 0:
            if not self._selector.select(min(left, WATCH_SECONDS)):
                self._require_launcher()
                continue
            chunk = os.read(self._replies, 2**16)
            if not chunk:
                words = kept[-500:].decode(errors="replace").strip()
                raise SandboxError(f"the sandbox ended: {words or 'it gave no reason'}")
            kept += chunk
            if found := pattern.search(kept, max(len(kept) - len(chunk) - 2 * len(mark), 0)):
                status = bytes(found[1])
                del kept[found.start() :]
            if len(kept) > limit:
                kept[limit // 2 : len(kept) - limit // 2 + len(CUT)], cut = CUT, True
        return bytes(kept), status, cut
