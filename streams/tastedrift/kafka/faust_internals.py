"""Every private name of Faust and aiokafka that the worker depends on.

Faust keeps the group, the assignment with its standbys, the agents and the web server. Replaced
here are its fetch loop, which handles one record at a time, and its recovery, which can drop
input and waits for transaction markers (see `replica.py`).
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from hashlib import sha256
from typing import Any, Protocol, TypeVar

import aiokafka
import faust
from aiokafka.consumer import fetcher
from aiokafka.errors import (
    CommitFailedError,
    CorruptRecordException,
    IllegalStateError,
    InconsistentGroupProtocolError,
)
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords, _MemoryRecordsPy
from faust.assignor import PartitionAssignor
from faust.tables.manager import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from tastedrift.errors import TastedriftError
from tastedrift.kafka.clients import aiokafka_options
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.feeds import Feed, reader_of
from tastedrift.kafka.fetches import Fetch, KafkaRecord
from tastedrift.kafka.topics import Topic
from tastedrift.records.times import SECOND, parse_duration

PINNED = {"faust-streaming": "0.15.3", "mode-streaming": "0.7.1", "aiokafka": "0.14.0"}

_FETCH_BYTES = 2 << 20
_Result = TypeVar("_Result")


class Listener(Protocol):
    async def on_revoked(self) -> None: ...

    async def on_assigned(self, feeds: set[Feed]) -> None: ...

    async def deliver(self, feed: Feed, fetch: Fetch) -> None: ...

    def fail(self, error: BaseException) -> None: ...


class _KeptBytes(MemoryRecords):
    def __init__(self, fetched: bytes) -> None:
        super().__init__(fetched)
        self.fetched = fetched


class _Lenient(bytearray):
    def __getitem__(self, at: Any) -> Any:
        found = super().__getitem__(at)
        return _Lenient(found) if isinstance(at, slice) else found

    def decode(self, *_: Any, **__: Any) -> str:
        return super().decode(errors="replace")


def _read_leniently(fetched: bytes, base_offsets: set[int]) -> Iterator[KafkaRecord]:
    """Brokers take any bytes as a header's name, and aiokafka raises unless they are UTF-8."""
    records = _MemoryRecordsPy(fetched)
    while records.has_next():
        if (batch := _DefaultRecordBatchPy(records._next_slice)).base_offset in base_offsets:
            batch._maybe_uncompress()
            batch._buffer = _Lenient(batch._buffer)
            yield from batch
        records._cache_next()


