"""Which of a table's headers stands for a canonical column. Where two may, the user must say."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

import polars as pl

from routeaudit.config.source import Source
from routeaudit.documents import parsed
from routeaudit.errors import InputError, suggest
from routeaudit.readers.json_records import ROW
from routeaudit.stats.groups import MIN_GROUPS
from routeaudit.tables.columns import Column, as_numbers, filled, header_key, yes_or_no
from routeaudit.words import listing

# These as often mean something else: a row's own id, a call that worked, a latency.
VAGUE = {"id", "success", "result", "outcome", "time", "date"}
SAMPLED_OBJECTS, DEEPEST = 30, 4
# A spreadsheet's number for the first day of 2020. No model's log is older.
FIRST_DAY = 43_831
_GRADE = re.compile(
    r"(?i)score|correct|pass|grade|reward|accuracy|solved|match|rating|verdict|^(acc|em|f1)$"
)
_DATE, _CLOCK = r"^\d{4}-\d\d-\d\d", r"^\d\d?:\d\d"


class Headers:
    def __init__(self, grid: pl.DataFrame, source: Source, is_frame: bool) -> None:
        self.grid, self._source, self._is_frame = grid, source, is_frame
        self.names = [header for header in grid.columns if header != ROW]
        self._taken = set(map(header_key, source.columns.values()))
        self._paths = {".".join(path): path for name in self.names for path in self._inside(name)}
        self._objects = {path[0] for path in self._paths.values()}
        self.fields = [name for name in self.names if name not in self._objects] + [*self._paths]
        """The headers, with a column of JSON objects replaced by the paths into it."""

    def cells(self, field: str) -> pl.Series:
        if field not in self.grid:
            header, *keys = self._paths[field]
            self._add(field, header, keys)
        return self.grid[field]

    def of(self, column: Column) -> str | None:
        if wanted := self._source.columns.get(column.name):
            if header := self._spelled(wanted, column) or self._nested(wanted):
                return header
            self._refuse(column, f"no column is headed '{wanted}'")
        usual = [name for name in column.spellings if header_key(name) not in self._taken]
        found = (self._spelled(name, column) or self._nested(name) for name in usual)
        fitting = [
            h for h in dict.fromkeys(found) if h and (column.required or self.grid[h].count())
        ]
        if column.name == "group":  # A column such as `project` may be the same on every row.
            fitting.sort(key=lambda header: self.grid[header].n_unique() < MIN_GROUPS)
        if column.is_varied:
            fitting.sort(key=lambda h: (header_key(h) != column.name, -self.grid[h].n_unique()))
        fitting.sort(key=lambda header: (header_key(header) in VAGUE, header in self._objects))
        if fitting and column.name == "time":
            return self._time(column, fitting)
        if fitting and column.is_decisive:
            self._refuse_a_guess(column, fitting)
        return fitting[0] if fitting else None

    def beside(self, header: str, column: Column) -> str | None:
        """The field that fits the column's pattern, within the same object as this header."""
        place = header[: header.rfind(".") + 1]
        near = (f for f in self._free() if (f.startswith(place) if place else f in self.names))
        fitting = [
            field
            for field in near
            if re.fullmatch(column.pattern, header_key(field.removeprefix(place)))
            and as_numbers(self.cells(field)).sum()
        ]
        if fitting:
            self._refuse_rivals(column, fitting[0], self._unlike(fitting[0], fitting))
        return fitting[0] if fitting else None

    def how_to_name(self, name: str) -> str:
        has = f"It has {listing(self.fields, 16)}."
        if self._is_frame:
            return f"{has} Rename one of them to {name}."
        example = f"{{path: {self._source.location}, columns: {{{name}: HEADER}}}}"
        return f"{has} Name one in the study file: {example}."

    def _free(self) -> list[str]:
        return [field for field in self.fields if header_key(field) not in self._taken]

    def _inside(self, header: str) -> Iterator[tuple[str, ...]]:
        """From rows all over the table, since a failed call's record has fewer fields."""
        objects = self.grid[header].filter(self.grid[header].str.starts_with('{"'))
        if 2 * len(objects) > self.grid[header].count():
            for cell in objects.gather_every(len(objects) // SAMPLED_OBJECTS + 1):
                yield from (path for path in _leaves(parsed(cell), (header,)) if path[1:])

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
        alike = (field for field in self._paths if header_key(field) == header_key(path))
        if field := path if path in self._paths else next(alike, None):
            return field if self.cells(field).count() else None
        header, *steps = [*filter(None, re.split(r"[.\[\]]", path))] or [path]
        if not steps or header not in self.names:
            return None
        self._add(path, header, [int(s) if re.fullmatch(r"-?\d+", s) else s for s in steps])
        return path if self.grid[path].count() else None

    def _add(self, name: str, header: str, steps: Iterable[str | int]) -> None:
        query = "".join(f"[{json.dumps(step, ensure_ascii=False)}]" for step in steps)
        self.grid = self.grid.with_columns(
            pl.col(header).str.json_path_match(f"${query}").alias(name)
        )

    def _time(self, column: Column, fitting: list[str]) -> str:
        """A column headed `time` may be a latency, or the hour of a `date` beside it."""
        first, cells = fitting[0], filled(self.grid[fitting[0]])
        if header_key(first) != "time" or cells.is_empty():
            return first
        if fitting[1:] and cells.str.contains(_CLOCK).all():
            moment = pl.concat_str(fitting[1], first, separator=" ", ignore_nulls=True)
            self.grid = self.grid.with_columns(moment.alias(both := f"{fitting[1]} + {first}"))
            return both
        numbers = as_numbers(cells)
        if (numbers < FIRST_DAY).any():
            self._refuse(column, f"`{first}` has small numbers, so it may be a latency")
        if (numbers < 10 * FIRST_DAY).any():
            dates = [name for name in self.names if self.grid[name].str.contains(_DATE).any()]
            self._refuse_rivals(column, first, fitting[1:] + dates)
        return first

    def _refuse_a_guess(self, column: Column, fitting: list[str]) -> None:
        first, is_vague = fitting[0], header_key(fitting[0]) in VAGUE
        alike = (h for h in fitting if (header_key(h) in VAGUE) == is_vague)
        rivals = self._unlike(first, (h for h in alike if h not in self._objects))
        if header_key(first) == column.name and not is_vague:
            # Our own name settles it, unless that would miss a larger bill.
            bills = as_numbers(self.grid[first]).fill_null(0) * 1.001
            larger = (h for h in rivals if (as_numbers(self.grid[h]) > bills).any())
            rivals = [*larger] if column.name == "cost" else []
        if column.name == "passed" and is_vague:
            rivals += [f for f in self._free() if _GRADE.search(f.rpartition(".")[2])]
            self._refuse_a_calls_success(column, first, rivals)
        self._refuse_rivals(column, first, rivals)

    def _refuse_a_calls_success(self, column: Column, header: str, rivals: list[str]) -> None:
        cells, said = self.grid[header], yes_or_no(self.grid[header])
        words = filled(cells).str.to_lowercase()
        if not said.count() or not (
            header_key(header) == "success" or words.is_in(["ok", "success"]).any()
        ):
            return
        errors = (self.cells(field) for field in self.fields if header_key(field) == "error")
        if said.all():
            problem = f"`{header}` is true on every row"
        elif any(len(filled(error.filter(~said))) == (~said).sum() for error in errors):
            problem = f"`{header}` is false only where there is an `error`"
        else:
            return
        others = f", and the grade may be {listing(rivals, 4)}" if rivals else ""
        self._refuse(column, f"{problem}, so it may only say that the call worked{others}")

    def _unlike(self, first: str, others: Iterable[str]) -> list[str]:
        return [h for h in others if not self.grid[h].equals(self.grid[first], check_names=False)]

    def _refuse_rivals(self, column: Column, first: str, rivals: list[str]) -> None:
        if len(each := dict.fromkeys([first, *rivals])) > 1:
            self._refuse(column, f"{listing(each, 5)} may each be `{column.name}`")

    def _refuse(self, column: Column, problem: str) -> NoReturn:
        raise InputError(self._source.location, problem, self.how_to_name(column.name))


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict) and len(path) <= DEEPEST:
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif value is not None:
        yield path


def refuse_unknown_names(source: Source, columns: list[Column]) -> None:
    names = [column.name for column in columns]
    for name in source.columns.keys() - names:
        raise InputError(source.location, f"`columns:` has no '{name}'", suggest(name, names))
