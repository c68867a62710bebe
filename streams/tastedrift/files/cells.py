"""The text of a table's cells, as the values that it stands for."""

import ast
import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import msgspec

from tastedrift.errors import TastedriftError
from tastedrift.records import limits
from tastedrift.records.mapping import Column, Columns, Mapping
from tastedrift.records.paths import paths_in
from tastedrift.records.refusals import quoted

_EMPTY = frozenset({"", "NULL", "null", "\\N", "NaN", "N/A", "#N/A", "<NA>"})
_NO_NUMBER = frozenset({"NA", "na", "n/a", "nan", "None", "-", "–", "—"})
_IDS = ("user_id", "item_id", "event_id", "shown")
_ROUNDED = re.compile(r"^\d[.,]\d+[Ee]\+\d\d$", re.MULTILINE)
_WHOLE = re.compile(r"[1-9]\d*[.,]0+|0[.,]0+")


def read_cells(
    mapping: Mapping,
    column_named: Callable[[str], Column | None],
    is_text: Callable[[str], bool] = lambda _: True,
) -> Columns:
    """Raises TastedriftError for cells that would be misread."""
    uses = {
        path[0]: name if len(path) == 1 else "nested"
        for name, source in reversed(mapping.sources.items())
        for path in paths_in(source)
    }
    is_log = "user_id" in mapping.sources

    def cleaned(name: str) -> Column | None:
        cells = column_named(name)
        if not cells or not is_text(name):
            return cells
        cells = list(map(str.strip, cells))
        if uses[name] == "topics" and name.strip().endswith(":token_seq"):
            return _tokens(cells)
        values = _values(name, uses[name], cells, is_log)
        if uses[name] == "topics" and not mapping.settings.topic_separator:
            _check_separator(name, {value for value in values if type(value) is str})
        return values

    return mapping.columns(cleaned)


def _values(name: str, field: str, cells: list[str], is_log: bool) -> Column:
    if field == "time":
        with suppress(ValueError):
            return list(map(int, cells))
    distinct = set(cells)
    changes: dict[str, Any] = dict.fromkeys(distinct & _EMPTY)
    distinct -= _EMPTY
    together = "\n" + "\n".join(distinct)
    if field in (*_IDS, "time") and "+" in together:
        for number in _ROUNDED.findall(together):
            if field != "time" or len(number) < 15:
                raise TastedriftError(
                    f"column {name!r} has {number}, a number that a spreadsheet has rounded; "
                    "export it again with the column as text"
                )
    if field in ("rating", "comment_level"):
        changes |= {cell: _number(cell) for cell in distinct}
    elif field in _IDS and all(map(_WHOLE.fullmatch, distinct)):
        # pandas saves a column of whole numbers like this once one of them is missing.
        changes |= {cell: cell.rstrip("0")[:-1] for cell in distinct}
    elif is_log and field in ("item_id", "shown") and (field == "shown" or "|" in together):
        lists = (cell for cell in distinct if field == "shown" or "|" in cell)
        changes |= {cell: [one.strip() for one in cell.split("|")] for cell in lists}
    can_nest = field in ("topics", "shown", "attributes", "nested") or (
        is_log and field == "item_id"
    )
    if can_nest and ("\n[" in together or "\n{" in together):
        nested = (cell for cell in distinct if cell[0] + cell[-1] in ("[]", "{}"))
        changes |= {cell: _nested(cell, field) for cell in nested}
    return list(map(changes.get, cells, cells)) if changes else cells


def _check_separator(name: str, cells: set[str]) -> None:
    """A comma may be part of a name. It is in doubt if the parts turn up in other cells too."""
    for sign in () if any("|" in cell for cell in cells) else ",;":
        parts = {cell: {part.strip() for part in cell.split(sign)} - {""} for cell in cells}
        seen = Counter(part for some in parts.values() for part in some)
        several = [cell for cell in cells if len(parts[cell]) > 1]
        lists = [cell for cell in several if sum(seen[part] > 1 for part in parts[cell]) > 1]
        if 2 * len(lists) > len(several):
            raise TastedriftError(
                f"{quoted(min(lists))} in column {name!r} could be one topic or several; "
                f"pass --topic-separator '{sign}' for several, or '|' for one"
            )


def _number(cell: str) -> float | str | None:
    with suppress(ValueError):
        # No rating runs into thousands, so a comma can only be the decimal mark.
        if abs(number := float(normalize("NFKC", cell).replace(",", "."))) < float("inf"):
            return number
    return None if cell in _NO_NUMBER else cell


def _nested(cell: str, field: str) -> Any:
    """A list or table as JSON, pandas or PostgreSQL write it."""
    if len(cell) > limits.RECORD_BYTES or cell.count("[") + cell.count("{") > limits.NESTING:
        return cell
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(cell) or None
    if cell[0] == "{" and field == "topics":
        with suppress(csv.Error):
            return next(csv.reader([cell[1:-1]], escapechar="\\"))
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        with warnings.catch_warnings(action="ignore"):
            # NumPy leaves out the commas, and Python would then join the names into one.
            value = ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", cell))
        return msgspec.json.decode(msgspec.json.encode(value))
    return cell


def _tokens(cells: list[str]) -> Column:
    """RecBole's sets put spaces between tokens, or commas where tokens have spaces."""
    between = ", " if any(", " in cell for cell in cells) else None
    return [[token.strip("'") for token in cell.split(between)] or None for cell in cells]
