"""One partition in one worker, from a rebalance to the next: fence, restore, then serve."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from confluent_kafka import KafkaException

from tastedrift.errors import TastedriftError
from tastedrift.kafka.backlog import Backlog
from tastedrift.kafka.catalog import LiveCatalog
from tastedrift.kafka.clients import cause, is_hopeless
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.disk import CorruptState, Disk
from tastedrift.kafka.faust_internals import BatchConsumer
from tastedrift.kafka.feeds import Feed, extent, resume
from tastedrift.kafka.fetches import Fetch, Inbox
from tastedrift.kafka.intake import Intake
from tastedrift.kafka.lag import Lag, Portion
from tastedrift.kafka.processor import Processor
from tastedrift.kafka.registry import RegistryUnavailable
from tastedrift.kafka.state_folder import StateFolder
from tastedrift.kafka.topics import Topic
from tastedrift.kafka.transaction import Committer, Step, output_encoders
from tastedrift.web.alerts import RecentAlerts
from tastedrift.web.lookups import Lookups
from tastedrift.web.metrics import Metrics
from tastedrift.web.source import Served

_IN_FLIGHT_BYTES = 24 << 20
_BACKLOG = 5_000
_RETRY_SECONDS = 1.5  # long enough for a worker that was fenced to hear of the rebalance
_Result = TypeVar("_Result")
_Steps = Iterator[tuple[Step, Portion | None]]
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

    def __post_init__(self) -> None:
        self.intake, self.encoders = Intake(self.cluster.settings), output_encoders(self.cluster)
        self.word_counts = None
        if self.cluster.settings.fitted.text.themes:
            from tastedrift.kafka.hot_topics import AllCounts

            self.word_counts = AllCounts(self.cluster)

    async def compute(self, call: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run in the one thread that touches engines and the catalog."""
        return await asyncio.get_running_loop().run_in_executor(
            self.engine_thread, call, *arguments
        )


