"""A user's table under canonical column names. Every tabular reader starts here."""

import re

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.fetch import fetch
from routeaudit.readers.formats import files_of
from routeaudit.readers.frames import FrameSource
from routeaudit.readers.grid import read_grid
from routeaudit.readers.headers import Headers, refuse_unknown_names
from routeaudit.readers.json_records import ROW
from routeaudit.tables.columns import DTYPES, Column, Kind, header_key, parse, refuse

_TOLD = ("task", "model", "passed", "score", "cost", "time", "reference")


class Table:
    """A source's cells as text, and which of its headers stands for each canonical column."""

    def __init__(self, source: Source, columns: list[Column]) -> None:
        self.source, self.columns, self.path = source, columns, fetch(source)
        refuse_unknown_names(source, columns)
        spellings = [*source.columns.values(), *(s for c in columns for s in c.spellings)]
        known = {header_key(part) for s in spellings for part in (s, re.split(r"[.\[]", s)[0])}
        grid = source.grid(known) if isinstance(source, FrameSource) else read_grid(source, known)
        headers = Headers(grid, source, isinstance(source, FrameSource))
        self.found = {c.name: header for c in columns if (header := headers.of(c))}
        self._grid, self.headers, self.how_to_name = (
            headers.grid,
            headers.names,
            headers.how_to_name,
        )
        self.warnings: list[str] = []
        if "score" in self.found:
            self._choose_grade()
        self.choices: list[str] = []

    @property
    def origin(self) -> pl.DataFrame:
        return self._grid.select(file=pl.lit(str(self.path)), row=pl.col(ROW).cast(pl.Int64))

    def _choose_grade(self) -> None:
        """Quality comes from one column: `passed`, unless it is absent or a score is named."""
        passed, named = self.found.get("passed"), self.source.columns
        filled = passed and (self._grid[passed].str.strip_chars() != "").any()
        if "passed" in named or (filled and "score" not in named):
            del self.found["score"]
        elif self.source.pass_at is not None:
            self.found["passed"] = self.found.pop("score")
        else:
            self.found.pop("passed", None)

    def drop_rows_without(self, name: str) -> int:
        """Returns how many. Where all are blank, none is dropped, and `column` says so."""
        before = len(self._grid)
        if header := self.found.get(name):
            filled = self._grid.filter(pl.col(header).str.strip_chars() != "")
            self._grid = self._grid if filled.is_empty() else filled
        return before - len(self._grid)

    def values(self, header: str, kind: Kind, pass_at: float | None = None) -> pl.Series:
        cells = self.origin.with_columns(cell=self._grid.get_column(header))
        return parse(cells, header, kind, pass_at)

    def column(self, column: Column, header: str | None = None) -> pl.Series:
        """One canonical column, null where the file has none. A required name is never blank."""
        is_guessed = not header and column.name in _TOLD and column.name not in self.source.columns
        header = header or self.found.get(column.name)
        if is_guessed and header and header_key(header) != column.name:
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
        if column.name == "seconds" and header_key(header).endswith(("ms", "milliseconds")):
            return values / 1000
        if column.required and column.kind == "name":
            named = self.origin.with_columns(name=values)
            remedy = "Fill it in, or remove the row."
            refuse(named, pl.col("name").is_null(), lambda row: f"{header} is blank", remedy)
        return values

    def typed(self, **given: object) -> pl.DataFrame:
        """Every canonical column and the rows' origin. `given` columns are constants."""
        return self.origin.with_columns(
            (pl.lit(given[c.name]) if given.get(c.name) else self.column(c)).alias(c.name)
            for c in self.columns
        )

    def with_whole_amounts(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With both parts of a split bill as `cost`, and the cache's tokens within the input."""
        tokens, cache = pl.col("input_tokens"), pl.sum_horizontal("cached_tokens", "written_tokens")
        names = [
            header_key(self.found.get(f"{n}_tokens", "")) for n in ("input", "cached", "written")
        ]
        # Anthropic counts them apart, and so does a table in which they are more than the input.
        is_anthropics = all(n.endswith("inputtokens") for n in names if n) and any(names[1:])
        may_be_apart = names[1] != "cachedtokens" or "time" in rows
        apart = (cache > tokens).any().over("model") & may_be_apart | is_anthropics
        bill = pl.sum_horizontal("cost", "upstream_cost")
        return rows.with_columns(
            input_tokens=tokens + cache * apart,
            cost=pl.when(pl.col("upstream_cost") > 0).then(bill).otherwise("cost"),
        )


def tables_in(source: Source) -> list[Source]:
    """A source for each table of a folder."""
    if isinstance(source, FrameSource) or not (path := fetch(source)).is_dir():
        return [source]
    if not (files := files_of("table", path)):
        raise InputError(path, "this folder has no table", "Put CSV, JSON or Parquet files in it.")
    return [source.model_copy(update={"path": file, "url": None, "sha256": None}) for file in files]


def read_table(sources: list[Source], columns: list[Column]) -> pl.DataFrame:
    """The sources' rows, typed, with the `file` and `row` that each came from."""
    return pl.concat(
        Table(source, columns).typed() for given in sources for source in tables_in(given)
    )
