"""A table's header: finding it under any title, and the blocks of the rows below it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import Block, BrokenRow
from tastedrift.files.cells import read_cells
from tastedrift.files.names import CATALOG, LOG, MissingField, Shape, find_mapping, usual_columns
from tastedrift.records.mapping import Mapping
from tastedrift.records.refusals import Refusal
from tastedrift.records.settings import InputSettings

WITHIN_LINES = 50
_CLOCK = re.compile(r"\s*\d\d?:\d\d(:[\d.,]+)?\s*([ap]m)?\s*", re.IGNORECASE)
_SMALL = re.compile(r"\s*\d{1,7}([.,]\d*)?\s*")


@dataclass
class Header:
    names: list[str]
    mapping: Mapping
    shape: Shape

    @classmethod
    def of(cls, names: Sequence[str], shape: Shape, settings: InputSettings) -> "Header":
        paths = [(name,) for name in names]
        mapping = find_mapping(shape, paths, settings, shape.preset_for(settings, ()))
        return cls(list(names), mapping, shape)

    def block(self, lines: Sequence[int], cells: list[list[str]], broken: list[BrokenRow]) -> Block:
        """`cells` are whole columns. Empty rows and repeats of the header are left out."""
        no_data = {"", self.names[0].strip()}
        if lines and not no_data.isdisjoint(map(str.strip, cells[0])):
            keep = [
                first.strip() not in no_data or self._has_data([column[row] for column in cells])
                for row, first in enumerate(cells[0])
            ]
            lines, cells = _only(keep, lines, cells)
        if self.shape is CATALOG and (notes := _notes(cells)):
            why = Refusal("malformed", "one cell alone, which is unlike the ids around it")
            broken = sorted(
                [*broken, *((lines[row], cells[0][row].encode(), why) for row in notes)],
                key=lambda row: row[0],
            )
            lines, cells = _only([row not in notes for row in range(len(lines))], lines, cells)
        columns = dict(zip(self.names, cells, strict=True))
        mapping = self.mapping = self._with_true_time(columns)
        return Block(mapping, lines, lambda: read_cells(mapping, columns.get), broken)

    def _has_data(self, row: list[str]) -> bool:
        cells = [cell.strip() for cell in row]
        return any(cells) and cells != [name.strip() for name in self.names]

    def _with_true_time(self, columns: dict[str, list[str]]) -> Mapping:
        """Beside another column of times, one named `time` may be a time of day or a duration."""
        mapping = self.mapping
        match mapping.sources.get("time"):
            case ((((str(name),),),),) if "time" not in mapping.settings.fields:
                others = usual_columns(LOG, "time", [(one,) for one in self.names if one != name])
                cells = list(filter(None, columns.get(name, [])[:WITHIN_LINES]))
                if len(others) == 1 and any(map(_CLOCK.fullmatch, cells)):
                    joined = (others[0], (name,))
                    return replace(mapping, sources=mapping.sources | {"time": ((joined,),)})
                if others and cells and all(map(_SMALL.fullmatch, cells)):
                    raise TastedriftError(
                        f"columns {name!r} and {others[0][0]!r} could both be time; "
                        "choose with --field time=COLUMN"
                    )
        return mapping


def _only(
    keep: list[bool], lines: Sequence[int], cells: list[list[str]]
) -> tuple[list[int], list[list[str]]]:
    return list(compress(lines, keep)), [list(compress(column, keep)) for column in cells]


def _notes(cells: list[list[str]]) -> set[int]:
    """Rows such as `Total` or `3 rows selected`. An item needs only an id, so what tells them
    from an item with nothing else is the kinds of characters in the other rows' ids."""
    alone = set(range(len(cells[0])))
    for column in cells[1:]:
        alone = {row for row in alone if not column[row].strip()}
    looks = {_look(cell) for row, cell in enumerate(cells[0] if alone else ()) if row not in alone}
    return {row for row in alone if looks and _look(cells[0][row]) not in looks}


def _look(cell: str) -> tuple[bool, ...]:
    return tuple(any(map(kind, cell.strip())) for kind in (str.isdigit, str.isalpha, str.isspace))


def find_header(
    rows: Iterable[Sequence[str]], shape: Shape, settings: InputSettings
) -> tuple[int, Header]:
    """The first of the rows that names the required fields, and its index."""
    nearest: tuple[tuple[int, ...], MissingField] | None = None
    best: tuple[int, Header] | None = None
    for index, row in enumerate(rows):
        if not (width := sum(bool(cell.strip()) for cell in row)):
            continue
        try:
            header = Header.of(row, shape, settings)
        except MissingField as error:
            distance = (error.missing, -error.found, -width)
            if nearest is None or distance < nearest[0]:
                nearest = distance, error
        else:
            if len(header.mapping.sources) > 1:
                return index, header
            best = best or (index, header)  # a title such as "Product" has one usual name too
    if best:
        return best
    raise nearest[1] if nearest else TastedriftError("the file is empty")
