"""Sandboxes with no network, none of this machine's environment, and nothing left running."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

from routeaudit.errors import InputError
from routeaudit.files import digest, read_text
from routeaudit.sandbox.backends import apptainer, bubblewrap, docker, image_cache
from routeaudit.sandbox.backends.images import client_environment
from routeaudit.sandbox.backends.shell import Result, Sandbox, SandboxError
from routeaudit.tables.challenges import Challenge

__all__ = ["HOST", "Backend", "Result", "Sandbox", "SandboxError", "Sandboxes"]

Backend = Literal["docker", "apptainer", "bubblewrap"]
HOST = "host"
ENGINES = {"docker": docker, "apptainer": apptainer}


@dataclass(frozen=True)
class Sandboxes:
    backend: Backend
    pins: Path
    """The folder that records which digest each image's name stood for when first used."""
    keep_images: bool = False

    def digest(self, challenge: Challenge) -> str | None:
        """The image that this challenge runs on, or None before its first use. Asks nobody."""
        if self.backend == "bubblewrap":
            return HOST
        image = challenge.image or ""
        if "@" in image:
            return image.rpartition("@")[2]
        return read_text(self._pin(image)).split()[0] if self._pin(image).exists() else None

    def fingerprint(self, challenge: Challenge) -> object:
        """All of the sandbox that a test's result can depend on."""
        if self.backend == "bubblewrap":
            return bubblewrap.installed(challenge.environment)
        return [self.backend, self.digest(challenge) or self.prepare(challenge)]

    def check(self, challenge: Challenge) -> None:
        """Refuse a challenge that can't run here. Starts nothing."""
        program = "bwrap" if self.backend == "bubblewrap" else self.backend
        if not shutil.which(program):
            remedy = "Install it, or choose another `collect.sandbox`."
            raise InputError(self.backend, f"the program {program} is not on PATH", remedy)
        if self.backend != "bubblewrap" and not challenge.image:
            problem = f"{self.backend} needs an image"
            remedy = "Add `image` to the spec, or set `collect.sandbox: bubblewrap`."
            raise InputError(challenge.instance_id, problem, remedy)
        if self.backend == "bubblewrap":
            if challenge.in_image:
                problem = "its repository is inside an image, which bubblewrap can't run"
                remedy = "Set `collect.sandbox` to docker or apptainer."
                raise InputError(challenge.instance_id, problem, remedy)
            bubblewrap.installed(challenge.environment)
        if challenge.repository and not challenge.repository.is_dir():
            remedy = f"Clone it there, or correct `repository` in {challenge.instance_id}.json."
            raise InputError(challenge.repository, "there is no such repository", remedy)

    def prepare(self, challenge: Challenge, check_drift: bool = False) -> str:
        """Pin and fetch the challenge's image, and return its digest."""
        self.check(challenge)
        if self.backend == "bubblewrap":
            return HOST
        engine, image = ENGINES[self.backend], str(challenge.image)
        if not self.digest(challenge):
            self._record(image, engine.current_digest(image))
        pinned = str(self.digest(challenge))
        # A file can't be asked for by its digest, so it is always checked.
        may_drift = "@" not in image and (check_drift or Path(image).is_file())
        if may_drift and (today := engine.current_digest(image)) != pinned:
            remedy = f"To move to it, which makes its cells stale, delete {self._pin(image)}."
            raise InputError(image, f"the image was {pinned} and is now {today}", remedy)
        with image_cache.pulling(image):
            engine.fetch(image, pinned)
        return pinned

    def holding(self, challenge: Challenge) -> AbstractContextManager[None]:
        """Keeps the image between sandboxes. Fetches nothing, and needs no engine unless used."""
        if self.backend == "bubblewrap" or not challenge.image:
            return nullcontext()
        return image_cache.using(challenge.image, lambda: self._discard(challenge))

    @contextmanager
    def open(self, challenge: Challenge) -> Iterator[Sandbox]:
        pinned = self.prepare(challenge)
        if self.backend == "bubblewrap":
            launcher = bubblewrap.launcher(challenge.environment, challenge.repository)
        else:
            launcher = ENGINES[self.backend].launcher(challenge.image, pinned)
        with launcher as command, closing(Sandbox(command, client_environment())) as sandbox:
            sandbox.check("mkdir -p /testbed")
            yield sandbox

    def _discard(self, challenge: Challenge) -> None:
        """An image that holds the repository serves one challenge. Any other may serve the next."""
        if challenge.in_image and not self.keep_images and (pinned := self.digest(challenge)):
            try:
                ENGINES[self.backend].remove(challenge.image, pinned)
            except SandboxError as error:
                sys.stderr.write(f"{challenge.image} stays on the disk: {error}\n")

    def _pin(self, image: str) -> Path:
        return self.pins / f"{digest(image)[:32]}.pin"

    def _record(self, image: str, found: str) -> None:
        """A link fails where the file exists, so the first of several jobs decides for all."""
        self.pins.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=self.pins, prefix=".") as file, suppress(FileExistsError):
            print(found, image, file=file, flush=True)
            os.fchmod(file.fileno(), 0o644)
            os.link(file.name, self._pin(image))
