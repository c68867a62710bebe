"""Results as flat Parquet tables: one for each kind of record, and one for each list in it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import polars as pl
from msgspec import inspect

from tastedrift.records.shapes import Member, member, members, shape_of

_AT_ONCE = 50_000
_TYPES: dict[type, pl.DataType] = {
    inspect.StrType: pl.String(),
    inspect.IntType: pl.Int64(),
    inspect.FloatType: pl.Float64(),
    inspect.BoolType: pl.Boolean(),
}
_OF_TOPICS = ("before", "now", "predicted", "lifecycle", "themes")
_COLUMN_NAMES = {"preferences": {"key": "attribute", "key_2": "value", "value": "label"}}

Columns = dict[str, tuple[Member, list[Any]]]


def to_parquet(lines: Path, declared: Any, keys: tuple[str, ...]) -> None:
    """Replace a JSON Lines file with tables beside it. Those of its lists start with `keys`."""
    shape, parts = shape_of(declared), dict[str, list[Path]]()
    with lines.open("rb") as file:
        while (records := list(map(orjson.loads, islice(file, _AT_ONCE)))) or not parts:
            for name, columns in _tables(lines.stem, shape, records, keys):
                some = parts.setdefault(name, [])
                some.append(lines.with_name(f"{name}.{len(some)}.part"))
                pl.DataFrame([_series(n, *column) for n, column in columns.items()]).write_parquet(
                    some[-1], compression="lz4"
                )
    for name, some in parts.items():
        table = pl.scan_parquet(some, glob=False, hive_partitioning=False)
        table.sink_parquet(lines.with_name(f"{name}.parquet"))
    for path in (lines, *(path for some in parts.values() for path in some)):
        path.unlink()


def _tables(
    name: str, shape: Member, records: list[Any], keys: tuple[str, ...]
) -> Iterator[tuple[str, Columns]]:
    columns = _spread("", shape, records)
    flat = {field: column for field, column in columns.items() if type(column[0].type) in _TYPES}
    yield name, flat
    for field in (field for field in columns if field not in flat):
        if field == "headers":  # of a dead letter; the rows of a file have none
            continue
        table = {key: flat[key] for key in keys} | {field: columns[field]}
        while nested := [n for n, (one, _) in table.items() if type(one.type) not in _TYPES]:
            table = _explode(table, nested[0], "topic" if nested[0] in _OF_TOPICS else "value")
        names = _COLUMN_NAMES.get(field, {})
        table = {names.get(column, column): cells for column, cells in table.items()}
        yield f"{name}-{field.replace('_', '-')}", table


def _spread(name: str, shape: Member, values: list[Any]) -> Columns:
    """A column of records as a column for each of their fields."""
    if not isinstance(shape.type, inspect.TypedDictType):
        return {name: (shape, values)}
    columns: Columns = {}
    for field, inner in members(shape.type).items():
        columns |= _spread(field, inner, [value.get(field) if value else None for value in values])
    return columns


def _explode(table: Columns, name: str, element: str) -> Columns:
    """A row for each element of the lists or tables in one column."""
    shape, values = table.pop(name)
    owners = [row for row, value in enumerate(values) for _ in value or ()]
    rows = {n: (one, [cells[row] for row in owners]) for n, (one, cells) in table.items()}
    filled = list(filter(None, values))
    if isinstance(shape.type, inspect.ListType):
        rows[_free("rank", rows)] = shape_of(int), [n + 1 for v in filled for n in range(len(v))]
        inner, cells = shape.type.item_type, [one for value in filled for one in value]
    else:
        assert isinstance(shape.type, inspect.DictType)
        key = "topic" if element == "topic" else "key"
        rows[_free(key, rows)] = shape_of(str), [one for value in filled for one in value]
        inner, cells = shape.type.value_type, [one for value in filled for one in value.values()]
        element = "value"
    for field, column in _spread(element, member(inner), cells).items():
        rows[_free(field, rows)] = column
    return rows


def _free(name: str, taken: Columns) -> str:
    return _free(f"{name}_2", taken) if name in taken else name


def _series(name: str, shape: Member, values: list[Any]) -> pl.Series:
    series = pl.Series(name, values, _TYPES[type(shape.type)], strict=False)
    if shape.is_time:
        return series.str.to_datetime("%+", time_unit="us", time_zone="UTC")
    return series
