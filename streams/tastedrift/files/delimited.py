"""CSV, TSV and their kin. Polars would be faster, but fails a whole file for one stray quote."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, repeat

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import Block, BrokenRow
from tastedrift.files.header import WITHIN_LINES, Header, find_header
from tastedrift.files.layouts import layout_of
from tastedrift.files.names import Shape
from tastedrift.files.sources import BLOCK_BYTES, NOT_TEXT, Opened
from tastedrift.records.refusals import Refusal
from tastedrift.records.settings import InputSettings

_SEPARATORS = (",", ";", "\t", "|", "::")


def read_delimited(file: Opened, shape: Shape, settings: InputSettings) -> Iterator[Block]:
    csv.field_size_limit(2**31 - 1)  # a long cell is one refused record, not a refused file
    layout = layout_of(file, shape)
    text = file.text(settings.encoding or (layout.encoding if layout else ""))
    lines = list(islice(text, WITHIN_LINES))
    if lines and "\0" in lines[0]:
        raise TastedriftError(f"this is no table, or is not in its encoding; {NOT_TEXT}")
    if layout and not _by_number(shape, settings):
        skip, separator = 0, layout.separator
        header = Header.of(layout.names, shape, InputSettings(time_format=settings.time_format))
        header.mapping = replace(header.mapping, settings=settings)
    else:
        layout = None
        skip, separator, header = _header(lines, shape, settings)
    first, lines = skip + 1, lines[skip:]
    while lines := lines + (more := text.readlines(BLOCK_BYTES)):
        rows = _Rows(separator, len(header.names), quoting=not layout and len(separator) == 1)
        used = rows.read(lines, first, may_go_on=bool(more))
        cells = layout.rewrite(rows.cells) if layout else rows.cells
        yield header.block(rows.lines, cells, rows.broken)
        first, lines = first + used, lines[used:]


def _header(lines: list[str], shape: Shape, settings: InputSettings) -> tuple[int, str, Header]:
    """How many lines come before the rows, the separator, and the header."""
    ways = [
        (number, separator, _split(line, separator))
        for number, line in enumerate(lines, 1)
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True)
        if len(line) < 100_000 and (separator in line or separator == ",")
    ]
    if ways and _by_number(shape, settings):
        _, separator, cells = next((way for way in ways if len(way[2]) > 1), ways[0])
        return 0, separator, Header.of([str(n + 1) for n in range(len(cells))], shape, settings)
    if lines and not ways:
        raise TastedriftError("its lines are too long for a header")
    index, header = find_header((cells for _, _, cells in ways), shape, settings)
    return ways[index][0], ways[index][1], header


def _by_number(shape: Shape, settings: InputSettings) -> bool:
    """A file with no header is read by giving the numbers of its columns."""
    return str(shape.given(settings).get(shape.required[0])).isdigit()


def _split(line: str, separator: str) -> list[str]:
    if len(separator) > 1:
        return line.rstrip("\n").split(separator)
    return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), [])


@dataclass
class _Rows:
    separator: str
    width: int
    quoting: bool
    lines: Sequence[int] = ()
    cells: list[list[str]] = field(default_factory=list)
    broken: list[BrokenRow] = field(default_factory=list)

    def read(self, lines: list[str], first: int, may_go_on: bool) -> int:
        """Returns how many of the lines it took. The rest start a cell that later lines may end."""
        separator, width, whole = self.separator, self.width, "".join(lines)
        has_quotes = self.quoting and '"' in whole
        if not has_quotes and set(map(str.count, lines, repeat(separator))) == {width - 1}:
            cells = whole.removesuffix("\n").replace(separator, "\n").split("\n")
            self.lines = range(first, first + len(lines))
            self.cells = [cells[place::width] for place in range(width)]
            return len(lines)
        numbers, rows, used = [], [], 0
        for start, used, row in self._quoted(lines, may_go_on) if has_quotes else self._bare(lines):
            if row is not None and len(row) == width:
                rows.append(row)
            elif row is not None and not "".join(row[width:]).strip():
                rows.append((row + [""] * width)[:width])
            else:
                why = f"{len(row)} cells under {width} column names" if row else "a stray quote"
                text = "".join(lines[start:used]).rstrip("\n").encode()
                self.broken.append((first + start, text, Refusal("malformed", why)))
                continue
            numbers.append(first + start)
        self.lines, self.cells = numbers, [[row[place] for row in rows] for place in range(width)]
        return used

    def _bare(self, lines: list[str], at: int = 0) -> Iterator[tuple[int, int, list[str] | None]]:
        for index, line in enumerate(lines, at):
            yield index, index + 1, line.rstrip("\n").split(self.separator)

    def _quoted(
        self, lines: list[str], may_go_on: bool
    ) -> Iterator[tuple[int, int, list[str] | None]]:
        """Each row's first line, the line after it, and its cells."""
        at, separator = 0, self.separator
        while at < len(lines):
            rest, base = map(lines.__getitem__, range(at, len(lines))), at
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    end = base + reader.line_num
                    if end > at + 1 and all(self._is_row(line) for line in lines[at:end]):
                        break  # two stray quotes, which would swallow the rows between them
                    yield at, end, row
                    at = end
                else:
                    return
            except csv.Error:
                unended = base + reader.line_num == len(lines)
                if unended and may_go_on and sum(map(len, lines[at:])) < BLOCK_BYTES:
                    return
            yield at, at + 1, self._with_stray_quote(lines[at])
            at += 1

    def _is_row(self, line: str) -> bool:
        return self.width > 1 and line.count(self.separator) == self.width - 1

    def _with_stray_quote(self, line: str) -> list[str] | None:
        if self.separator == "\t":  # in TSV proper, a quote is a character like any other
            return line.rstrip("\n").split("\t")
        row = _split(line, self.separator)
        return row if line.count('"') % 2 == 0 and len(row) == self.width else None
