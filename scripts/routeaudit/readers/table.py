"""A user's table under canonical column names. Every tabular reader starts here."""

import re

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.fetch import fetch
from routeaudit.readers.formats import files_of, stem_of
from routeaudit.readers.frames import FrameSource
from routeaudit.readers.grid import read_grid
from routeaudit.readers.headers import Headers, refuse_unknown_names
from routeaudit.readers.json_records import ROW
from routeaudit.tables.columns import (
    DTYPES,
    Column,
    Kind,
    as_numbers,
    filled,
    header_key,
    is_blank,
    parse,
    refuse,
)

_TOLD = ("task", "model", "passed", "score", "cost", "time", "reference", "text")


class Table:
    """A source's cells as text, and which of its headers stands for each canonical column."""

    def __init__(self, source: Source, columns: list[Column]) -> None:
        self.source, self.columns, self.path = source, columns, fetch(source)
        refuse_unknown_names(source, columns)
        spellings = [*source.columns.values(), *(s for c in columns for s in c.spellings)]
        known = {header_key(part) for s in spellings for part in (s, re.split(r"[.\[]", s)[0])}
        grid = source.grid(known) if isinstance(source, FrameSource) else read_grid(source, known)
        self._headers = headers = Headers(grid, source, isinstance(source, FrameSource))
        self.headers, self.fields = headers.names, headers.fields
        self.how_to_name = headers.how_to_name
        # Once a score is named, no other column needs to be told from the grade.
        is_scored = "score" in source.columns and "passed" not in source.columns
        sought = (c for c in columns if not (is_scored and c.name == "passed"))
        self.found = {c.name: header for c in sought if (header := headers.of(c))}
        if tokens := self.found.get("input_tokens"):
            sought = (c for c in columns if c.pattern and c.name not in self.found)
            self.found |= {c.name: header for c in sought if (header := headers.beside(tokens, c))}
        self.warnings: list[str] = []
        if "score" in self.found:
            self._choose_grade()
        self.choices: list[str] = []

    @property
    def origin(self) -> pl.DataFrame:
        return self._grid.select(file=pl.lit(str(self.path)), row=pl.col(ROW).cast(pl.Int64))

    @property
    def _grid(self) -> pl.DataFrame:
        return self._headers.grid

    def _choose_grade(self) -> None:
        """Quality comes from `passed`, unless it is absent, or the settings speak of a score."""
        passed, pass_at = self.found.get("passed"), self.source.pass_at
        grades = filled(self._grid[passed]) if passed else pl.Series(dtype=pl.String)
        has_marks = not as_numbers(grades).drop_nulls().is_in([0.0, 1.0]).all()
        if "passed" in self.source.columns or (len(grades) and (pass_at is None or has_marks)):
            del self.found["score"]
        elif pass_at is not None:
            self.found["passed"] = self.found.pop("score")
        else:
            self.found.pop("passed", None)

    def key_by_text(self, text: Column) -> None:
        """A prompt may be all that names a task."""
        if "task" not in self.found and "text" in self.found:
            self.found["task"] = self.found["text"]
        if header_key(self.found.get("task", "")) in map(header_key, text.spellings):
            self.found.setdefault("text", self.found["task"])

    def drop_rows_without(self, name: str) -> int:
        """Returns how many. Where all are blank, none is dropped, and `column` says so."""
        before = len(self._grid)
        if header := self.found.get(name):
            kept = self._grid.filter(~is_blank(pl.col(header)))
            self._headers.grid = self._grid if kept.is_empty() else kept
        return before - len(self._grid)

    def values(self, header: str, kind: Kind, pass_at: float | None = None) -> pl.Series:
        cells = self.origin.with_columns(cell=self._headers.cells(header))
        return parse(cells, header, kind, pass_at)

    def column(self, column: Column, header: str | None = None) -> pl.Series:
        """One canonical column, null where the file has none. A required name is never blank."""
        is_told = not header and column.name in _TOLD
        header = header or self.found.get(column.name)
        expected = [column.name, *map(header_key, self.source.columns.values())]
        if is_told and header and header_key(header) not in expected:
            self.choices.append(f"The column `{header}` is read as {column.name}.")
        blank = pl.repeat(None, len(self._grid), dtype=DTYPES[column.kind], eager=True)
        if header is None:
            if column.required and not (column.name == "passed" and "score" in self.found):
                raise InputError(
                    self.path, f"no column for {column.name}", self.how_to_name(column.name)
                )
            return blank
        try:
            values = self.values(header, column.kind, self.source.pass_at)
        except InputError as fault:
            if not column.dispensable:
                raise
            self.warnings.append(f"The column {header} is ignored. {fault}")
            return blank
        if column.name in ("group", "cluster"):  # Split by letter case, they would seem more.
            label = pl.col(values.name)
            return values.to_frame().select(label.min().over(label.str.to_lowercase())).to_series()
        if column.name == "seconds" and header_key(header).endswith(("ms", "milliseconds")):
            return values / 1000
        if column.required and column.kind == "name":
            named = self.origin.with_columns(name=values)
            remedy = "Fill it in, or remove the row."
            refuse(named, pl.col("name").is_null(), lambda row: f"{header} is blank", remedy)
        if column.name == "model" and values.str.starts_with('{"').any():
            raise InputError(self.path, f"`{header}` is an object", self.how_to_name("model"))
        return values

    def typed(self, **given: object) -> pl.DataFrame:
        """Every canonical column and the rows' origin. `given` columns are constants."""
        return self.origin.with_columns(
            (pl.lit(given[c.name]) if given.get(c.name) else self.column(c)).alias(c.name)
            for c in self.columns
        )


def tables_in(source: Source) -> list[Source]:
    """A source for each table of a folder."""
    if isinstance(source, FrameSource) or not (path := fetch(source)).is_dir():
        return [source]
    files = [file for file in files_of("table", path) if stem_of(file).upper() != "README"]
    if not files:
        raise InputError(path, "this folder has no table", "Put CSV, JSON or Parquet files in it.")
    return [source.model_copy(update={"path": file, "url": None, "sha256": None}) for file in files]


def read_table(sources: list[Source], columns: list[Column]) -> pl.DataFrame:
    """The sources' rows, typed, with the `file` and `row` that each came from."""
    return pl.concat(
        Table(source, columns).typed() for given in sources for source in tables_in(given)
    )