class Replica:
    def __init__(self, shared: Shared, partition: int, inputs: list[Feed]) -> None:
        """Without `inputs`, it is a standby."""
        self._shared, self._cluster, self.partition = shared, shared.cluster, partition
        self.active, self._inputs = bool(inputs), inputs
        self._changelog = Feed(shared.cluster.name(Topic.CHANGELOG), partition)
        self.phase: Literal["restoring", "serving", "standing by"] = "restoring"
        self._inbox = Inbox()
        self.committed: dict[Feed, int] = {}
        self.progress_at = time.monotonic()
        self.trouble = ""
        self.paused = False  # for the schema registry, however long that takes
        self.served: Served | None = None
        self.lag, self.to_restore = Lag(), 0
        self._in_transaction = False
        self._stopping = asyncio.Event()

    def stop(self) -> None:
        """`run` returns after the step in hand."""
        self._stopping.set()
        self.served = None
        self._inbox.expect({})

    async def deliver(self, feed: Feed, fetch: Fetch) -> None:
        if (missing := await self._inbox.put(feed, fetch)) is not None:
            await self._shared.consumer.read_from({feed: missing})

    async def run(self) -> None:
        """Starts over after any Kafka error, which settles whether the last commit went through."""
        disk = await asyncio.to_thread(self._shared.folder.open, self.partition)
        while not self._stopping.is_set():
            try:
                await (self._own(disk) if self.active else self._restore(disk, forever=True))
            except CorruptState as error:
                await self._read({})
                await asyncio.to_thread(disk.wipe, str(error))
            except RegistryUnavailable as error:
                self.paused = True
                await self._start_over(str(error))
            except KafkaException as error:
                if is_hopeless(error):
                    raise TastedriftError(f"partition {self.partition}: {cause(error)}") from None
                await self._start_over(cause(error))

    async def _start_over(self, why: str) -> None:
        self.trouble = f"partition {self.partition}: {why}"
        _log.warning("Starting again from the last commit, %s", self.trouble)
        self._shared.metrics.restarts.inc()
        self._shared.metrics.aborted.inc(self._in_transaction)
        self._in_transaction = False
        await self._read({})
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), _RETRY_SECONDS)

    async def _own(self, disk: Disk) -> None:
        self.phase = "restoring"
        # Fence first: only then is the changelog's end final.
        committer = await asyncio.to_thread(
            Committer, self._cluster, self.partition, self._shared.encoders
        )
        try:
            await self._restore(disk)
            if not self._stopping.is_set():
                await self._serve(disk, committer)
        finally:
            self.phase, self.served = "restoring", None
            await asyncio.to_thread(committer.close)

    async def _restore(self, disk: Disk, forever: bool = False) -> None:
        start, end = await asyncio.to_thread(extent, self._cluster, self._changelog)
        await asyncio.to_thread(disk.wipe_unless_usable, end, self._cluster.tombstone_seconds)
        position, began, restored = max(disk.offset, start), time.monotonic(), 0
        self.to_restore = max(end - position, 0)
        if position < end or forever:
            await self._read({self._changelog: position})
        while (position < end or forever) and not self._stopping.is_set():
            if taken := await self._inbox.take(timeout=1):
                count = await self._shared.compute(_apply_changelog, disk, taken[1])
                self._shared.metrics.restored.inc(count)
                position, restored = disk.offset, restored + count
                self.to_restore = max(end - position, 0)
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
            Processor,
            self._cluster,
            self.partition,
            disk,
            shared.catalog,
            shared.intake,
            shared.word_counts,
        )
        self.committed = await asyncio.to_thread(
            resume, self._cluster, processor.checkpoint, self._inputs
        )
        self.lag.commit(self.committed)
        await self._read(self.committed)
        alerts, checkpoint = await asyncio.to_thread(RecentAlerts, disk), processor.checkpoint
        if not self._stopping.is_set():
            lookups = Lookups(disk, self._cluster.settings)
            self.served = Served(lookups, alerts, checkpoint.counts, checkpoint.latest)
        self.phase = "serving"
        while not self._stopping.is_set():
            if shared.word_counts and shared.word_counts.is_stale():
                await shared.compute(shared.word_counts.refresh)
            busy = processor.has_work()
            if taken := await self._inbox.take(timeout=0 if busy else 1):
                feed, fetches = taken
                self.lag.hear_of(feed, fetches[-1].end + fetches[-1].lag)
                steps = self._steps(processor, feed, fetches, behind=self._is_behind())
            else:
                steps = ((processor.tick(), None) for _ in range(busy))
            while not self._stopping.is_set() and await self._commit_next(steps, committer, disk):
                pass
            self.progress_at, self.trouble, self.paused = time.monotonic(), "", False

    def _is_behind(self) -> bool:
        """Whether a backlog of other sources than the partition's own is waiting to be read."""
        own = self._cluster.name(Topic.INTERACTIONS)
        return any(lag > _BACKLOG and feed.topic != own for feed, lag in self._inbox.lags().items())

    def _steps(
        self, processor: Processor, feed: Feed, fetches: list[Fetch], behind: bool
    ) -> _Steps:
        self._shared.catalog.catch_up(fetches[-1].arrived)
        backlog = Backlog(fetches)
        while backlog:
            step = processor.step(feed, backlog, behind)
            yield step, Portion.of(feed, backlog)
            processor.size.learn(len(step.results.profiles), step.size)

    async def _commit_next(self, steps: _Steps, committer: Committer, disk: Disk) -> bool:
        """Steps are made one at a time, and their commits overlap. False if there was none left."""

        def make_and_send() -> tuple[Step | None, Portion | None]:
            step, portion = next(steps, (None, None))
            self._in_transaction = step is not None
            if step:
                committer.send(step)
            return step, portion

        shared = self._shared
        async with shared.turn:
            await shared.turn.wait_for(lambda: shared.in_flight < _IN_FLIGHT_BYTES)
            step, portion = await shared.compute(make_and_send)
            if step is None:
                return False
            shared.in_flight += step.size
        try:
            await asyncio.to_thread(committer.commit, step, disk)
        finally:
            shared.in_flight -= step.size
            async with shared.turn:
                shared.turn.notify_all()
        self._note_commit(step, portion)
        return True

    def _note_commit(self, step: Step, portion: Portion | None) -> None:
        checkpoint, self._in_transaction = step.checkpoint, False
        self.committed = {feed: checkpoint.offsets[str(feed)] for feed in self._inputs}
        self.progress_at = time.monotonic()
        self.lag.commit(self.committed, portion)
        records, sent_at = (portion.records, portion.first_sent) if portion else (0, 0)
        self._shared.metrics.count_commit(step.counts, records, sent_at)
        if served := self.served:
            served.counts, served.event_time = checkpoint.counts, checkpoint.latest
            served.alerts.follow(step.results)

    async def _read(self, offsets: dict[Feed, int]) -> None:
        """Read these feeds from these offsets, and no others."""
        if not self._stopping.is_set():
            self._inbox.expect(offsets)
            await self._shared.consumer.stop_reading([self._changelog, *self._inputs])
            await self._shared.consumer.read_from(offsets)


def _apply_changelog(disk: Disk, fetches: list[Fetch]) -> int:
    backlog = Backlog(fetches)
    while backlog:
        newest = {record.key or b"": record.value for record in backlog.take()}
        disk.write(newest.items(), backlog.offset, current=not backlog and not fetches[-1].lag)
    return backlog.taken
