"""Reads a CSV or JSON Lines file as chunks of JSON records, each with its line number."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import polars as pl

from tastedrift.errors import TastedriftError
from tastedrift.files.tables import Shape, to_records
from tastedrift.records.refusals import Refusal

_CHUNK_ROWS = 100_000
_HEADER_WITHIN = 30
_SEPARATORS = ",;\t|"

BrokenRow = tuple[int, bytes, Refusal]
"""A row that makes no record: its line, its text, and why."""


@dataclass
class Chunk:
    lines: list[int]
    records: list[bytes]
    broken: list[BrokenRow] = field(default_factory=list)


def read_records(
    path: Path, shape: Shape, on_progress: Callable[[float], None] = lambda _: None
) -> Iterator[Chunk]:
    """Raises TastedriftError if the file as a whole cannot be read."""
    with path.open("rb") as file:
        size = max(path.stat().st_size, 1)
        start = file.peek().removeprefix(codecs.BOM_UTF8).lstrip()
        is_json = start.startswith(b"{") or path.suffix.lower() in (".jsonl", ".ndjson")
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        try:
            for chunk in _read_json_lines(file) if is_json else _read_csv(text, shape):
                yield chunk
                on_progress(file.tell() / size)
        except UnicodeDecodeError:
            raise TastedriftError(f"{path} is not UTF-8 text; save it as UTF-8") from None
        except TastedriftError as error:
            raise TastedriftError(f"{path}: {error}") from None


def _read_json_lines(file: BinaryIO) -> Iterator[Chunk]:
    first = 1
    while lines := list(map(bytes.strip, islice(file, _CHUNK_ROWS))):
        if first == 1:
            lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
        numbers = [number for number, line in enumerate(lines, first) if line]
        yield Chunk(numbers, list(filter(None, lines)))
        first += len(lines)


def _read_csv(text: TextIO, shape: Shape) -> Iterator[Chunk]:
    csv.field_size_limit(2**31 - 1)  # a long cell is one refused record, not a refused file
    header_line, separator, header = _find_header(text, shape)
    columns, width = shape.match(header), len(header)
    # Polars would be faster, but fails the whole file for one stray quote or cell.
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    while True:
        chunk, rows, start = Chunk([], []), [], line
        try:
            for row in islice(reader, _CHUNK_ROWS):
                if len(row) != width and not "".join(row[width:]).strip() and "".join(row).strip():
                    row = (row + [""] * width)[:width]
                if len(row) > width and "".join(row).strip():
                    refusal = Refusal("malformed", f"{len(row)} cells under {width} column names")
                    chunk.broken.append((line, separator.join(row).encode(), refusal))
                elif len(row) == width and any(row) and row != header:
                    rows.append(row)
                    chunk.lines.append(line)
                line = header_line + reader.line_num + 1
        except csv.Error as error:
            raise TastedriftError(f"the row at line {line} has a stray quote: {error}") from None
        if line == start:
            return
        cells = {name: [row[place] for row in rows] for name, place in columns.items()}
        chunk.records = to_records(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)), shape)
        yield chunk


def _find_header(text: TextIO, shape: Shape) -> tuple[int, str, list[str]]:
    """Reads past any title to the line of column names. Returns its number, separator and names."""
    nearest: tuple[list[str], list[str]] | None = None
    for number, line in enumerate(islice(text, _HEADER_WITHIN), 1):
        for separator in _SEPARATORS if line.strip() else "":
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if not (missing := shape.missing(names)):
                return number, separator, names
            if nearest is None or len(missing) < len(nearest[0]):
                nearest = missing, names
    if nearest is None:
        raise TastedriftError("the file is empty")
    missing, names = nearest
    raise TastedriftError(f"no column named {' or '.join(missing)} among {str(names)[:200]}")
