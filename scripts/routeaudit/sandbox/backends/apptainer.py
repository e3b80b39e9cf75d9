"""Apptainer, for clusters. Writes go to an overlay in the node's temporary folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from routeaudit.files import file_digest
from routeaudit.sandbox.backends.image_cache import entry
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
        yield [*EXEC.split(), *as_root, *writable, str(_file(image, digest))]


def current_digest(image: str) -> str:
    return f"sha256:{file_digest(Path(image))}" if Path(image).is_file() else registry_digest(image)


def fetch(image: str, digest: str) -> None:
    """To a file, since Apptainer asks the registry at every start from `docker://`."""
    if not (file := _file(image, digest)).exists():
        sys.stderr.write(f"pulling {image} to {file}, which can take many minutes\n")
        draft, source = file.with_suffix(".draft"), f"docker://{repository_of(image)}@{digest}"
        # Apptainer's own cache would keep a second copy for good.
        call("apptainer", "pull", "--force", "--disable-cache", str(draft), source)
        draft.replace(file)


def remove(image: str, digest: str) -> None:
    _pulled(image, digest).unlink(missing_ok=True)


def _file(image: str, digest: str) -> Path:
    return Path(image) if Path(image).is_file() else _pulled(image, digest)


def _pulled(image: str, digest: str) -> Path:
    return entry(f"{image} {digest}", ".sif")
