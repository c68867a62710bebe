"""The size of a stopped system's state, by the same method for all."""

from pathlib import Path

import rocksdict

from benchmarks.measuring import topics_of
from tests.support.app import App


def rocksdb_bytes(folder: Path) -> int:
    """The table files of every database in a folder, after a full compaction with LZ4."""
    options, everything = rocksdict.Options(raw_mode=True), rocksdict.CompactOptions()
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    everything.set_bottommost_level_compaction(
        rocksdict.BottommostLevelCompaction.force_optimized()
    )
    for path in [str(marker.parent) for marker in folder.rglob("CURRENT")]:
        families = dict.fromkeys(rocksdict.Rdict.list_cf(path), options)
        database = rocksdict.Rdict(path, options, families)
        for name in families:
            database.get_column_family(name).compact_range(None, None, everything)
        database.close()
    return sum(table.stat().st_size for table in folder.rglob("*.sst"))


def changelog_bytes(app: App) -> int:
    """The keys and values that compaction would leave, uncompressed."""
    live = {}
    for topic in topics_of(app):
        if "changelog" in topic:
            for record in app.scan(topic):
                live[topic, record.partition(), record.key()] = len(record)
    return sum(len(key) + size for (_, _, key), size in live.items() if size)
