"""RocksDB's files, damaged."""

import os

import pytest

from tastedrift.kafka.disk import CorruptState, Disk, shared_options

RECORDS = [(b"u%05d" % number, os.urandom(100)) for number in range(2_000)]


def open_disk(folder):
    return Disk(folder, "changelog", shared_options(1))


@pytest.fixture
def folder(tmp_path):
    disk = open_disk(tmp_path)
    disk.write([(b"t", b""), *RECORDS, (b"w", b"")], offset=7, current=True)
    disk.close()
    return tmp_path


def test_what_was_written_is_there_after_reopening(folder):
    disk = open_disk(folder)
    assert (disk.offset, list(disk.scan(b"u"))) == (7, RECORDS)


@pytest.mark.parametrize(
    "read", [lambda disk: list(disk.scan(b"u")), lambda disk: disk.get_many(list(dict(RECORDS)))]
)
def test_damage_that_is_met_while_reading_can_be_wiped(folder, read):
    (table,) = folder.glob("*.sst")
    with table.open("r+b") as file:
        file.seek(100_000)
        file.write(bytes(64))
    disk = open_disk(folder)
    with pytest.raises(CorruptState) as held:
        read(disk)
    disk.wipe(str(held.value))
    assert (disk.offset, list(disk.scan(b""))) == (0, [])
