"""Image names and digests, and calls to the programs that manage images."""

import json
import os
import re
import subprocess
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from routeaudit.sandbox.backends.shell import SandboxError

# What a back end's own program needs. APPTAINERENV_* and APPTAINER_BIND would reach the sandbox.
CLIENT_VARIABLES = re.compile(
    r"PATH|HOME|USER|TMPDIR|XDG_\w+|DOCKER_\w+|SSH_AUTH_SOCK|SSL_CERT_\w+"
    r"|APPTAINER_(CACHEDIR|TMPDIR|CONFIGDIR|DOCKER_\w+)"
)
MANIFESTS = (
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.docker.distribution.manifest.v2+json"
)


def client_environment() -> dict[str, str]:
    """For starting a sandbox: no proxies, which Apptainer passes on with any password in them."""
    return {name: value for name, value in os.environ.items() if CLIENT_VARIABLES.fullmatch(name)}


def call(*command: str) -> None:
    proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    done = subprocess.run(
        command,
        env=client_environment() | proxies,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SandboxError(f"{command[0]} failed: {done.stderr[-500:].strip()}")


def repository_of(image: str) -> str:
    return re.sub(r"(:[^:/@]+)?(@.*)?$", "", image, count=1)


def registry_digest(image: str) -> str:
    """Ask a public registry what a tag stands for. Apptainer has no command for that."""
    repository = repository_of(image)
    tag = image.removeprefix(repository).removeprefix(":") or "latest"
    host, _, name = repository.partition("/")
    if not name or not re.search(r"[.:]|^localhost$", host):
        host, name = "docker.io", repository
    if host == "docker.io":
        host, name = "registry-1.docker.io", name if "/" in name else f"library/{name}"
    scheme = "http" if host.partition(":")[0] in ("localhost", "127.0.0.1") else "https"
    url = f"{scheme}://{host}/v2/{name}/manifests/{tag}"
    try:
        return _manifest_digest(Request(url, headers={"Accept": MANIFESTS}, method="HEAD"))
    except (OSError, KeyError, ValueError) as error:
        problem = f"{host} gave no digest for {image} ({error})"
        raise SandboxError(f"{problem}: name the image as NAME@sha256:... in the spec") from None


def _manifest_digest(request: Request) -> str:
    try:
        reply = urlopen(request, timeout=60)
    except HTTPError as refusal:
        if refusal.code != 401:
            raise
        # Even a public image needs a token, which anyone is given.
        asked = dict(re.findall(r'(\w+)="([^"]*)"', refusal.headers.get("WWW-Authenticate", "")))
        with urlopen(f"{asked.pop('realm')}?{urlencode(asked)}", timeout=60) as granted:
            request.add_header("Authorization", f"Bearer {json.load(granted)['token']}")
        reply = urlopen(request, timeout=60)
    with reply:
        if digest := reply.headers["Docker-Content-Digest"]:
            return str(digest)
    raise ValueError("its reply has none")
