"""One step's interactions as they arrive: decoded, and kept, moved to their user or refused."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from tastedrift.engine.columns import Columns
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.feeds import Feed
from tastedrift.kafka.fetches import KafkaRecord
from tastedrift.kafka.headers import before_moving, for_moving
from tastedrift.kafka.intake import Intake
from tastedrift.kafka.partitioner import partitions_of
from tastedrift.kafka.replayed_rows import skip_applied
from tastedrift.kafka.topics import Topic
from tastedrift.kafka.transaction import Step
from tastedrift.records import limits
from tastedrift.records.interactions import Batch, decode_interactions
from tastedrift.records.refusals import Refusal, in_input_order
from tastedrift.records.times import DAY, from_seconds

_OVERHEAD = 250  # of a record that is held


class Arrivals:
    """Records are added in parts, and held only while one of them could still be refused."""

    def __init__(
        self,
        cluster: Cluster,
        partition: int,
        intake: Intake,
        feed: Feed,
        step: Step,
        columns: Columns,
    ) -> None:
        self._cluster, self._partition, self._intake = cluster, partition, intake
        self._feed, self._step, self._columns = feed, step, columns
        self._were_moved = feed.topic == cluster.name(Topic.MOVED)
        self._held: list[KafkaRecord] = []
        self._clock = from_seconds(time.time())
        self.held_bytes = 0
        """About what stays in memory of the records until the commit."""
        self.latest: dict[Feed, int] = {}
        """The latest event time of each source."""
        self.log_end = 0

    def add(self, records: Sequence[KafkaRecord]) -> None:
        step, replayed = self._step, list[bool]()
        if self._were_moved:
            records = [before_moving(r.key, r.value, r.headers) for r in records]
        if any([record.headers for record in records]):  # noqa: C419 (a list is faster)
            records, replayed, log_end = skip_applied(step.checkpoint, records)
            self.log_end = max(self.log_end, min(log_end, self._clock + DAY))
        first, written = len(self._held), len(step.moved) + len(step.dead_letters)
        self._held += records
        batch = self._decode(range(first, len(self._held)))
        self._hear(batch)
        first_event = next(iter(batch.events), None)
        if (
            first_event
            and first_event.text
            and not (first_event.item_id or first_event.topics or self._columns.reads_text)
        ):
            _warn_of_text()
        batch = self._move_strangers(batch)
        self._columns.add(batch, any(replayed) and [replayed[at - first] for at in batch.positions])
        if not self._columns.is_waiting:
            self.write_dead_letters()
        if self._held or len(step.moved) + len(step.dead_letters) > written:
            self.held_bytes += sum([len(record.value or b"") + _OVERHEAD for record in records])

    def write_dead_letters(self) -> None:
        for position, refusal in in_input_order(self._columns.refused):
            self._step.refuse(self._source_of(position), self._held[position], refusal)
        self._columns.refused.clear()
        self._held.clear()

    def _source_of(self, position: int) -> Feed:
        return Feed(*self._held[position][:2]) if self._were_moved else self._feed  # type: ignore[index]

    def _decode(self, part: range) -> Batch:
        """Ours as they are, and other topics' through the mapping. Moved ones may be of both."""
        settings, own = self._cluster.settings, self._cluster.name(Topic.INTERACTIONS)
        kinds: dict[bool, Any] = {self._feed.topic == own: part}
        if self._were_moved:
            kinds = defaultdict(list)
            for position in part:
                kinds[self._source_of(position).topic == own].append(position)
        batches, held = [], self._held
        for is_ours, positions in kinds.items():
            some = held[part.start :] if len(kinds) == 1 else [held[at] for at in positions]
            if is_ours:
                values = [record.value for record in some]
                batch = decode_interactions(values, settings.zone, settings.rating_max, self._clock)
            else:
                taken = self._intake.interactions(some, self._clock)
                batch = taken.batch
                self._step.counts["passed_over"] += taken.passed_over
            batches.append(batch.placed(positions))
        whole = Batch.joined(batches)
        return whole.take(np.argsort(whole.positions).tolist()) if len(batches) > 1 else whole

    def _hear(self, batch: Batch) -> None:
        heard = [(self._feed, int(batch.times.max(initial=0)))]
        if self._were_moved:
            heard = list(
                zip(map(self._source_of, batch.positions), batch.times.tolist(), strict=True)
            )
        for source, event_time in heard:
            self.latest[source] = max(event_time, self.latest.get(source, 0))

    def _move_strangers(self, batch: Batch) -> Batch:
        """Send on the records whose users live in other partitions, and return the rest."""
        users = self._columns.newcomers(batch.users)
        homes = partitions_of(users, self._cluster.partitions)
        if homes.count(self._partition) == len(homes):
            return batch
        home_of, staying = dict(zip(users, homes, strict=True)), []
        for row, (user, position) in enumerate(zip(batch.users, batch.positions, strict=True)):
            record = self._held[position]
            if (home := home_of.get(user, self._partition)) == self._partition:
                staying.append(row)
            elif _envelope_bytes(record) > limits.RECORD_BYTES:
                detail = f"its key and headers are over {limits.RECORD_BYTES:,} bytes"
                batch.refused.append((position, Refusal("too-large", detail)))
            else:
                source = self._source_of(position)
                headers = for_moving(record.headers, *source, record.offset, record.timestamp)
                self._step.moved.append((home, record.key, record.value, headers))
        return batch.take(staying)


@cache
def _warn_of_text() -> None:
    logging.getLogger(__name__).warning(
        "Text gets no topics without a model; `tastedrift fit` makes one for --model"
    )


def _envelope_bytes(record: KafkaRecord) -> int:
    sizes = (8 + len(name.encode()) + len(value or b"") for name, value in record.headers)
    return len(record.key or b"") + (sum(sizes) if record.headers else 0)
