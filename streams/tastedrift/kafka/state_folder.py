"""A worker's state folder: the RocksDB of each partition that it owns or stands by for."""

import fcntl
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tastedrift.errors import TastedriftError
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.disk import Disk, shared_options
from tastedrift.kafka.topics import Topic


class StateFolder:
    """Locks the folder for as long as the process lives. Methods block."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._options = cluster, shared_options(cluster.partitions)
        self.path = Path(cluster.settings.state) / cluster.settings.app
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = (self.path / "lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TastedriftError(
                f"another worker uses {self.path}; give each its own --state"
            ) from None
        self._disks: dict[int, Disk] = {}

    def open(self, partition: int) -> Disk:
        if partition not in self._disks:
            changelog_id = self._cluster.topic_ids.get(self._cluster.name(Topic.CHANGELOG), "")
            path = self.path / f"partition-{partition}"
            self._disks[partition] = Disk(path, changelog_id, self._options)
        return self._disks[partition]

    def close_all_but(self, partitions: Collection[int]) -> None:
        for partition in self._disks.keys() - partitions:
            self._disks.pop(partition).close()

    def sizes(self, partitions: Collection[int]) -> dict[int, int]:
        sizes = dict.fromkeys(partitions, 0)
        for partition in partitions:
            with suppress(FileNotFoundError):  # a folder that is being rebuilt
                for path in (self.path / f"partition-{partition}").iterdir():
                    with suppress(FileNotFoundError):  # a file that was just compacted away
                        sizes[partition] += path.stat().st_size
        return sizes

    def delete_expired(self, assigned: Collection[int]) -> None:
        """Copies that are too old to use again may still hold users who have been forgotten."""
        for path in self.path.glob("partition-*"):
            away = time.time() - path.stat().st_mtime
            in_use = path.name in {f"partition-{number}" for number in {*assigned, *self._disks}}
            if not in_use and away > self._cluster.tombstone_seconds:
                shutil.rmtree(path)
