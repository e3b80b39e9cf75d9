"""Where a piece of evidence comes from."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, model_validator

from routeaudit.config.base import Settings

DOWNLOADS = Path("downloads")
FormatName = Literal[
    "table",
    "inspect",
    "lm-eval",
    "promptfoo",
    "harbor",
    "atif",
    "mini-swe-agent",
    "swe-bench-leaderboard",
    "policy-log",
    "litellm",
    "traces",
]


class Source(Settings):
    """A file or folder, or a URL with its hash. A bare string is a path."""

    path: Path | None = None
    """The file or folder. With `url`, where the download is kept."""
    url: str | None = Field(None, pattern=r"^https?://")
    """Fetched once, unless a file with the right hash is already in place."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    """The file's hash. Required with `url`."""
    format: FormatName | None = None
    """Which reader to use. Default: the one that recognises it."""
    columns: dict[str, str] = {}
    """Our name for a column, then the file's, or a path into its JSON such as `result.score`."""
    sheet: str | None = Field(None, coerce_numbers_to_str=True)
    """Of a workbook, where several hold a table."""
    records: str | None = None
    """Of a JSON object, where it holds several lists of records: the path to the right one."""
    scorer: str | None = None
    """Of an eval tool's log, where it has several: the scorer or metric that is the grade."""
    benchmark: str | None = None
    """Of an eval tool's log, where it has several: the only one to read."""
    model: str | None = None
    """The model that all of this source is about, where it names none or the wrong one."""
    pass_at: float | None = None
    """For scores other than pass and fail: the lowest score that counts as a pass."""

    @model_validator(mode="after")
    def _is_pinned(self) -> Self:
        if not (self.path or self.url):
            raise ValueError("a source has no location. Give it a `path` or a `url`.")
        if self.url and not self.sha256:
            raise ValueError("a URL needs a hash. Add `sha256:` with the file's SHA-256.")
        return self

    @property
    def location(self) -> Path:
        """Where the content is, or will be once it is fetched."""
        if self.path:
            return self.path.expanduser()
        name = PurePosixPath(urlsplit(self.url or "").path).name
        return DOWNLOADS / f"{(self.sha256 or '')[:12].lower()}-{name}"


def _as_sources(given: Any) -> list[Any]:
    return [
        {"url" if "://" in item else "path": item} if isinstance(item, str) else item
        for item in (given if isinstance(given, list) else [given])
    ]


_Spelling = str | Source | list[str | Source]
Sources = Annotated[list[Source], BeforeValidator(_as_sources, json_schema_input_type=_Spelling)]
