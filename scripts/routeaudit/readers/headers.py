"""Which of a table's headers stands for a canonical column. Where two may, the user must say."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.readers.json_records import ROW
from routeaudit.stats.groups import MIN_GROUPS
from routeaudit.tables.columns import Column, header_key, yes_or_no
from routeaudit.words import listing

# These as often mean something else: a row's own id, a call that worked, a latency.
VAGUE = {"id", "success", "result", "outcome", "time", "date"}
_GRADE = re.compile(r"score|correct|pass|grade|reward|accuracy|resolved|solved", re.IGNORECASE)


class Headers:
    def __init__(self, grid: pl.DataFrame, source: Source, is_frame: bool) -> None:
        self.grid, self._source, self._is_frame = grid, source, is_frame
        self.names = [header for header in grid.columns if header != ROW]
        self._taken = set(map(header_key, source.columns.values()))

    def of(self, column: Column) -> str | None:
        if wanted := self._source.columns.get(column.name):
            if header := self._spelled(wanted, column) or self._nested(wanted):
                return header
            problem = f"no column is headed '{wanted}'"
            raise InputError(self._source.location, problem, self.how_to_name(column.name))
        usual = [name for name in column.spellings if header_key(name) not in self._taken]
        found = (self._spelled(name, column) or self._nested(name) for name in usual)
        fitting = [
            h for h in dict.fromkeys(found) if h and (column.required or self.grid[h].count())
        ]
        if column.name == "group":  # A column such as `project` may be the same on every row.
            fitting.sort(key=lambda header: self.grid[header].n_unique() < MIN_GROUPS)
        fitting.sort(key=lambda header: header_key(header) in VAGUE)
        if fitting and column.is_decisive:
            self._refuse_a_guess(column, fitting)
        return fitting[0] if fitting else None

    def how_to_name(self, name: str) -> str:
        has = f"It has {listing(self.names, 12)}."
        if self._is_frame:
            return f"{has} Rename one of them to {name}."
        example = f"{{path: {self._source.location}, columns: {{{name}: HEADER}}}}"
        return f"{has} Name one in the study file: {example}."

    def _spelled(self, name: str, column: Column) -> str | None:
        if name in self.names and name == self._source.columns.get(column.name):
            return name
        matches = [header for header in self.names if header_key(header) == header_key(name)]
        if len(matches) > 1:
            remedy = f"Choose one with `columns: {{{column.name}: HEADER}}`."
            raise InputError(
                self._source.location, f"{listing(matches)} are the same header", remedy
            )
        return matches[0] if matches else None

    def _nested(self, path: str) -> str | None:
        """A path such as `result.score` or `tries[-1]`, into a column of JSON, as a new column."""
        header, *steps = filter(None, re.split(r"[.\[\]]", path))
        if not steps or header not in self.names:
            return None
        query = "".join(
            f"[{s}]" if re.fullmatch(r"-?\d+", s) else f"[{json.dumps(s)}]" for s in steps
        )
        cells = self.grid[header].str.json_path_match(f"${query}")
        if not cells.count():
            return None
        self.grid = self.grid.with_columns(cells.alias(path))
        return path

    def _refuse_a_guess(self, column: Column, fitting: list[str]) -> None:
        first, is_vague = fitting[0], header_key(fitting[0]) in VAGUE
        if header_key(first) == column.name and not is_vague:
            return
        fields = [*self._fields()]
        alike = (h for h in fitting[1:] if (header_key(h) in VAGUE) == is_vague)
        alike = (h for h in alike if h in fields or h not in self.names)
        rivals = [h for h in alike if not self.grid[h].equals(self.grid[first], check_names=False)]
        remedy = self.how_to_name(column.name)
        if column.name == "passed" and is_vague:
            rivals += [
                name for name in fields if name != first and _GRADE.search(name.rpartition(".")[2])
            ]
            if header_key(first) == "success" and yes_or_no(self.grid[first]).all():
                others = f" The grade may be {listing(rivals, 4)}." if rivals else ""
                problem = f"`{first}` is true on every row, so it may only say that the call worked"
                raise InputError(self._source.location, problem, f"{remedy}{others}")
        if rivals:
            problem = f"{listing(dict.fromkeys([first, *rivals]), 5)} may each be `{column.name}`"
            raise InputError(self._source.location, problem, remedy)

    def _fields(self) -> Iterator[str]:
        """The headers that no setting has named, and those inside the first row's JSON."""
        for header in (name for name in self.names if header_key(name) not in self._taken):
            inner = None
            with suppress(ValueError, TypeError):
                inner = json.loads(self.grid[header][0])
            yield from (f"{header}.{key}" for key in inner) if isinstance(inner, dict) else [header]


def refuse_unknown_names(source: Source, columns: list[Column]) -> None:
    names = [column.name for column in columns]
    for name in source.columns.keys() - names:
        raise InputError(source.location, f"`columns:` has no '{name}'", suggest(name, names))
