"""Hot topics across workers: each partition publishes its word counts, and all sum them."""

import time

import msgspec

from tastedrift.engine.word_counts import KEPT_PERIODS, WordCounts, describe, theme_calendar
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.reading import TopicReader
from tastedrift.kafka.topics import Topic
from tastedrift.kafka.transaction import Step
from tastedrift.models.themes.hot import EARLIER_PERIODS, Counts, hot_topics
from tastedrift.records.outputs import HotTopics

_SECONDS = 2  # between a partition's writes, and between a worker's sums
_PUBLISHED_PERIODS = KEPT_PERIODS - EARLIER_PERIODS - 2  # a partition may be two ahead
_PUBLISHER = 0


class AllCounts:
    """What the partitions have committed. Only the engine's thread may `refresh` it."""

    def __init__(self, cluster: Cluster) -> None:
        self.of_partition: list[dict[int, Counts]] = [{} for _ in range(cluster.partitions)]
        self.hot: list[HotTopics] = []
        """Of the latest periods, oldest first."""
        self._calendar = theme_calendar(cluster.settings)
        self._reader = TopicReader(cluster, Topic.WORD_COUNTS)
        self._refreshed_at = 0.0

    def join(self, partition: int, own: WordCounts | None) -> "Exchange | None":
        return Exchange(self, partition, own) if own else None

    def is_stale(self) -> bool:
        return time.monotonic() > self._refreshed_at + _SECONDS

    def refresh(self) -> None:
        """Blocks only the first time, until it has all that was committed before."""
        newest: dict[tuple[int, bytes | None], bytes | None] = {}
        polls = (
            iter(lambda: self._reader.poll(0), []) if self._refreshed_at else self._reader.to_end()
        )
        for records in polls:
            newest |= {
                (record.partition() or 0, record.key()): record.value() for record in records
            }
        self._refreshed_at = time.monotonic()
        for (partition, _), value in newest.items():
            period, counts = Counts.decode(value or b"")
            own = self.of_partition[partition]
            own[period] = counts
            for old in [number for number in own if number <= max(own) - KEPT_PERIODS]:
                del own[old]
        if newest:
            periods = sorted(set().union(*self.of_partition))
            self.hot = [
                describe(self._calendar, period, hot_topics(self.of_partition, period))
                for period in periods
                if period > periods[-1] - _PUBLISHED_PERIODS
            ]


class Exchange:
    """One partition's part in it. A crash loses the counts of the last seconds."""

    def __init__(self, everyone: AllCounts, partition: int, own: WordCounts) -> None:
        self._everyone, self._partition, self._own = everyone, partition, own
        own.others = [counts for n, counts in enumerate(everyone.of_partition) if n != partition]
        self._published: list[HotTopics] = []
        self._written_at = 0.0

    def has_work(self) -> bool:
        return self._is_due() or bool(self._news())

    def add_to(self, step: Step) -> None:
        if self._is_due():
            records, self._written_at = self._own.take_unsaved(), time.monotonic()
            step.results.changes |= records
            step.word_counts += records.items()
        step.hot_topics += [(hot["period"], msgspec.json.encode(hot)) for hot in self._news()]
        self._published = self._everyone.hot

    def _is_due(self) -> bool:
        return bool(self._own.unsaved) and time.monotonic() > self._written_at + _SECONDS

    def _news(self) -> list[HotTopics]:
        if self._partition != _PUBLISHER:
            return []
        return [hot for hot in self._everyone.hot if hot not in self._published]
