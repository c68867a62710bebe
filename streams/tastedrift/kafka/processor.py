"""One partition's input turned into steps. Nothing is written here."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tastedrift.engine.partition import Partition
from tastedrift.engine.store import Store
from tastedrift.kafka.checkpoint import CHECKPOINT_KEY, Checkpoint
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.feeds import Feed, all_sources
from tastedrift.kafka.fetches import KafkaRecord
from tastedrift.kafka.headers import before_moving, for_moving
from tastedrift.kafka.intake import Intake
from tastedrift.kafka.partitioner import partitions_of
from tastedrift.kafka.replayed_rows import skip_applied
from tastedrift.kafka.sources import Sources
from tastedrift.kafka.topics import Topic
from tastedrift.kafka.transaction import Step
from tastedrift.records import limits
from tastedrift.records.dead_letters import Origin, dead_letter
from tastedrift.records.interactions import Batch, decode_interactions, in_parts
from tastedrift.records.items import Catalog, decode_item
from tastedrift.records.refusals import Refusal, in_input_order
from tastedrift.records.summary import REFUSED
from tastedrift.records.times import DAY, SECOND, from_seconds, parse_duration

if TYPE_CHECKING:
    from tastedrift.kafka.hot_topics import AllCounts

_KEY_BYTES = 10_000  # a dead letter's own key; its value has the original one
_DEAD_LETTER_BYTES = limits.MESSAGE_BYTES - _KEY_BYTES - 1_000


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
        self._intake = intake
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

    def step(self, feed: Feed, records: Sequence[KafkaRecord], end: int, behind: bool) -> Step:
        """Take in a feed's records up to the offset `end`. `behind`: other feeds have more."""
        before, self._now = self._now, time.monotonic()
        if behind:
            self._sources.keep_waiting(before, self._now)
        step = Step(self.checkpoint)
        if self._cluster.holds_items(feed.topic):
            self._check_items(step, feed, records)
        elif records:
            self._take_interactions(step, feed, records)
        self.checkpoint.offsets[str(feed)] = end
        return self._finish(step)

    def _take_interactions(self, step: Step, feed: Feed, records: Sequence[KafkaRecord]) -> None:
        was_moved = feed.topic == self._cluster.name(Topic.MOVED)
        if was_moved:
            records = [before_moving(r.key, r.value, r.headers) for r in records]
        replayed: list[bool] = []
        log_end, clock = 0, from_seconds(time.time())
        if any([record.headers for record in records]):  # noqa: C419 (a list is faster)
            records, replayed, log_end = skip_applied(self.checkpoint, records)

        def source_of(position: int) -> Feed:
            return Feed(*records[position][:2]) if was_moved else feed  # type: ignore[index]

        sources, now = self._sources, self._now
        columns, heard = self.engine.columns(len(records)), dict[Feed, int]()
        for part in in_parts(len(records)):
            batch = self._decode(step, records, part, source_of if was_moved else feed, clock)
            in_part = (
                _latest_by_source(batch, source_of)
                if was_moved
                else {feed: int(batch.times.max(initial=0))}
            )
            heard |= {source: max(at, heard.get(source, 0)) for source, at in in_part.items()}
            batch = self._move_strangers(step, records, batch, source_of)
            columns.add(batch, bool(replayed) and [replayed[at] for at in batch.positions])
        if step.moved or feed.topic != self._cluster.name(Topic.INTERACTIONS):
            sources.expect_several(now)
        # The sources' times from before this batch, since it may hold several of them in any order.
        for source in heard:
            sources.hear(str(source), 0, now)
        counted = step.counts
        step.results = self.engine.step(columns, hold=sources.hold(now))
        step.counts.update(counted, moved=len(step.moved))
        for source, latest in heard.items():
            sources.hear(str(source), latest, now)
        self.engine.reach(min(log_end, clock + DAY), replayed=True)

        for position, refusal in in_input_order(columns.refused):
            _refuse(step, source_of(position), records[position], refusal)

    def _decode(
        self,
        step: Step,
        records: Sequence[KafkaRecord],
        part: range,
        source: Feed | Callable[[int], Feed],
        clock: int,
    ) -> Batch:
        """Ours as they are, and other topics' through the mapping. Moved ones may be of both."""
        settings, own = self._settings, self._cluster.name(Topic.INTERACTIONS)
        if isinstance(source, Feed):
            kinds: dict[bool, Any] = {source.topic == own: part}
        else:
            kinds = defaultdict(list)
            for position in part:
                kinds[source(position).topic == own].append(position)
        batches = []
        for is_ours, positions in kinds.items():
            some = (
                records[part.start : part.stop]
                if len(kinds) == 1
                else [records[at] for at in positions]
            )
            if is_ours:
                values = [record.value for record in some]
                batch = decode_interactions(values, settings.zone, settings.rating_max, clock)
            else:
                taken = self._intake.interactions(some, clock)
                batch = taken.batch
                step.counts["passed_over"] += taken.passed_over
            batches.append(batch.placed(positions))
        whole = Batch.joined(batches)
        return whole.take(np.argsort(whole.positions).tolist()) if len(batches) > 1 else whole

    def _move_strangers(
        self,
        step: Step,
        records: Sequence[KafkaRecord],
        batch: Batch,
        source_of: Callable[[int], Feed],
    ) -> Batch:
        """Send on the records whose users live in other partitions, and return the rest."""
        users = set(batch.users)
        homes = partitions_of(users, self._cluster.partitions)
        if homes.count(self._number) == len(homes):
            return batch
        home_of, staying = dict(zip(users, homes, strict=True)), []
        for row, (user, position) in enumerate(zip(batch.users, batch.positions, strict=True)):
            record = records[position]
            if home_of[user] == self._number:
                staying.append(row)
            elif _envelope_bytes(record) > limits.RECORD_BYTES:
                detail = f"its key and headers are over {limits.RECORD_BYTES:,} bytes"
                batch.refused.append((position, Refusal("too-large", detail)))
            else:
                headers = for_moving(
                    record.headers, *source_of(position), record.offset, record.timestamp
                )
                step.moved.append((home_of[user], record.key, record.value, headers))
        return batch.take(staying)

    def _check_items(self, step: Step, feed: Feed, records: Sequence[KafkaRecord]) -> None:
        if feed.topic == self._settings.items_topic:
            for position, refusal in self._intake.items(records):
                _refuse(step, feed, records[position], refusal)
            return
        for record in records:
            try:
                if record.value is not None:
                    decode_item(record.value)
            except Refusal as refusal:
                _refuse(step, feed, record, refusal)

    def _finish(self, step: Step) -> Step:
        if self._exchange:
            self._exchange.add_to(step)
        checkpoint, counts = self.checkpoint, Counter(self.checkpoint.counts)
        counts.update(step.counts)
        checkpoint.counts = {name: count for name, count in counts.items() if count}
        checkpoint.sources = self._sources.to_store(self._now)
        checkpoint.latest, checkpoint.busy = self.engine.header.latest, self.has_work()
        return step


def _refuse(step: Step, source: Feed, record: KafkaRecord, refusal: Refusal) -> None:
    origin = Origin(
        topic=source.topic,
        partition=source.partition,
        offset=record.offset,
        timestamp=record.timestamp,
    )
    letter = dead_letter(
        refusal, origin, record.value, record.key, record.headers, _DEAD_LETTER_BYTES
    )
    step.dead_letters.append((record.key and record.key[:_KEY_BYTES], letter))
    step.counts[REFUSED + refusal.reason] += 1


def _latest_by_source(batch: Batch, source_of: Callable[[int], Feed]) -> dict[Feed, int]:
    # Of equal keys a dictionary keeps the last, which after sorting is the latest.
    in_time_order = sorted(zip(batch.times.tolist(), batch.positions, strict=True))
    return {source_of(position): event_time for event_time, position in in_time_order}


def _envelope_bytes(record: KafkaRecord) -> int:
    sizes = (8 + len(name.encode()) + len(value or b"") for name, value in record.headers)
    return len(record.key or b"") + (sum(sizes) if record.headers else 0)