class _WholeFetches(fetcher.PartitionRecords):
    """Yields one Fetch where aiokafka would yield an object for each record, and yields it even if
    it holds only markers and aborted records, so that the reader learns that it moved on."""

    def _unpack_records(self) -> Iterator[Fetch]:
        start = end = self.next_fetch_offset  # type: ignore[has-type]
        batches = []
        while self._records.has_next():
            batch = self._records.next_batch()
            if self._check_crcs and not batch.validate_crc():
                raise CorruptRecordException(f"invalid CRC in {self._tp}")
            self._consume_aborted_up_to(batch.base_offset)
            if batch.is_control_batch:
                # Compaction may leave a marker's batch empty, so look only if needed.
                if batch.producer_id in self._aborted_producers and self._contains_abort_marker(
                    batch
                ):
                    self._aborted_producers.discard(batch.producer_id)
            elif not (batch.is_transactional and batch.producer_id in self._aborted_producers):
                batches.append(batch)
            end = batch.next_offset
        self.next_fetch_offset = end
        again = partial(_read_leniently, self._records.fetched, {b.base_offset for b in batches})
        yield Fetch(start, end, batches, again, self._records.size_in_bytes(), time.monotonic())


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> aiokafka.AIOKafkaConsumer:
        cluster: Cluster = self.app.cluster
        session_ms = parse_duration(cluster.settings.session_timeout) // 1_000
        fetcher.PartitionRecords, fetcher.MemoryRecords = _WholeFetches, _KeptBytes
        self._assignor = self.app.assignor
        return aiokafka.AIOKafkaConsumer(
            **aiokafka_options(cluster.settings),
            group_id=cluster.settings.app,
            partition_assignment_strategy=[self._assignor],
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="none",
            # The broker does the batching: it answers with this much, or after this long.
            fetch_min_bytes=_FETCH_BYTES // 2,
            fetch_max_wait_ms=max(parse_duration(cluster.settings.commit_interval) // 1_000, 1),
            fetch_max_bytes=8 * _FETCH_BYTES,
            max_partition_fetch_bytes=_FETCH_BYTES,
            check_crcs=not cluster.is_embedded,  # whose transaction markers have none
            metadata_max_age_ms=30_000,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(session_ms // 3, 500),
            rebalance_timeout_ms=max(session_ms, 60_000),
            request_timeout_ms=max(session_ms, 60_000) + 5_000,
        )

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        # Checkpoints say where to read, not the group's offsets: hold everything until they have.
        for partition in self._consumer.assignment():
            self._consumer.seek(partition, 0)
            self._consumer.pause(partition)
        await super().on_partitions_assigned(assigned, generation_id)


class BatchConsumer(driver.Consumer):
    async def read_from(self, offsets: dict[Feed, int]) -> None:
        async def seek(consumer: Any) -> None:
            for partition, offset in offsets.items():
                consumer.seek(aiokafka.TopicPartition(*partition), offset)
                consumer.resume(aiokafka.TopicPartition(*partition))

        await self._in_thread(seek)

    async def stop_reading(self, partitions: list[Feed]) -> None:
        async def pause(consumer: Any) -> None:
            consumer.pause(*(aiokafka.TopicPartition(*partition) for partition in partitions))

        await self._in_thread(pause)

    async def publish_offsets(self, offsets: dict[Feed, int]) -> bool:
        """For tools that watch a group's lag. A rebalance may refuse them, which is harmless."""
        named = {aiokafka.TopicPartition(*partition): at for partition, at in offsets.items()}
        try:
            await asyncio.wait_for(self._in_thread(lambda consumer: consumer.commit(named)), 2)
        except (CommitFailedError, IllegalStateError, TimeoutError):
            return False
        return True

    async def leave_group(self) -> None:
        """At once, so that the other workers need not wait for this one's session to expire."""
        if self._thread._consumer is not None:
            await self._in_thread(lambda consumer: consumer._coordinator.close())

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        await self.app.listener.on_revoked()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        await super().on_partitions_assigned(assigned, generation_id)
        self.app.flow_control.resume()
        await self.app.listener.on_assigned({Feed(*place) for place in assigned})
        self.app.on_rebalance_end()

    async def verify_all_partitions_active(self) -> None:
        """Faust's check knows nothing of paused partitions; the worker has its own watchdog."""

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def _drain_messages(self, service: Any) -> None:
        changelog, began = self.app.cluster.name(Topic.CHANGELOG), time.monotonic()
        while not (self.should_stop or service.should_stop):
            try:
                fetches = await self._in_thread(_fetch)
            except InconsistentGroupProtocolError:
                await self._disagree(began)
                continue
            for place, fetch in fetches:
                if place.topic == changelog:
                    await self.app.listener.deliver(Feed(*place), fetch)
                elif place in self.app.topics._tp_index:
                    message = ConsumerMessage(
                        *place, fetch.end - 1, 0.0, 0, [], None, None, None, tp=place
                    )
                    message.fetch, message.generation_id = fetch, self.app.consumer_generation_id
                    await self.callback(message)

    async def _disagree(self, since: float) -> None:
        """The other workers may be dead ones, which the group drops after a session's timeout."""
        settings = self.app.cluster.settings
        if time.monotonic() - since > parse_duration(settings.session_timeout) / SECOND + 3:
            ours = ", ".join(f"{name} = {value!r}" for name, value in settings.agreement().items())
            raise TastedriftError(
                f"the running workers of the app {settings.app} disagree with this one, which has "
                f"{ours}; give all the same, or stop them all before you change one of these"
            )
        await asyncio.sleep(0.5)

    async def _in_thread(self, call: Callable[[Any], Coroutine[Any, Any, _Result]]) -> _Result:
        running = call(self._thread._ensure_consumer())
        return await asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(running, self._thread.thread_loop)
        )


async def _fetch(consumer: Any) -> list[tuple[TP, Fetch]]:
    """Unlike Faust's own call, `getmany` raises the group's errors."""
    fetches = []
    for place, (fetch,) in (await consumer.getmany(timeout_ms=1_000)).items():
        fetch.lag = max((consumer.last_stable_offset(place) or 0) - fetch.end, 0)
        fetches.append((TP(*place), fetch))
    return fetches


class _Transport(driver.Transport):
    Consumer = BatchConsumer


class _Assignor(PartitionAssignor):
    @property
    def name(self) -> str:
        """Kafka refuses a member whose protocol has another name than the group's."""
        agreement = repr(self.app.cluster.settings.agreement()).encode()
        return f"tastedrift-{sha256(agreement).hexdigest()[:16]}"

    def _get_copartitioned_groups(self, topics: set[str], metadata: Any, subscriptions: Any) -> Any:
        named = self.app.cluster.named_partitions
        self._named = [Feed(t, p) for t in named for p in metadata.partitions_for_topic(t) or ()]
        return super()._get_copartitioned_groups(topics - named.keys(), metadata, subscriptions)

    def _global_table_standby_assignments(self, assignments: Any, _: object) -> Any:
        """Faust's last word on an assignment: add the existing topics' partitions to it."""
        cluster = self.app.cluster
        for assignment in assignments.values():
            owned = assignment.actives.get(cluster.name(Topic.CHANGELOG), ())
            for feed in self._named:
                if reader_of(cluster, feed) in owned:
                    assignment.actives.setdefault(feed.topic, []).append(feed.partition)
        return assignments


class _Tables(TableManager):
    """Subscribes to the changelog and starts no recovery of its own."""

    async def on_start(self) -> None:
        await self._update_channels()

    async def on_rebalance(self, *_: object) -> None:
        pass


class App(faust.App):
    def __init__(self, cluster: Cluster, listener: Listener, port: int) -> None:
        self.cluster, self.listener = cluster, listener
        settings = cluster.settings
        super().__init__(
            settings.app,
            TableManager=_Tables,
            PartitionAssignor=_Assignor,
            table_standby_replicas=settings.standbys,
            topic_partitions=cluster.partitions,
            topic_allow_declare=False,
            topic_disable_leader=True,
            stream_buffer_maxsize=2,
            stream_wait_empty=False,
            web_bind=settings.host,
            canonical_url=settings.url(port),
            web_port=port,
            env_prefix="TASTEDRIFT_FAUST_",  # or a stray WEB_BIND would beat these
        )
        self.boot_strategy.enable_kafka_producer = False
        self.web.blueprints._enabled.clear()  # Faust's own pages would show users' data
        changelog = self.topic(cluster.name(Topic.CHANGELOG), acks=False)
        self.Table("state", partitions=cluster.partitions, changelog_topic=changelog)

    def owners(self) -> dict[int, str]:
        """The URL of each partition's owner, as of the last assignment."""
        changelog = self.cluster.name(Topic.CHANGELOG)
        return {
            partition: url
            for url, owned in self.assignor.changelog_distribution.items()
            for partition in owned.get(changelog, ())
        }

    async def on_started(self) -> None:
        await self._fetcher.start()  # now, since it is also what raises errors in joining the group
        await super().on_started()

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        pass

    def _crash(self, reason: BaseException) -> None:
        self.listener.fail(reason)

    async def _on_agent_error(self, agent: object, error: BaseException) -> None:
        self.listener.fail(error)  # Faust would restart the agent, and lose the batch
