"""Apptainer, for clusters. Writes go to an overlay in the node's temporary folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from routeaudit.files import file_digest
from routeaudit.sandbox.backends.images import call, registry_digest, repository_of

EXEC = (
    "apptainer --silent exec --containall --no-init --no-eval --net --network none "
    "--no-mount home,cwd,hostfs,bind-paths --pwd /"
)


@contextmanager
def launcher(image: str, digest: str) -> Iterator[list[str]]:
    # --writable-tmpfs would be simpler, but holds only 64 MB unless an administrator raises that.
    with TemporaryDirectory(prefix="routeaudit-", ignore_cleanup_errors=True) as folder:
        overlay = Path(folder, "overlay")
        overlay.mkdir()
        writable = ["--overlay", str(overlay), "--workdir", folder]
        # Images expect root, and Apptainer refuses to fake it for the real one.
        as_root = ["--fakeroot"] if os.getuid() else []
        yield [*EXEC.split(), *as_root, *writable, _reference(image, digest)]


def current_digest(image: str) -> str:
    return f"sha256:{file_digest(Path(image))}" if Path(image).is_file() else registry_digest(image)


def fetch(image: str, digest: str) -> None:
    """The first use converts the image into Apptainer's cache, which can take many minutes."""
    with launcher(image, digest) as command:
        call(*command, "true")


def _reference(image: str, digest: str) -> str:
    return image if Path(image).is_file() else f"docker://{repository_of(image)}@{digest}"
