"""Docker. Nothing of this machine is mounted, and the container ends with its standard input."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from routeaudit.files import Json
from routeaudit.sandbox.backends.image_cache import entry
from routeaudit.sandbox.backends.images import repository_of
from routeaudit.sandbox.backends.shell import PATIENCE, SandboxError

if TYPE_CHECKING:
    from docker import APIClient

RUN = (
    "docker run --interactive --rm --init=false --pull never --network none --user root "
    "--log-driver none --security-opt no-new-privileges --pids-limit 4096"
)
# The client copies these from its own settings into a container, with any password in them.
PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"]
PROGRESS_SECONDS = 15


@contextmanager
def launcher(image: str, digest: str) -> Iterator[list[str]]:
    unset = [f"--env={name}=" for proxy in PROXIES for name in (proxy, proxy.lower())]
    yield [*RUN.split(), *unset, "--entrypoint=", _reference(image, digest)]


def current_digest(image: str) -> str:
    """What the name stands for today: the registry's digest, or the id of a local build."""
    with _engine() as engine:
        try:
            return str(engine.inspect_distribution(image)["Descriptor"]["digest"])
        except OSError:
            if not (found := _inspect(engine, image)):
                raise
    for reference in found["RepoDigests"] or []:
        # Docker lists its own registry's names without their prefix.
        name, _, digest = str(reference).partition("@")
        if f"/{repository_of(image)}".endswith(f"/{name}"):
            return digest
    return f"local:{found['Id']}"


def fetch(image: str, digest: str) -> None:
    """By its digest, which moves none of the user's tags."""
    reference = _reference(image, digest)
    with _engine() as engine:
        if _inspect(engine, reference):
            return
        if digest.startswith("local:"):
            raise SandboxError(f"{image} was built here as {reference}, which is gone: restore it")
        had = engine.images(quiet=True, all=True)
        _pull(engine, image, digest)
        # The user may have had it under another name.
        if engine.inspect_image(reference)["Id"] not in had:
            _receipt(reference).write_text(engine.info()["ID"])


def remove(image: str, digest: str) -> None:
    """Only what `fetch` pulled into this engine, and nobody has tagged since. Never by force."""
    reference = _reference(image, digest)
    if not (receipt := _receipt(reference)).exists():
        return
    with _engine() as engine:
        if receipt.read_text() != engine.info()["ID"]:
            return
        found = _inspect(engine, reference)
        # The containerd store lists a digest among the tags.
        if found and all("@" in tag for tag in found["RepoTags"] or []):
            engine.remove_image(reference, noprune=True)
    receipt.unlink()


def _pull(engine: "APIClient", image: str, digest: str) -> None:
    sys.stderr.write(f"pulling {image}\n")
    done: dict[str, int] = {}
    said = time.monotonic()
    for event in engine.pull(repository_of(image), digest, stream=True, decode=True):
        # A pull that fails midway still has the status 200.
        if error := event.get("errorDetail", {}).get("message") or event.get("error"):
            raise SandboxError(f"docker couldn't pull {image}: {error}")
        if event.get("status") == "Downloading":
            done[event["id"]] = event["progressDetail"].get("current", 0)
        # Lines and no bar, since several jobs share a terminal or write to a log.
        if time.monotonic() - said >= PROGRESS_SECONDS:
            sys.stderr.write(f"pulling {image}: {sum(done.values()) / 1e6:,.0f} MB so far\n")
            said = time.monotonic()
    sys.stderr.write(f"pulled {image}: {sum(done.values()) / 1e6:,.0f} MB\n")


@contextmanager
def _engine() -> Iterator["APIClient"]:
    """The one that the `docker` program would use."""
    from docker import from_env  # Analysis reads pins without the live extra.
    from docker.errors import DockerException
    from urllib3.exceptions import HTTPError

    try:
        with closing(from_env(timeout=int(PATIENCE), use_ssh_client=True)) as client:
            yield client.api
    except (DockerException, HTTPError, OSError) as error:
        said = getattr(error, "explanation", None)
        problem = said or f"check that its engine runs, and that you may use it ({error})"
        raise SandboxError(f"docker failed: {problem}") from None


def _inspect(engine: "APIClient", image: str) -> Json | None:
    from docker.errors import NotFound

    try:
        return dict(engine.inspect_image(image))
    except NotFound:
        return None


def _receipt(reference: str) -> Path:
    return entry(reference, ".pulled")


def _reference(image: str, digest: str) -> str:
    if digest.startswith("local:"):
        return digest.removeprefix("local:")
    return f"{repository_of(image)}@{digest}"
