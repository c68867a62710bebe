"""Rows put in the order of their times: in memory, or by DuckDB on disk once they are many."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tastedrift.errors import TastedriftError

IN_MEMORY_BYTES = 400 << 20
_ROW_OVERHEAD = 80
_SORTING_MEMORY = "700MB"
_ROW_GROUP = 100_000


class Rows(NamedTuple):
    time: NDArray[np.int64]
    file: NDArray[np.int32]
    line: NDArray[np.int64]
    record: list[bytes]


class Sorter:
    """`add` all rows, then `finish`. Equal times keep the order in which they were added.

    `size` is about what they all take in memory.
    """

    def __init__(self) -> None:
        self.count = self.size = 0
        self._held: list[Rows] = []
        self._spilled = 0
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def add(
        self, times: NDArray[np.int64], file: int, lines: Sequence[int], records: list[bytes]
    ) -> None:
        numbers = np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines
        files = np.full(len(records), file, np.int32)
        self._held.append(Rows(times, files, np.asarray(numbers, np.int64), records))
        self.count += len(records)
        self.size += sum(map(len, records)) + _ROW_OVERHEAD * len(records)
        if self.size > IN_MEMORY_BYTES:
            self._spill()

    def finish(self) -> None:
        if self._scratch:
            self._sort_on_disk(Path(self._scratch.name))
        elif self._held:
            times, files, lines, lists = zip(*self._held, strict=True)
            self._records = np.fromiter(chain.from_iterable(lists), object, self.count)
            time, file, line = (np.concatenate(parts) for parts in (times, files, lines))
            self._held = [Rows(time, file, line, [])]
            self._order = np.argsort(self._held[0].time, kind="stable")

    def slices(self, size: int) -> Iterator[Rows]:
        for start in range(0, self.count, size):
            if self._scratch:
                yield self._read(Path(self._scratch.name, "sorted"), start, size)
            else:
                (time, file, line, _), which = self._held[0], self._order[start : start + size]
                yield Rows(time[which], file[which], line[which], self._records[which].tolist())

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def _spill(self) -> None:
        import polars as pl

        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="tastedrift-")
        while self._held:
            rows = self._held.pop(0)
            frame = pl.DataFrame(rows._asdict(), schema_overrides={"record": pl.Binary})
            frame = frame.with_columns(row=pl.int_range(self._spilled, self._spilled + len(frame)))
            path = Path(self._scratch.name, f"{self._spilled}.part")
            frame.write_parquet(path, compression="lz4", statistics=False)
            self._spilled += len(frame)

    def _sort_on_disk(self, folder: Path) -> None:
        import duckdb

        parts = [str(path) for path in folder.glob("*.part")]
        config = {
            "memory_limit": _SORTING_MEMORY,
            "temp_directory": str(folder / "spill"),
            "threads": "2",  # each takes its share of the memory
        }
        try:
            with duckdb.connect(config=config) as database:  # type: ignore[arg-type]
                database.execute("SET enable_progress_bar = false")
                database.read_parquet(parts).order('"time", "row"').write_parquet(
                    str(folder / "sorted"), compression="lz4_raw", row_group_size=_ROW_GROUP
                )
        except duckdb.Error as error:
            raise TastedriftError(f"cannot sort in {folder}; set TMPDIR. {error!s:.200}") from None
        for part in parts:
            Path(part).unlink()

    def _read(self, path: Path, start: int, size: int) -> Rows:
        import polars as pl

        frame = pl.scan_parquet(path, glob=False).slice(start, size).select(Rows._fields).collect()
        time, file, line, record = frame.get_columns()
        return Rows(time.to_numpy(), file.to_numpy(), line.to_numpy(), record.to_list())
