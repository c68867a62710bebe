"""How far a partition has come. It is written in every transaction, to the changelog for the next
owner and to the `progress` topic for commands."""

from collections import Counter
from typing import Any

import msgspec

from tastedrift.errors import TastedriftError
from tastedrift.kafka.cluster import WAY_OUT, Cluster
from tastedrift.kafka.reading import TopicReader
from tastedrift.kafka.topics import Topic

CHECKPOINT_KEY = b"c"
LOG_KEY = b"log:"
REMEMBERED_LOGS = 100


class Checkpoint(msgspec.Struct):
    partitions: int
    settings: dict[str, Any]
    offsets: dict[str, int] = {}  # the next to read, of each feed
    topic_ids: dict[str, str] = {}
    logs: dict[str, int] = {}  # the last row applied, of each replayed log
    sources: dict[str, int] = {}  # the latest event time of each source, if there are several
    latest: int = 0
    busy: bool = False  # whether users are still waiting to be closed
    counts: dict[str, int] = {}

    def may_have_forgotten(self, log: str) -> bool:
        return len(self.logs) >= REMEMBERED_LOGS and log not in self.logs

    def check(self, cluster: Cluster) -> None:
        if self.partitions != cluster.partitions:
            raise TastedriftError(
                f"the stored state was built with partitions = {self.partitions}, and the topics "
                f"now have {cluster.partitions}. {WAY_OUT}"
            )


class AppProgress:
    """Follows the `progress` topic: each partition's checkpoint, and each log that was begun."""

    def __init__(self, cluster: Cluster) -> None:
        self.checkpoints: dict[int, Checkpoint] = {}
        self.log_ends: dict[str, int] = {}
        self._reader = TopicReader(cluster, Topic.PROGRESS)
        self.catch_up()
        for checkpoint in self.checkpoints.values():
            checkpoint.check(cluster)

    def catch_up(self) -> None:
        newest = {(r.partition(), r.key()): r.value() for rs in self._reader.to_end() for r in rs}
        for (partition, key), value in newest.items():
            if key == CHECKPOINT_KEY and value:
                self.checkpoints[partition or 0] = msgspec.json.decode(value, type=Checkpoint)
            elif key and key.startswith(LOG_KEY) and value:
                self.log_ends[key.removeprefix(LOG_KEY).decode()] = int(value)

    @property
    def event_time(self) -> int:
        """The latest that any worker has applied or any replay has set out to send."""
        return max([0, *self.log_ends.values(), *(c.latest for c in self.checkpoints.values())])

    @property
    def counts(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for checkpoint in self.checkpoints.values():
            total.update(checkpoint.counts)
        return total

    def close(self) -> None:
        self._reader.close()
