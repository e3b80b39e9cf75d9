"""Turning a source into a local path, checked against its hash."""

from pathlib import Path

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import file_digest


def fetch(source: Source) -> Path:
    path, expected = source.location, (source.sha256 or "").lower()
    if source.url and not path.exists():
        _download(source.url, expected, path)
    elif expected and not (path.is_file() and file_digest(path) == expected):
        # It may be the user's only copy of something, so it is never replaced.
        problem = f"this is not the file with sha256 {expected}"
        raise InputError(path, problem, "Move it away, or correct the hash.")
    return path


def _download(url: str, sha256: str, path: Path) -> None:
    import pooch

    # A signed URL carries its secret after the question mark, and pooch would log it.
    pooch.get_logger().disabled = True
    address = url.partition("?")[0]
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent)
    except ValueError:
        problem = f"the download doesn't have sha256 {sha256}"
        raise InputError(address, problem, "Check the URL and the hash.") from None
    except OSError as error:
        problem = f"the download failed ({type(error).__name__})"
        raise InputError(address, problem, f"Try again, or save the file as {path}.") from None
