"""Typed tables: data frames and Parquet."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import Block
from tastedrift.files.cells import read_cells
from tastedrift.files.names import Shape, find_mapping
from tastedrift.files.sources import Opened
from tastedrift.files.time_column import TimeColumn
from tastedrift.records.mapping import Column, Columns, Mapping, to_json
from tastedrift.records.paths import Path
from tastedrift.records.settings import InputSettings
from tastedrift.records.times import from_seconds
from tastedrift.settings import Settings

_AT_ONCE = 100_000
_TEXT = (pl.String, pl.Categorical, pl.Enum)


def from_frame(frame: Any) -> pl.DataFrame:
    """A Polars frame as it is, or a pandas one converted without needing PyArrow."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    columns = []
    for name, cells in frame.items():
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
            columns.append(pl.Series(str(name), cells.to_numpy(), nan_to_null=True))
        elif cells.dtype.kind == "M" and (zone := str(cells.dt.tz or "")) in ("", "UTC"):
            times = pl.Series(str(name), cells.to_numpy("datetime64[us]"))
            columns.append(times.dt.replace_time_zone(zone or None))
        else:
            values = cells.astype(object).where(cells.notna(), None).tolist()
            columns.append(pl.Series(str(name), values, strict=False))
    return pl.DataFrame(columns)


def to_records(table: pl.DataFrame, shape: Shape, settings: Settings) -> list[bytes]:
    """One JSON object for each row, so that a frame and a topic go through one decoder.

    Raises TastedriftError if it is in doubt which column stands for a field, or what a time means.
    """
    mapping = find_mapping(shape, _names(table.schema), settings, shape.preset_for(settings, ()))
    columns = _columns(mapping, table)
    if given := columns.get("time"):
        times = TimeColumn(settings.time_format, settings.zone, from_seconds(time.time()))
        columns["time"] = times.read(given, range(1, len(given) + 1))[0]
        if not times.settle():
            columns["time"] = times.read(given, range(1, len(given) + 1))[0]
    return to_json(columns, len(table))


def read_parquet(file: Opened, shape: Shape, settings: InputSettings) -> Iterator[Block]:
    """A row's number, from 1, stands for its line."""
    try:
        source = file.raw.name if file.stream is file.raw else file.stream.read()
        table = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        schema = table.collect_schema()
        preset = shape.preset_for(settings, schema)
        if preset and preset.unwrap:
            raise TastedriftError("this preset is read from JSON; for Parquet, name the fields")
        mapping = find_mapping(shape, _names(schema), settings, preset)
        table = table.select(pl.nth(i) for i, name in enumerate(schema) if name in mapping.roots)
        lines = range(1)
        for rows in table.collect_batches(chunk_size=_AT_ONCE):
            lines = range(lines.stop, lines.stop + len(rows))
            yield Block(mapping, lines, partial(_columns, mapping, rows))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise TastedriftError(f"damaged or cut short: {error!s:.200}") from None


def _names(schema: Any, above: Path = ()) -> list[Path]:
    names: list[Path] = []
    for name, kind in schema.items():
        nested = isinstance(kind, pl.Struct) and name != "attributes"
        names += _names(kind.to_schema(), (*above, name)) if nested else [(*above, name)]
    return names


def _columns(mapping: Mapping, table: pl.DataFrame) -> Columns:
    schema = table.schema
    return read_cells(
        mapping,
        lambda name: _values(table[name]) if name in schema else None,
        lambda name: schema[name] in _TEXT,
    )


def _values(column: pl.Series) -> Column:
    if column.dtype in _TEXT:
        column = column.cast(pl.String).fill_null("") if column.has_nulls() else column
    elif column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.to_string("iso:strict")
    elif column.dtype == pl.Binary:
        return [None if cell is None else cell.decode(errors="backslashreplace") for cell in column]
    elif column.dtype.is_float() and column.is_nan().any():
        column = column.fill_nan(None)
    return column.to_list()
