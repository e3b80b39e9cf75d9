"""A pandas or polars frame as a source. It is read as the same table in a file would be."""

from collections.abc import Collection
from typing import Any

import polars as pl
import polars.selectors as cs

from routeaudit.config.source import FormatName, Source
from routeaudit.errors import InputError
from routeaudit.readers.grid import without_nesting
from routeaudit.readers.json_records import ROW, as_text


class FrameSource(Source):
    """Its `path` only names it in messages."""

    frame: Any
    format: FormatName | None = "table"

    def grid(self, known: Collection[str]) -> pl.DataFrame:
        """As `read_grid` gives it. Rows are numbered by position, from 0."""
        frame = self.frame if isinstance(self.frame, pl.DataFrame) else self._from_pandas()
        if frame.is_empty():
            raise InputError(self.path, "there are no rows of data", "Pass a frame that has some.")
        flat = without_nesting(frame.lazy(), known).collect().fill_nan(None)
        flat = flat.with_columns(cs.duration().dt.total_seconds(fractional=True))
        # A blank turns a column of whole numbers into floats, and the id 7 is not "7.0".
        text = flat.cast(pl.String).with_columns(
            pl.col(name).str.strip_suffix(".0") for name in flat.select(cs.float()).columns
        )
        return text.with_row_index(ROW)

    def _from_pandas(self) -> pl.DataFrame:
        indexed_by = [name for name in self.frame.index.names if name not in (None, *self.frame)]
        frame = self.frame.reset_index(indexed_by) if indexed_by else self.frame
        if frame.columns.nlevels > 1 or frame.columns.has_duplicates:
            problem = "the columns have several levels, or two have one name"
            raise InputError(self.path, problem, "Give each column a name of its own.")
        return pl.DataFrame(_series(cells).alias(str(name)) for name, cells in frame.items())


def _series(cells: Any) -> pl.Series:
    values = cells.to_numpy()
    if values.dtype.kind in "biuf":
        return pl.Series(values)
    if values.dtype.kind == "m":
        return pl.Series(cells.dt.total_seconds().to_numpy())
    texts = (
        None if blank else as_text(value)
        for value, blank in zip(cells.tolist(), cells.isna().tolist(), strict=True)
    )
    return pl.Series(values=[*texts], dtype=pl.String)
