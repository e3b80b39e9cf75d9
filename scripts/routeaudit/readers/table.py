"""A user's table under canonical column names. Every tabular reader starts here."""

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.readers.fetch import fetch
from routeaudit.readers.frames import FrameSource
from routeaudit.readers.grid import ROW, read_grid
from routeaudit.stats.groups import MIN_GROUPS
from routeaudit.tables.columns import DTYPES, Column, Kind, header_key, parse, refuse
from routeaudit.words import listing


class Table:
    """A source's cells as text, and which of its headers stands for each canonical column."""

    def __init__(self, source: Source, columns: list[Column]) -> None:
        self.source, self.columns, self.path = source, columns, fetch(source)
        names = [column.name for column in columns]
        for name in source.columns.keys() - names:
            raise InputError(self.path, f"`columns:` has no '{name}'", suggest(name, names))
        spellings = [*source.columns.values(), *(s for c in columns for s in c.spellings)]
        known = set(map(header_key, spellings))
        self._grid = (
            source.grid() if isinstance(source, FrameSource) else read_grid(self.path, known)
        )
        self.headers = [header for header in self._grid.columns if header != ROW]
        self.origin = self._grid.select(file=pl.lit(str(self.path)), row=pl.col(ROW).cast(pl.Int64))
        self.found = {c.name: header for c in columns if (header := self._header_of(c))}
        self.warnings: list[str] = []
        if "score" in self.found:
            self._choose_grade()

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

    def _header_of(self, column: Column) -> str | None:
        wanted = self.source.columns.get(column.name)
        if wanted in self.headers:
            return wanted
        taken = set(map(header_key, self.source.columns.values()))
        usual = [key for key in map(header_key, column.spellings) if key not in taken]
        if column.name == "group":  # A column such as `project` may be the same on every row.
            usual.sort(key=lambda key: not self._has_groups(key))
        for key in [header_key(wanted)] if wanted else usual:
            matches = [header for header in self.headers if header_key(header) == key]
            if len(matches) > 1:
                remedy = f"Choose one with `columns: {{{column.name}: HEADER}}`."
                raise InputError(self.path, f"{listing(matches)} are the same header", remedy)
            if matches and (wanted or column.required or self._grid[matches[0]].count()):
                return matches[0]
        if wanted:
            raise InputError(self.path, f"no column is headed '{wanted}'", self._choices(column))
        return None

    def _has_groups(self, key: str) -> bool:
        columns = (self._grid[header] for header in self.headers if header_key(header) == key)
        return any(cells.n_unique() >= MIN_GROUPS for cells in columns)

    def _choices(self, column: Column) -> str:
        if isinstance(self.source, FrameSource):
            return f"It has {listing(self.headers, 12)}. Rename one of them to {column.name}."
        example = f"{{path: {self.path}, columns: {{{column.name}: HEADER}}}}"
        return f"It has {listing(self.headers, 12)}. Name one in the study file: {example}."

    def values(self, header: str, kind: Kind, pass_at: float | None = None) -> pl.Series:
        cells = self.origin.with_columns(cell=self._grid.get_column(header))
        return parse(cells, header, kind, pass_at)

    def column(self, column: Column) -> pl.Series:
        """One canonical column, null where the file has none. A required name is never blank."""
        header = self.found.get(column.name)
        blank = pl.repeat(None, len(self.origin), dtype=DTYPES[column.kind], eager=True)
        if header is None:
            if column.required and not (column.name == "passed" and "score" in self.found):
                raise InputError(self.path, f"no column for {column.name}", self._choices(column))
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


def read_table(sources: list[Source], columns: list[Column]) -> pl.DataFrame:
    """The sources' rows, typed, with the `file` and `row` that each came from."""
    return pl.concat(Table(source, columns).typed() for source in sources)
