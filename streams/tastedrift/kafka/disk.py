"""One partition's RocksDB: a copy of its changelog, which can always be thrown away and rebuilt."""

import logging
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec
import rocksdict

from tastedrift.errors import TastedriftError

_POSITION_KEY = b"@"
_PAGE = 500
_CACHE_BYTES = 96 << 20
_WRITE_BUFFER_BYTES = 96 << 20  # for all partitions; each may have a second while it flushes
_log = logging.getLogger(__name__)


class CorruptState(Exception):
    """The files are damaged. `Disk.wipe` and the changelog will mend that."""


class _Position(msgspec.Struct, array_like=True):
    changelog_id: str
    offset: int  # of the next changelog record to apply
    current_at: float  # wall time at which no tombstone was missing from this copy


class Disk:
    """Methods block. They raise CorruptState, or TastedriftError if the disk itself fails."""

    def __init__(self, path: Path, changelog_id: str, options: rocksdict.Options) -> None:
        self.path, self._changelog_id, self._options = path, changelog_id, options
        self._position = _Position(changelog_id, 0, 0)
        self._reading = threading.Lock()  # so that a look-up's thread cannot keep it from closing
        try:
            self._open()
        except (CorruptState, TastedriftError) as error:
            self.wipe(f"it does not open ({error})")

    @property
    def offset(self) -> int:
        return self._position.offset

    def wipe_unless_usable(self, changelog_end: int, tombstone_seconds: float) -> None:
        if self._position.changelog_id != self._changelog_id or self.offset > changelog_end:
            self.wipe("it belongs to another changelog")
        elif self.offset and time.time() - self._position.current_at > tombstone_seconds:
            self.wipe("it has been away longer than delete.retention.ms")

    def wipe(self, why: str) -> None:
        _log.warning("Rebuilding %s from the changelog: %s", self.path, why)
        self.close()
        shutil.rmtree(self.path, ignore_errors=True)
        self._open()

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        with self._reading, self._errors():
            values: list[bytes | None] = self._db.get(keys)  # type: ignore[arg-type,assignment]
            return values

    def scan(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        start = prefix
        while page := self._page(prefix, start):
            yield from page
            start = page[-1][0] + b"\0"

    def write(
        self, records: Iterable[tuple[bytes, bytes | None]], offset: int, current: bool
    ) -> None:
        """Apply committed changelog records, and the offset after them, all or nothing."""
        batch = rocksdict.WriteBatch(raw_mode=True)
        put, delete = batch.put, batch.delete
        for key, value in records:
            if value is None:
                delete(key)
            else:
                put(key, value)
        current_at = time.time() if current or not self.offset else self._position.current_at
        position = _Position(self._changelog_id, offset, current_at)
        put(_POSITION_KEY, msgspec.msgpack.encode(position))
        with self._errors():
            self._db.write(batch, _no_log())
        self._position = position

    def close(self) -> None:
        # What a failed flush leaves out is still in the changelog.
        with self._reading, suppress(AttributeError, CorruptState, TastedriftError), self._errors():
            db = self._db
            del self._db
            db.close()

    def _page(self, prefix: bytes, start: bytes) -> list[tuple[bytes, bytes]]:
        page: list[tuple[bytes, bytes]] = []
        with self._reading, self._errors():
            cursor = self._db.iter()
            try:
                cursor.seek(start)
                while (
                    len(page) < _PAGE
                    and cursor.valid()
                    and (key := cursor.key()).startswith(prefix)
                ):
                    page.append((key, cursor.value()))
                    cursor.next()
                cursor.status()
            finally:
                del cursor  # in a traceback it would keep the files locked, and `wipe` would fail
        return page

    def _open(self) -> None:
        with self._errors():
            # Without the family named, reopening would take its options from the files.
            self._db = rocksdict.Rdict(str(self.path), self._options, {"default": self._options})
            stored = self._db.get(_POSITION_KEY)
            fresh = _Position(self._changelog_id, 0, time.time())
            self._position = msgspec.msgpack.decode(stored, type=_Position) if stored else fresh

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # rocksdict has no exception class of its own
            if "Corruption" in str(error):
                raise CorruptState(str(error)) from None
            raise TastedriftError(f"cannot keep state in {self.path}: {error}") from None


@cache
def _no_log() -> rocksdict.WriteOptions:
    """The changelog is the write-ahead log: a crash loses a tail of whole batches, read again."""
    options = rocksdict.WriteOptions()
    options.disable_wal = True  # type: ignore[assignment,method-assign]
    return options


def shared_options(partitions: int) -> rocksdict.Options:
    """For all of a worker's disks, which then share one bounded cache."""
    table = rocksdict.BlockBasedOptions()
    table.set_block_cache(rocksdict.Cache(_CACHE_BYTES))
    table.set_bloom_filter(10, False)
    table.set_cache_index_and_filter_blocks(True)
    table.set_pin_l0_filter_and_index_blocks_in_cache(True)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_write_buffer_size(min(max(_WRITE_BUFFER_BYTES // partitions, 1 << 20), 32 << 20))
    options.set_memtable_prefix_bloom_ratio(0.02)
    options.set_memtable_whole_key_filtering(True)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_keep_log_file_num(2)
    options.set_max_log_file_size(1 << 20)
    return options
