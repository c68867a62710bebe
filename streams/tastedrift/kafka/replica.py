"""One partition in one worker, from a rebalance to the next: fence, restore, then serve."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from confluent_kafka import KafkaException
from faust.types import TP

from tastedrift.errors import TastedriftError
from tastedrift.kafka.catalog import LiveCatalog
from tastedrift.kafka.clients import cause, is_hopeless
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.disk import CorruptState, Disk
from tastedrift.kafka.faust_internals import BatchConsumer
from tastedrift.kafka.fetches import Fetch, Inbox, unpack
from tastedrift.kafka.processor import Processor
from tastedrift.kafka.state_folder import StateFolder
from tastedrift.kafka.topics import INPUTS, Topic
from tastedrift.kafka.transaction import Committer, Step
from tastedrift.web.metrics import Metrics

_IN_FLIGHT_BYTES = 48 << 20
_RETRY_SECONDS = 1.5  # long enough for a worker that was fenced to hear of the rebalance
_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)


@dataclass
class Shared:
    """What a worker's replicas have in common."""

    cluster: Cluster
    folder: StateFolder
    catalog: LiveCatalog
    metrics: Metrics
    consumer: BatchConsumer
    engine_thread: ThreadPoolExecutor
    turn: asyncio.Condition = field(default_factory=asyncio.Condition)
    in_flight: int = 0

    async def compute(self, call: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run in the one thread that touches engines and the catalog."""
        return await asyncio.get_running_loop().run_in_executor(
            self.engine_thread, call, *arguments
        )


class Replica:
    def __init__(self, shared: Shared, partition: int, active: bool) -> None:
        self._shared, self._cluster, self.partition = shared, shared.cluster, partition
        self.active = active
        self.phase: Literal["restoring", "serving", "standing by"] = "restoring"
        self._inbox = Inbox()
        self.committed: dict[TP, int] = {}
        self.progress_at = time.monotonic()
        self.trouble = ""
        self._stopping = asyncio.Event()

    def stop(self) -> None:
        """`run` returns after the step in hand."""
        self._stopping.set()
        self._inbox.expect({})

    async def deliver(self, topic: Topic, fetch: Fetch) -> None:
        if (missing := await self._inbox.put(topic, fetch)) is not None:
            await self._shared.consumer.read_from({self._place(topic): missing})

    async def run(self) -> None:
        """Starts over after any Kafka error, which settles whether the last commit went through."""
        disk = await asyncio.to_thread(self._shared.folder.open, self.partition)
        while not self._stopping.is_set():
            try:
                await (self._own(disk) if self.active else self._restore(disk, forever=True))
            except CorruptState as error:
                await self._read({})
                await asyncio.to_thread(disk.wipe, str(error))
            except KafkaException as error:
                self.trouble = f"partition {self.partition}: {cause(error)}"
                if is_hopeless(error):
                    raise TastedriftError(self.trouble) from None
                _log.warning("Starting again from the last commit, %s", self.trouble)
                self._shared.metrics.aborted.inc()
                await self._read({})
                await asyncio.wait(
                    [asyncio.create_task(self._stopping.wait())], timeout=_RETRY_SECONDS
                )

    async def _own(self, disk: Disk) -> None:
        self.phase = "restoring"
        # Fence first: only then is the changelog's end final.
        committer = await asyncio.to_thread(Committer, self._cluster, self.partition)
        try:
            await self._restore(disk)
            if not self._stopping.is_set():
                await self._serve(disk, committer)
        finally:
            self.phase = "restoring"
            await asyncio.to_thread(committer.close)

    async def _restore(self, disk: Disk, forever: bool = False) -> None:
        start, end = await asyncio.to_thread(self._extent, Topic.CHANGELOG)
        await asyncio.to_thread(disk.wipe_unless_usable, end, self._cluster.tombstone_seconds)
        position, began, restored = max(disk.offset, start), time.monotonic(), 0
        if position < end or forever:
            await self._read({Topic.CHANGELOG: position})
        while (position < end or forever) and not self._stopping.is_set():
            if taken := await self._inbox.take(timeout=1):
                count = await self._shared.compute(_apply_changelog, disk, taken[1])
                self._shared.metrics.restored.inc(count)
                position, restored = disk.offset, restored + count
                if count:
                    self.progress_at = time.monotonic()
            if forever and position >= end:
                self.phase, self.progress_at = "standing by", time.monotonic()
        if restored and not forever:
            seconds = time.monotonic() - began
            _log.info(
                "Restored %d records of partition %d in %.1f s", restored, self.partition, seconds
            )

    async def _serve(self, disk: Disk, committer: Committer) -> None:
        shared = self._shared
        processor = await shared.compute(
            Processor, self._cluster, self.partition, disk, shared.catalog
        )
        await self._read(await asyncio.to_thread(self._resume_offsets, processor))
        self._note_commit(processor)
        self.phase = "serving"
        moved_lag = 0
        while not self._stopping.is_set():
            busy = processor.has_work()
            if taken := await self._inbox.take(timeout=0 if busy else 1):
                topic, fetches = taken
                moved_lag = fetches[-1].lag if topic == Topic.MOVED else moved_lag
                behind = moved_lag > 0 or self._inbox.holds(Topic.MOVED)
                steps = self._steps(processor, topic, fetches, behind)
            else:
                steps = (processor.tick() for _ in range(busy))
            while not self._stopping.is_set() and await self._commit_next(steps, committer, disk):
                self._note_commit(processor)
            self.progress_at, self.trouble = time.monotonic(), ""

    def _steps(
        self, processor: Processor, topic: Topic, fetches: list[Fetch], behind: bool
    ) -> Iterator[Step]:
        self._shared.catalog.catch_up(fetches[-1].arrived)
        for records, end in unpack(fetches):
            yield processor.step(topic, records, end, behind)

    async def _commit_next(self, steps: Iterator[Step], committer: Committer, disk: Disk) -> bool:
        """Steps are made one at a time, and their commits overlap. False if there was none left."""

        def make_and_send() -> tuple[Step | None, int]:
            step = next(steps, None)
            return step, committer.send(step) if step else 0

        shared = self._shared
        async with shared.turn:
            await shared.turn.wait_for(lambda: shared.in_flight < _IN_FLIGHT_BYTES)
            step, size = await shared.compute(make_and_send)
            shared.in_flight += size
        if step is None:
            return False
        try:
            await asyncio.to_thread(committer.commit, step, disk)
        finally:
            shared.in_flight -= size
            async with shared.turn:
                shared.turn.notify_all()
        shared.metrics.count(step.counts)
        self.progress_at = time.monotonic()
        return True

    def _note_commit(self, processor: Processor) -> None:
        offsets = processor.checkpoint.offsets
        self.committed = {self._place(Topic(topic)): at for topic, at in offsets.items()}

    def _resume_offsets(self, processor: Processor) -> dict[Topic, int]:
        """Where the checkpoint says to go on, unless the topics have lost what follows it."""
        checkpoint, offsets = processor.checkpoint, {}
        for topic in INPUTS:
            (start, end), topic_id = self._extent(topic), self._cluster.topic_ids.get(topic, "")
            offset = checkpoint.offsets.get(topic, start)
            replaced = checkpoint.topic_ids.get(topic, topic_id) != topic_id or offset > end
            if replaced or offset < start:
                what = (
                    "was deleted and made again" if replaced else f"lost {start - offset:,} offsets"
                )
                loss = (
                    f"{self._cluster.name(topic)} {what} since partition {self.partition} was read"
                )
                if topic != Topic.ITEMS and not self._cluster.settings.skip_lost_input:
                    raise TastedriftError(
                        f"{loss}; to go on with what it holds, set skip_lost_input"
                    )
                _log.warning("%s", loss)
                offset = start
            offsets[topic] = checkpoint.offsets[topic] = offset
            checkpoint.topic_ids[topic] = topic_id
        return offsets

    def _extent(self, topic: Topic) -> tuple[int, int]:
        starts = self._cluster.starts(topic, [self.partition])
        ends = self._cluster.ends(topic, [self.partition], committed=False)
        return starts[self.partition], ends[self.partition]

    async def _read(self, offsets: dict[Topic, int]) -> None:
        """Read these topics from these offsets, and no others."""
        if self._stopping.is_set():
            return
        consumer, topics = (
            self._shared.consumer,
            [Topic.CHANGELOG, *(INPUTS if self.active else ())],
        )
        self._inbox.expect(offsets)
        await consumer.stop_reading([self._place(topic) for topic in topics])
        await consumer.read_from({self._place(topic): at for topic, at in offsets.items()})

    def _place(self, topic: Topic) -> TP:
        return TP(self._cluster.name(topic), self.partition)


def _apply_changelog(disk: Disk, fetches: list[Fetch]) -> int:
    count = 0
    for records, end in unpack(fetches):
        newest = {record.key or b"": record.value for record in records}
        disk.write(newest.items(), end, current=end == fetches[-1].end and not fetches[-1].lag)
        count += len(records)
    return count
