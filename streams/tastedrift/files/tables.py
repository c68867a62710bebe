"""Tables become JSON records, so that a file, a frame and a topic go through one decoder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tastedrift.errors import TastedriftError
from tastedrift.records.interactions import Interaction
from tastedrift.records.items import Item

_LISTS = ("item_id", "shown")
_NUMBERS = ("rating", "comment_level")


@dataclass(frozen=True)
class Shape:
    """The fields that a table's columns may stand for."""

    fields: tuple[str, ...]
    required: tuple[str, ...]
    other_names: dict[str, str]

    def match(self, header: Sequence[str]) -> dict[str, int]:
        """The column of each field that has one. Case, spaces and underscores do not matter."""
        keys = [_key(name) for name in header]
        columns = {}
        for name in self.fields:
            own = [i for i, key in enumerate(keys) if key == _key(name)]
            places = own or [i for i, key in enumerate(keys) if self.other_names.get(key) == name]
            if len(places) > 1:
                rivals = " and ".join(repr(header[i]) for i in places)
                raise TastedriftError(f"columns {rivals} could both be {name}; rename one")
            if places:
                columns[name] = places[0]
        return columns

    def missing(self, header: Sequence[str]) -> list[str]:
        return [name for name in self.required if name not in self.match(header)]


_MOVIELENS = {"movieid": "item_id", "timestamp": "time", "genres": "topics"}
LOG = Shape(Interaction.__struct_fields__, ("user_id", "time"), _MOVIELENS)
CATALOG = Shape(Item.__struct_fields__, ("item_id", "topics"), _MOVIELENS)


def to_records(table: pl.DataFrame, shape: Shape) -> list[bytes]:
    """One JSON object for each row of a table whose columns are named after the shape's fields."""
    cells = [_cell(table[name], shape).alias(name) for name in table.columns]
    encoded = table.select(pl.struct(cells).struct.json_encode().cast(pl.Binary))
    return encoded.to_series().to_list()


def from_frame(frame: Any) -> pl.DataFrame:
    """A Polars frame as it is, or a pandas one converted without needing PyArrow."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    columns = []
    for name, cells in frame.items():
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
            columns.append(pl.Series(str(name), cells.to_numpy(), nan_to_null=True))
        else:
            values = cells.astype(object).where(cells.notna(), None).tolist()
            columns.append(pl.Series(str(name), values, strict=False))
    return pl.DataFrame(columns)


def name_columns(table: pl.DataFrame, shape: Shape) -> pl.DataFrame:
    if missing := shape.missing(table.columns):
        raise TastedriftError(f"the table has no column {missing[0]}, only {table.columns}")
    columns = shape.match(table.columns)
    return table.select(pl.nth(place).alias(name) for name, place in columns.items())


def _cell(column: pl.Series, shape: Shape) -> pl.Expr:
    cell = pl.col(column.name)
    if column.dtype in (pl.Date, pl.Datetime):
        return cell.dt.to_string("iso:strict")
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cell
    cell = cell.cast(pl.String).str.strip_chars().replace("", None)
    if column.name in _NUMBERS:
        # No rating runs into thousands, so a comma can only be the decimal mark.
        cell = cell.str.replace(",", ".", literal=True)
    several = shape is LOG and column.name in _LISTS
    if several and (column.name == "shown" or column.cast(pl.String).str.contains("[|]").any()):
        return cell.str.split("|").list.eval(pl.element().str.strip_chars())
    return cell


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
