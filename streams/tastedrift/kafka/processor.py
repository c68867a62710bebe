"""One partition's input turned into steps: no network, and nothing written."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import msgspec

from tastedrift.engine.partition import Partition
from tastedrift.engine.store import Store
from tastedrift.kafka import headers as header
from tastedrift.kafka.checkpoint import CHECKPOINT_KEY, REMEMBERED_LOGS, Checkpoint
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.partitioner import partitions_of
from tastedrift.kafka.sources import Sources
from tastedrift.kafka.topics import Topic
from tastedrift.kafka.transaction import Step
from tastedrift.records import limits
from tastedrift.records.dead_letters import Headers, Origin, dead_letter
from tastedrift.records.interactions import Batch, decode_interactions
from tastedrift.records.items import Catalog, decode_item
from tastedrift.records.refusals import Refusal
from tastedrift.records.summary import REFUSED
from tastedrift.records.times import SECOND, from_seconds, parse_duration

_KEY_BYTES = 10_000  # a dead letter's own key; its value has the original one
_DEAD_LETTER_BYTES = limits.MESSAGE_BYTES - _KEY_BYTES - 1_000


class KafkaRecord(Protocol):
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers


class Processor:
    """Each step must be committed before the next is made, or this object dropped."""

    def __init__(self, cluster: Cluster, partition: int, store: Store, catalog: Catalog) -> None:
        self._cluster, self._number, self._settings = cluster, partition, cluster.settings
        self.engine = Partition(store, self._settings, catalog)
        self.checkpoint = Checkpoint(cluster.partitions, self._settings.state_shapers())
        if stored := store.get_many([CHECKPOINT_KEY])[0]:
            self.checkpoint = msgspec.msgpack.decode(stored, type=Checkpoint)
            self.checkpoint.check(cluster)
        idle_after = parse_duration(self._settings.source_idle_after) / SECOND
        self._now = time.monotonic()
        self._sources = Sources(
            partition, cluster.partitions, self.checkpoint.sources, idle_after, self._now
        )

    def has_work(self) -> bool:
        return self.engine.has_work(self._sources.hold(time.monotonic()))

    def tick(self) -> Step:
        """A step with no input, for the users who are due."""
        self._now = time.monotonic()
        results = self.engine.step(Batch(), hold=self._sources.hold(self._now))
        return self._finish(Step(self.checkpoint, results))

    def step(self, topic: Topic, records: list[KafkaRecord], end: int, behind: bool) -> Step:
        """Take in the records of one input topic up to the offset `end`. `behind` says that more
        moved records are waiting."""
        before, self._now = self._now, time.monotonic()
        if behind:
            self._sources.keep_waiting(before, self._now)
        step = Step(self.checkpoint)
        if topic == Topic.ITEMS:
            refused = _check_items(records)
        else:
            records, refused = self._take_interactions(step, topic, records)
        for position, refusal in refused:
            step.dead_letters.append(self._dead_letter(topic, records[position], refusal))
            step.counts[REFUSED + refusal.reason] += 1
        self.checkpoint.offsets[topic] = end
        return self._finish(step)

    def _take_interactions(
        self, step: Step, topic: Topic, records: list[KafkaRecord]
    ) -> tuple[list[KafkaRecord], list[tuple[int, Refusal]]]:
        settings, sources, now = self._settings, self._sources, self._now
        replayed: list[bool] = []
        log_end = 0
        if any([record.headers for record in records]):  # noqa: C419 (a list is faster)
            records, replayed, log_end = self._skip_applied_rows(records)
        values = [record.value for record in records]
        clock = from_seconds(time.time())
        batch = decode_interactions(values, settings.zone, settings.rating_max, clock)

        if topic == Topic.MOVED:
            if records:
                sources.note_moving(now)
            hold = sources.hold(now)
            for position, event_time in zip(batch.positions, batch.times, strict=True):
                sources.hear(_source_of(records[position])[0], event_time, now)
        else:
            if batch.times:
                sources.hear(self._number, max(batch.times), now)
            batch = self._move_strangers(step, records, batch)
            hold = sources.hold(now, counting_own=False)

        flags = [replayed[position] for position in batch.positions] if any(replayed) else False
        step.results = self.engine.step(batch, replayed=flags, hold=hold)
        step.counts["moved"] = len(step.moved)
        self.engine.reach(log_end, replayed=True)
        return records, batch.sorted_refusals()

    def _skip_applied_rows(
        self, records: list[KafkaRecord]
    ) -> tuple[list[KafkaRecord], list[bool], int]:
        """The records to decode, which of them are replayed, and the time of any log that ended."""
        logs = {log.encode(): row for log, row in self.checkpoint.logs.items()}
        kept, replayed, log_end = [], [], 0
        for record in records:
            named = dict(record.headers)
            log, _, row = (named.get(header.REPLAY) or b"").partition(b":")
            if row.isdigit() and len(row) < 19 and len(log) == 16 and log.isalnum():
                if int(row) <= logs.get(log, -1):
                    continue
                logs[log] = int(row)
                if (end := named.get(header.END_OF_LOG) or b"").isdigit():
                    log_end = max(log_end, min(int(end[:18]), from_seconds(time.time())))
                    continue
            kept.append(record)
            replayed.append(header.REPLAY in named)
        self.checkpoint.logs = {log.decode(): logs[log] for log in list(logs)[-REMEMBERED_LOGS:]}
        return kept, replayed, log_end

    def _move_strangers(self, step: Step, records: list[KafkaRecord], batch: Batch) -> Batch:
        """Send on the records whose users live in other partitions, and return the rest."""
        users = set(batch.users)
        homes = partitions_of(users, self._cluster.partitions)
        if homes.count(self._number) == len(homes):
            return batch
        self._sources.note_moving(self._now)
        home_of, staying = dict(zip(users, homes, strict=True)), []
        for row, (user, position) in enumerate(zip(batch.users, batch.positions, strict=True)):
            record = records[position]
            if home_of[user] == self._number:
                staying.append(row)
            elif _envelope_bytes(record) > limits.RECORD_BYTES:
                refusal = Refusal(
                    "too-large", f"key and headers are over {limits.RECORD_BYTES:,} bytes"
                )
                batch.refused.append((position, refusal))
            else:
                source = (header.SOURCE, b"%d:%d" % (self._number, record.offset))
                marked = [*header.without_row(record.headers), source]
                step.moved.append((home_of[user], record.key, record.value, marked))
        return batch.take(staying)

    def _dead_letter(
        self, topic: Topic, record: KafkaRecord, refusal: Refusal
    ) -> tuple[bytes | None, bytes]:
        partition, offset, headers = self._number, record.offset, record.headers
        if topic == Topic.MOVED:
            topic, (partition, offset), headers = (
                Topic.INTERACTIONS,
                _source_of(record),
                headers[:-1],
            )
        origin = Origin(topic=self._cluster.name(topic), partition=partition, offset=offset)
        letter = dead_letter(refusal, origin, record.value, record.key, headers, _DEAD_LETTER_BYTES)
        return record.key and record.key[:_KEY_BYTES], letter

    def _finish(self, step: Step) -> Step:
        checkpoint, counts = self.checkpoint, Counter(self.checkpoint.counts)
        counts.update(step.counts)
        checkpoint.counts = {name: count for name, count in counts.items() if count}
        checkpoint.sources = self._sources.to_store(self._now)
        checkpoint.latest, checkpoint.busy = self.engine.header.latest, self.has_work()
        return step


def _check_items(records: Sequence[KafkaRecord]) -> list[tuple[int, Refusal]]:
    refused = []
    for position, record in enumerate(records):
        try:
            if record.value is not None:
                decode_item(record.value)
        except Refusal as refusal:
            refused.append((position, refusal.with_traceback(None)))
    return refused


def _source_of(record: KafkaRecord) -> tuple[int, int]:
    partition, _, offset = (record.headers[-1][1] or b"").partition(b":")
    return int(partition), int(offset)


def _envelope_bytes(record: KafkaRecord) -> int:
    sizes = (8 + len(name.encode()) + len(value or b"") for name, value in record.headers)
    return len(record.key or b"") + (sum(sizes) if record.headers else 0)
