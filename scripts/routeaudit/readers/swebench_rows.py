"""SWE-bench's data sets, whose rows become challenge specs."""

import json
from base64 import b64encode
from pathlib import Path
from urllib.request import urlopen

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.tables.challenges import Challenge, parse_challenge


def _pinned(name: str, revision: str, split: str, sha256: str) -> Source:
    folder = f"https://huggingface.co/datasets/SWE-bench/{name}/resolve/{revision}"
    return Source(url=f"{folder}/data/{split}-00000-of-00001.parquet", sha256=sha256)


DATASETS = {
    "verified": _pinned(
        "SWE-bench_Verified",
        "78f471bf655a3137b2e8a75af1501690ec009ec3",
        "test",
        "030cfd7f2a704c4c0226e7f104c725a3b41230b1d3517f9c915ad7ea5be3fa25",
    ),
    "multimodal": _pinned(
        "SWE-bench_Multimodal",
        "4e6662d51c48e475f7f346e4fa09a6f8b31fcaa5",
        "dev",
        "714f4b815680608168d620c87c6b3420b3d4690d6656fc85b1da6511bfb55931",
    ),
}
REQUIRED = (
    "instance_id repo problem_statement patch FAIL_TO_PASS PASS_TO_PASS "
    "image eval_script log_parser eval_type"
).split()
OPTIONAL = ["base_commit", "difficulty"]


def read_rows(path: Path) -> list[Json]:
    try:
        table = pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, OSError):
        raise InputError(path, "this is not a Parquet file", "Download it again.") from None
    if missing := [column for column in REQUIRED if column not in table.columns]:
        remedy = "Older revisions can't be graded: use `routeaudit challenges verified`."
        raise InputError(path, f"it has no column {', '.join(missing)}", remedy)
    if repeated := table.filter(pl.col("instance_id").is_duplicated())["instance_id"].first():
        raise InputError(path, f"{repeated!r} is on several rows", "Keep one of them.")
    return table.to_dicts()


def challenge_of(row: Json, dataset: str, where: object) -> Challenge:
    """A spec holds all that grading needs, so the tests' binary files are fetched here, once."""
    fields = {name: row[name] for name in [*REQUIRED, *OPTIONAL] if row.get(name) is not None}
    listed = row.get("image_assets") or {}
    try:
        listed = json.loads(listed) if isinstance(listed, str) else listed
        pictures = [_url(entry) for entry in listed.get("problem_statement") or []]
        needed = [*(listed.get("test_patch") or []), *(listed.get("patch") or [])]
        urls = {entry["path"]: _url(entry) for entry in needed}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(where, "image_assets can't be read", "Correct the row.") from None
    fields |= {"dataset": dataset, "multimodal": bool(listed), "pictures": pictures}
    assets = {path: b64encode(_download(url, where)).decode() for path, url in urls.items()}
    return parse_challenge(fields | {"assets": assets}, where)


def _url(entry: str | Json) -> str:
    url = entry if isinstance(entry, str) else str(entry["url"])
    if not url.startswith(("https://", "http://")):
        raise ValueError(url)
    return url


def _download(url: str, where: object) -> bytes:
    try:
        with urlopen(url, timeout=60) as reply:
            return bytes(reply.read())
    except OSError as error:
        raise InputError(where, f"{url} can't be fetched ({error})", "Try again.") from None
