"""One partition's input turned into steps. Nothing is written here."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from tastedrift.engine.partition import Partition
from tastedrift.engine.store import Store
from tastedrift.kafka.arrivals import Arrivals
from tastedrift.kafka.backlog import STEP_RECORDS, Backlog, StepSize
from tastedrift.kafka.checkpoint import CHECKPOINT_KEY, Checkpoint
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.feeds import Feed, all_sources
from tastedrift.kafka.fetches import KafkaRecord
from tastedrift.kafka.intake import Intake
from tastedrift.kafka.sources import Sources
from tastedrift.kafka.topics import Topic
from tastedrift.kafka.transaction import Step
from tastedrift.records.interactions import Batch
from tastedrift.records.items import Catalog, decode_item
from tastedrift.records.refusals import Refusal
from tastedrift.records.times import SECOND, parse_duration

if TYPE_CHECKING:
    from tastedrift.kafka.hot_topics import AllCounts


class Processor:
    """Each step must be committed before the next is made, or this object dropped."""

    def __init__(
        self,
        cluster: Cluster,
        partition: int,
        store: Store,
        catalog: Catalog,
        intake: Intake,
        word_counts: "AllCounts | None" = None,
    ) -> None:
        self._intake, self.size = intake, StepSize()
        self._cluster, self._number, self._settings = cluster, partition, cluster.settings
        self.engine = Partition(store, self._settings, catalog)
        self._exchange = word_counts and word_counts.join(partition, self.engine.word_counts)
        self.checkpoint = Checkpoint(cluster.partitions, self._settings.state_shapers())
        if stored := store.get_many([CHECKPOINT_KEY])[0]:
            self.checkpoint = msgspec.msgpack.decode(stored, type=Checkpoint)
            self.checkpoint.check(cluster)
        idle_after = parse_duration(self._settings.source_idle_after) / SECOND
        self._now = time.monotonic()
        self._sources = Sources(
            all_sources(cluster), self.checkpoint.sources, idle_after, self._now
        )

    def has_work(self) -> bool:
        if self._exchange and self._exchange.has_work():
            return True
        return self.engine.has_work(self._sources.hold(time.monotonic()))

    def tick(self) -> Step:
        """A step with no input, for the users who are due."""
        self._now = time.monotonic()
        results = self.engine.step(Batch(), hold=self._sources.hold(self._now))
        return self._finish(Step(self.checkpoint, results))

    def step(self, feed: Feed, backlog: Backlog, behind: bool) -> Step:
        """Take in what one step can of a feed's backlog. `behind`: other feeds have more."""
        before, self._now = self._now, time.monotonic()
        if behind:
            self._sources.keep_waiting(before, self._now)
        step, backlog.taken = Step(self.checkpoint), 0
        if self._cluster.holds_items(feed.topic):
            self._check_items(step, feed, backlog.take())
        else:
            self._take_interactions(step, feed, backlog)
        self.checkpoint.offsets[str(feed)] = backlog.offset
        return self._finish(step)

    def _take_interactions(self, step: Step, feed: Feed, backlog: Backlog) -> None:
        columns = self.engine.columns(min(backlog.end - backlog.offset, STEP_RECORDS))
        arrivals = Arrivals(self._cluster, self._number, self._intake, feed, step, columns)
        while backlog and (
            room := self.size.room(backlog.taken, columns.users, arrivals.held_bytes)
        ):
            arrivals.add(backlog.take(room))
        if not backlog.taken:
            return
        sources, now = self._sources, self._now
        if step.moved or feed.topic != self._cluster.name(Topic.INTERACTIONS):
            sources.expect_several(now)
        # The sources' times from before this batch, since it may hold several of them in any order.
        for source in arrivals.latest:
            sources.hear(str(source), 0, now)
        counted = step.counts
        step.results = self.engine.step(columns, hold=sources.hold(now))
        step.counts.update(counted, moved=len(step.moved))
        for source, latest in arrivals.latest.items():
            sources.hear(str(source), latest, now)
        self.engine.reach(arrivals.log_end, replayed=True)
        arrivals.write_dead_letters()

    def _check_items(self, step: Step, feed: Feed, records: Sequence[KafkaRecord]) -> None:
        if feed.topic == self._settings.items_topic:
            for position, refusal in self._intake.items(records):
                step.refuse(feed, records[position], refusal)
            return
        for record in records:
            try:
                if record.value is not None:
                    decode_item(record.value)
            except Refusal as refusal:
                step.refuse(feed, record, refusal)

    def _finish(self, step: Step) -> Step:
        if self._exchange:
            self._exchange.add_to(step)
        checkpoint, counts = self.checkpoint, Counter(self.checkpoint.counts)
        counts.update(step.counts)
        checkpoint.counts = {name: count for name, count in counts.items() if count}
        checkpoint.sources = self._sources.to_store(self._now)
        checkpoint.latest, checkpoint.busy = self.engine.header.latest, self.has_work()
        return step
