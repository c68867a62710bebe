"""A log, sorted by time."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import BrokenRow
from tastedrift.files.names import LOG
from tastedrift.files.reader import read_blocks
from tastedrift.files.scan import Scan
from tastedrift.files.sorting import Rows, Sorter
from tastedrift.files.sources import Sources
from tastedrift.files.time_column import TimeColumn
from tastedrift.records.interactions import Batch, decode_parts
from tastedrift.records.mapping import Mapping
from tastedrift.records.refusals import Refusal
from tastedrift.records.times import NO_TIME, from_seconds
from tastedrift.settings import Settings

_SLICE_ROWS = 100_000
_BATCH_BYTES = 80 << 20
_FEW_RATINGS, _RATINGS_SHARE = 3, 0.05


class RatingsTooHigh(TastedriftError):
    def __init__(self, message: str, highest: float) -> None:
        super().__init__(message)
        self.highest = highest


@dataclass
class Log:
    """Rows in the order of their times, and of the files where times are equal.

    Rows with no usable user or time come first.
    """

    path: Path
    """What the user named, or the first of several."""
    files: list[Path]
    broken: list[tuple[Path, BrokenRow]]
    passed_over: int
    span: tuple[int, int]
    now: int
    mapping: Mapping
    time_format: str | None
    _sorted: Sorter

    def __len__(self) -> int:
        return self._sorted.count

    def slices(self, rows: int = _SLICE_ROWS) -> Iterator[Rows]:
        """A row that is not usable has NO_TIME. `file` is an index into `files`."""
        return self._sorted.slices(rows)

    def in_parts(self, settings: Settings, rows: int = 0) -> Iterator[tuple[Rows, Iterator[Batch]]]:
        """The slices, each with its records decoded part by part. Unless told, slices are as large
        as is safe: the engine gathers each user's state once for each."""
        for some in self.slices(rows or _BATCH_BYTES * len(self) // self._sorted.size + 1):
            yield (
                some,
                decode_parts(some.record, settings.zone, settings.rating_max, self.now, some.time),
            )

    def batches(self, settings: Settings, rows: int = 0) -> Iterator[tuple[Rows, Batch]]:
        return ((some, Batch.joined(parts)) for some, parts in self.in_parts(settings, rows))

    def refusals(
        self, rows: Rows, refused: list[tuple[int, Refusal]]
    ) -> list[tuple[Path, BrokenRow]]:
        """Refusals by their position in a slice, with the file, line and record of each."""
        return [
            (self.files[rows.file[at]], (int(rows.line[at]), rows.record[at], why))
            for at, why in refused
        ]

    def digest(self) -> str:
        """What a log is known by: a hash of its records in order, whatever its file is called."""
        digest = hashlib.sha256()
        for rows in self.slices():
            digest.update(b"\n".join(rows.record))
        return digest.hexdigest()[:16]

    def close(self) -> None:
        """Delete what was sorted on disk."""
        self._sorted.close()


def read_log(
    path: Path | Sequence[Path],
    settings: Settings,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Log:
    """Files, folders, or `-`. Raises TastedriftError if one cannot be read, or no row is usable."""
    with ExitStack() as cleanup:
        return read_sources(Sources(path, cleanup), settings, on_progress)


def read_sources(sources: Sources, settings: Settings, on_progress: Callable[[float], None]) -> Log:
    now = from_seconds(time.time())
    column = TimeColumn(settings.time_format, settings.zone, now)
    while True:
        with ExitStack() as unless_kept:
            scan = Scan(column, settings.rating_max, now)
            unless_kept.callback(scan.sorter.close)
            _read_all(sources, settings, scan, on_progress)
            try:
                if not column.settle():
                    continue
            except TastedriftError as error:
                raise TastedriftError(f"{sources.name}: {error}") from None
            _check_ratings(sources.name, scan)
            scan.sorter.finish()
            log = Log(
                sources.name,
                sources.paths,
                scan.broken,
                scan.passed_over,
                (scan.first, scan.last),
                now,
                scan.mapping or Mapping({}, settings),
                settings.time_format or column.order,
                scan.sorter,
            )
            if scan.last == NO_TIME:
                raise TastedriftError(f"{log.path} has no usable row{_cause(log, settings)}")
            for name in {name for name, place in settings.fields.items() if place} - scan.filled:
                logging.getLogger(__name__).warning(
                    "No row has %r, which is set as %s", settings.fields[name], name
                )
            unless_kept.pop_all()
            return log


def _read_all(
    sources: Sources, settings: Settings, scan: Scan, on_progress: Callable[[float], None]
) -> None:
    done, total = 0, sum(sources.sizes)
    if not total:
        raise TastedriftError(f"{sources.name}: the file is empty")
    for number, (path, size) in enumerate(zip(sources.paths, sources.sizes, strict=True)):
        with sources.open(path) as file:
            for block in read_blocks(file, LOG, settings):
                scan.take(path, number, block)
                on_progress((done + file.raw.tell()) / total)
        done += size


def _check_ratings(path: Path, scan: Scan) -> None:
    """A few are mistakes, and become dead letters. More are another scale."""
    count = scan.too_high.total()
    if count >= _FEW_RATINGS and count >= _RATINGS_SHARE * scan.rated:
        highest = max((r for r, n in scan.too_high.items() if n >= count / 100), default=0)
        highest = highest or max(scan.too_high)
        raise RatingsTooHigh(
            f"{path}: {count:,} of {scan.rated:,} ratings are above {scan.rating_max:g}; "
            f"if the best rating is {highest:g}, pass --rating-max {highest:g}",
            highest,
        )


def _cause(log: Log, settings: Settings) -> str:
    first = log.broken
    for rows, batch in islice(log.batches(settings, 1), 1):
        first = log.refusals(rows, batch.refused)
    for _, (line, _, why) in first:
        hint = "; --field time=COLUMN or --time-format may help" * (why.reason == "bad-time")
        return f"; line {line}: {why}{hint}"
    return f"; {log.passed_over:,} were passed over as no interactions" * bool(log.passed_over)
