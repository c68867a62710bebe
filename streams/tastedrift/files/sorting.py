"""Rows put in the order of their times: in memory, or by DuckDB on disk once they are many."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
    record: Sequence[bytes]


class _Records(Sequence[bytes]):
    """Places in one text. An object for each row would take twice the memory, and longer."""

    def __init__(self, text: bytes, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> None:
        self._text, self._starts, self._ends = text, starts, ends

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[bytes]:
        yield from self[:]

    def __getitem__(self, which: Any) -> Any:
        text, starts, ends = self._text, self._starts[which], self._ends[which]
        if not isinstance(which, slice):
            return text[starts:ends]
        # NumPy waits for many scattered places at once, and so brings them to the cache sooner.
        np.frombuffer(text, np.uint8).take([starts, ends - 1], mode="clip")
        return [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


class Sorter:
    """`add` all rows, then `finish`. Equal times keep the order in which they were added.

    `size` is about what they all take in memory.
    """

    def __init__(self) -> None:
        self.count = self.size = 0
        self._held: list[tuple[NDArray[Any], ...]] = []
        self._text = io.BytesIO()
        self._spilled = 0
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def add(
        self, times: NDArray[np.int64], file: int, lines: Sequence[int], records: list[bytes]
    ) -> None:
        numbers = np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines
        files = np.full(len(records), file, np.int32)
        lengths = np.fromiter(map(len, records), np.int64, len(records))
        self._held.append((times, files, np.asarray(numbers, np.int64), lengths))
        self.count += len(records)
        self.size += self._text.write(b"".join(records)) + _ROW_OVERHEAD * len(records)
        if self.size > IN_MEMORY_BYTES:
            self._spill()

    def finish(self) -> None:
        if self._scratch:
            self._sort_on_disk(Path(self._scratch.name))
        elif self._held:
            self._all_text, self._columns = self._take_held()
            self._order = np.argsort(self._columns[0], kind="stable")

    def slices(self, size: int) -> Iterator[Rows]:
        for start in range(0, self.count, size):
            if self._scratch:
                yield self._read(Path(self._scratch.name, "sorted"), start, size)
            else:
                which = self._order[start : start + size]
                yield _rows(self._all_text, [column[which] for column in self._columns])

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def _spill(self) -> None:
        import polars as pl

        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="tastedrift-")
        rows = _rows(*self._take_held())
        for start in range(0, len(rows.record), _ROW_GROUP):
            part = {name: one[start : start + _ROW_GROUP] for name, one in rows._asdict().items()}
            frame = pl.DataFrame(part, schema_overrides={"record": pl.Binary})
            frame = frame.with_columns(row=pl.int_range(self._spilled, self._spilled + len(frame)))
            path = Path(self._scratch.name, f"{self._spilled}.part")
            frame.write_parquet(path, compression="lz4", statistics=False)
            self._spilled += len(frame)

    def _take_held(self) -> tuple[bytes, list[NDArray[Any]]]:
        time, file, line, lengths = map(np.concatenate, zip(*self._held, strict=True))
        text, ends = self._text.getvalue(), np.cumsum(lengths)
        self._held, self._text = [], io.BytesIO()
        return text, [time, file, line, ends - lengths, ends]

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


def _rows(text: bytes, columns: list[NDArray[Any]]) -> Rows:
    time, file, line, starts, ends = columns
    return Rows(time, file, line, _Records(text, starts, ends))
