"""Docker. Nothing of this machine is mounted, and the container ends with its standard input."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from routeaudit.sandbox.backends.images import call, repository_of

RUN = (
    "docker run --interactive --rm --init=false --pull never --network none --user root "
    "--log-driver none --security-opt no-new-privileges --pids-limit 4096"
)
# The client copies these from its own settings into a container, with any password in them.
PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"]


@contextmanager
def launcher(image: str, digest: str) -> Iterator[list[str]]:
    unset = [f"--env={name}=" for proxy in PROXIES for name in (proxy, proxy.lower())]
    yield [*RUN.split(), *unset, "--entrypoint=", _reference(image, digest)]


def current_digest(image: str) -> str:
    """What the name stands for today: the registry's digest, or the id of a local build."""
    is_here = call("docker", "image", "inspect", image, check=False) is not None
    call("docker", "pull", "--quiet", image, check=not is_here)
    [found] = json.loads(str(call("docker", "image", "inspect", image)))
    for reference in found["RepoDigests"] or []:
        # Docker lists its own registry's names without their prefix.
        name, _, digest = str(reference).partition("@")
        if f"/{repository_of(image)}".endswith(f"/{name}"):
            return digest
    return f"local:{found['Id']}"


def fetch(image: str, digest: str) -> None:
    if call("docker", "image", "inspect", _reference(image, digest), check=False) is None:
        call("docker", "pull", "--quiet", _reference(image, digest))


def _reference(image: str, digest: str) -> str:
    if digest.startswith("local:"):
        return digest.removeprefix("local:")
    return f"{repository_of(image)}@{digest}"
