"""How far a partition's commits are behind its input, in offsets and in time."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from tastedrift.kafka.backlog import Backlog
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.feeds import Feed


@dataclass(frozen=True)
class Portion:
    """The input of one step: how many records, and the first and the last's wall time."""

    feed: Feed
    records: int
    first_sent: float
    last_sent: float

    @classmethod
    def of(cls, feed: Feed, backlog: Backlog) -> "Portion":
        ends = backlog.first_sent, backlog.last_sent
        first, last = (ms / 1_000 if ms and ms > 0 else time.time() for ms in ends)  # -1 is none
        return cls(feed, backlog.taken, first, last)


def ends_of(cluster: Cluster, feeds: list[Feed]) -> dict[Feed, int]:
    """Blocks, and may raise KafkaException."""
    return {
        Feed(topic, partition): end
        for topic in {feed.topic for feed in feeds}
        for partition, end in cluster.ends(topic, [p for t, p in feeds if t == topic]).items()
    }


class Lag:
    def __init__(self) -> None:
        self._ends: dict[Feed, int] = {}
        self._committed: Mapping[Feed, int] = {}
        self._waiting_since: dict[Feed, float] = {}

    @property
    def records(self) -> int | None:
        return sum(map(self._behind, self._committed)) if self._committed else None

    @property
    def seconds(self) -> float:
        now = time.time()
        since = (at for feed, at in self._waiting_since.items() if self._behind(feed))
        return now - min([now, *since])

    def hear_of(self, feed: Feed, end: int) -> None:
        if not self._behind(feed):
            self._waiting_since[feed] = time.time()
        self._ends[feed] = max(end, self._ends.get(feed, 0))

    def commit(self, offsets: Mapping[Feed, int], portion: Portion | None = None) -> None:
        self._committed = offsets
        if portion and portion.records:
            self._waiting_since[portion.feed] = portion.last_sent  # the rest came just after it

    def _behind(self, feed: Feed) -> int:
        return max(self._ends.get(feed, 0) - self._committed.get(feed, 0), 0)
