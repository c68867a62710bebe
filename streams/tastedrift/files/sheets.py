"""Workbooks."""

from collections.abc import Iterator
from datetime import date, time
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import Block
from tastedrift.files.header import WITHIN_LINES, find_header
from tastedrift.files.names import LOG, Shape
from tastedrift.files.sources import Opened
from tastedrift.records.settings import InputSettings

_AT_ONCE = 50_000
_EXACT = 1e15  # a spreadsheet keeps fifteen digits


def read_workbook(file: Opened, shape: Shape, settings: InputSettings) -> Iterator[Block]:
    """The one sheet that has a log's columns, or a catalog's."""
    try:
        book = CalamineWorkbook.from_filelike(file.stream)
        chosen = [settings.sheet] if settings.sheet and shape is LOG else book.sheet_names
        if not set(chosen) <= set(book.sheet_names):
            raise TastedriftError(f"no sheet {settings.sheet!r} among {book.sheet_names}")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in chosen
        }
    except CalamineError as error:
        raise TastedriftError(f"not a workbook ({error}); if it is an archive, unpack it") from None
    found, errors = {}, []
    for name, rows in sheets.items():
        try:
            top = ([_text(cell) for cell in row] for row in rows[:WITHIN_LINES])
            found[name] = find_header(top, shape, settings)
        except TastedriftError as error:
            errors.append((len(rows), str(error)))
    if len(found) > 1 and shape is not LOG:  # the log's own sheet has items too
        found = {n: one for n, one in found.items() if "topics" in one[1].mapping.sources} or found
    if len(found) > 1:
        way_out = "choose with --sheet NAME" if shape is LOG else "save it as a file of its own"
        raise TastedriftError(f"the sheets {' and '.join(map(repr, found))} could be it; {way_out}")
    if not found:
        raise TastedriftError(max(errors, default=(0, "the workbook is empty"))[1])
    ((name, (index, header)),) = found.items()
    for start in range(index + 1, len(sheets[name]), _AT_ONCE):
        rows = sheets[name][start : start + _AT_ONCE]
        cells = [list(map(_text, column)) for column in zip(*rows, strict=True)]
        yield header.block(range(start + 1, start + 1 + len(rows)), cells, [])


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < _EXACT else f"{cell:.15E}"
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
