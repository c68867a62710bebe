"""A log, sorted by time."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tastedrift.errors import TastedriftError
from tastedrift.files.reader import BrokenRow, read_records
from tastedrift.files.tables import LOG
from tastedrift.records.interactions import decode_interactions, decode_stamp
from tastedrift.records.times import from_seconds
from tastedrift.settings import Settings

_SCHEMA = pl.Schema({"line": pl.Int64, "record": pl.Binary, "user": pl.String, "time": pl.Int64})


@dataclass
class Log:
    """Rows in the order of their times, and of the file where times are equal.

    Rows with no usable user or time come first, with null for both.
    """

    path: Path
    rows: pl.DataFrame
    broken: list[BrokenRow]
    now: int

    @property
    def span(self) -> tuple[int, int]:
        times = self.rows["time"]
        return times[times.null_count()], times[-1]

    def chunks(self, rows: int) -> Iterator[pl.DataFrame]:
        return self.rows.iter_slices(rows)

    def digest(self) -> str:
        """What a log is known by: a hash of its records in order, whatever its file is called."""
        digest = hashlib.sha256()
        for chunk in self.chunks(100_000):
            digest.update(b"\n".join(chunk["record"].to_list()))
        return digest.hexdigest()[:16]


def read_log(
    path: Path, settings: Settings, on_progress: Callable[[float], None] = lambda _: None
) -> Log:
    """Raises TastedriftError if the file cannot be read, or has no usable row."""
    zone, now = settings.zone, from_seconds(time.time())
    parts, broken = [pl.DataFrame(schema=_SCHEMA)], []
    for chunk in read_records(path, LOG, on_progress):
        stamps = [decode_stamp(record, zone, now) for record in chunk.records]
        columns = [chunk.lines, chunk.records, [s[0] for s in stamps], [s[1] for s in stamps]]
        parts.append(pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)), _SCHEMA))
        broken += chunk.broken
    rows = pl.concat(parts).sort("time", maintain_order=True)
    if rows["time"].null_count() == len(rows):
        if len(rows):
            refused = decode_interactions(
                [rows["record"][0]], zone, settings.rating_max, now
            ).refused
            broken = [(rows["line"][0], b"", refused[0][1])]
        cause = f"; line {broken[0][0]}: {broken[0][2]}" if broken else ""
        raise TastedriftError(f"{path} has no usable row{cause}")
    return Log(path, rows, broken, now)
