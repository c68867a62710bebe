"""The worker: Faust agents feed each partition's replica."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import time
from collections.abc import Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from aiokafka.errors import KafkaError
from confluent_kafka import KafkaException

from tastedrift.engine.partition import Partition
from tastedrift.engine.ranking import Ranker
from tastedrift.engine.store import MemoryStore
from tastedrift.errors import TastedriftError
from tastedrift.kafka.catalog import LiveCatalog
from tastedrift.kafka.checkpoint import AppProgress
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.faust_internals import App
from tastedrift.kafka.feeds import Feed, reader_of
from tastedrift.kafka.fetches import Fetch
from tastedrift.kafka.lag import ends_of
from tastedrift.kafka.partitioner import partitions_of
from tastedrift.kafka.registry import RegistryUnavailable
from tastedrift.kafka.replica import Replica, Shared
from tastedrift.kafka.sender import Sender
from tastedrift.kafka.state_folder import StateFolder
from tastedrift.kafka.topics import INPUTS, Topic
from tastedrift.kafka.watchdog import Watchdog
from tastedrift.records.interactions import decode_interactions
from tastedrift.records.items import Catalog
from tastedrift.records.outputs import HotTopics
from tastedrift.settings import Settings
from tastedrift.web.metrics import Metrics
from tastedrift.web.routes import add_routes
from tastedrift.web.source import Health, Served, Standing

_STOP_SECONDS = 15
_MEASURE_SECONDS = 3
_CATALOG_SECONDS = 1
_SWITCH_SECONDS = 0.000_5  # the longest that a step keeps Python's lock from a look-up
_log = logging.getLogger(__name__)


def run_worker(settings: Settings, items: Mapping[str, bytes]) -> None:
    """Publishes `items`, then works until SIGTERM or SIGINT. Raises if it cannot go on.

    Threads may be left waiting on Kafka either way, so the caller should end the process.
    """
    cluster = Cluster(settings)
    cluster.prepare()
    folder = StateFolder(cluster)
    with closing(AppProgress(cluster)) as progress:
        for checkpoint in progress.checkpoints.values():
            settings.check_against(checkpoint.settings)
    if items:
        Sender(cluster).publish_items(items)
    catalog, engine_thread = LiveCatalog(cluster), ThreadPoolExecutor(1, "engine")
    # Before joining the group, so that no partition waits for either.
    with suppress(RegistryUnavailable):
        catalog.catch_up(time.monotonic())
    engine_thread.submit(load_kernels, settings).result()
    gc.freeze()
    gc.set_threshold(200_000)
    sys.setswitchinterval(_SWITCH_SECONDS)

    async def main() -> None:
        await Worker(cluster, folder, catalog, engine_thread).run()

    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(cluster.partitions + 5, "commit"))
    loop.run_until_complete(main())


class Worker:
    def __init__(
        self,
        cluster: Cluster,
        folder: StateFolder,
        catalog: LiveCatalog,
        engine_thread: ThreadPoolExecutor,
    ) -> None:
        self._cluster, self._folder = cluster, folder
        self._metrics = Metrics(self, cluster.settings)
        self._app = App(cluster, self, _claim_port(cluster.settings))
        self._shared = Shared(
            cluster, folder, catalog, self._metrics, self._app.consumer, engine_thread
        )
        self._ranker = Ranker(cluster.settings, catalog)
        self._catching_up: asyncio.Task[None] | None = None
        self._replicas: dict[int, Replica] = {}
        self._running: list[asyncio.Task[None]] = []
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[BaseException | None] = self._loop.create_future()
        self._watchdog = Watchdog(cluster.settings)
        self._published: dict[Feed, int] = {}
        self._state_bytes: dict[int, int] = {}
        for topic in [*map(cluster.name, INPUTS), *cluster.named_partitions]:
            self._add_agent(topic)
        add_routes(self._app.web.web_app, self._metrics, self, cluster.settings)

    async def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._end, None)
        work = (self._app.start(), self._watch(), self._keep_in_touch(), self._measure())
        services = list(map(self._spawn, work))
        error = await self._ended
        _log.info("Stopping")
        for service in services:
            service.cancel()
        # Tidying up is not needed for safety, so its failure must not hide why we are stopping.
        await asyncio.wait([self._spawn(self._shut_down())], timeout=_STOP_SECONDS)
        if isinstance(error, KafkaError):
            raise TastedriftError(f"Kafka: {error!r}")
        if error:
            raise error

    def health(self) -> Health:
        return self._watchdog.health(self._replicas)

    def standings(self) -> dict[int, Standing]:
        sizes = self._state_bytes
        return {
            n: Standing(
                r.phase, r.served, r.lag.records, r.lag.seconds, r.to_restore, sizes.get(n, 0)
            )
            for n, r in self._replicas.items()
        }

    def served(self) -> dict[int, Served]:
        return {number: r.served for number, r in self._replicas.items() if r.served}

    async def ranker(self) -> Ranker:
        # Only input makes the catalog catch up, and this worker may have had none.
        if self._shared.catalog.is_behind(moment := time.monotonic() - _CATALOG_SECONDS):
            if not self._catching_up or self._catching_up.done():
                self._catching_up = self._spawn(self._catch_up(moment))
            await asyncio.wait([self._catching_up], timeout=_CATALOG_SECONDS)
        return self._ranker

    def hot_topics(self) -> HotTopics | None:
        counts = self._shared.word_counts
        return counts.hot[-1] if counts and counts.hot else None

    def partition_of(self, user: str) -> int:
        return partitions_of([user], self._cluster.partitions)[0]

    def elsewhere(self) -> dict[int, str] | None:
        if self._watchdog.rebalancing_since is not None:
            return None
        owners, own = self._app.owners(), {n for n, r in self._replicas.items() if r.active}
        return {n: owners.get(n, "") for n in range(self._cluster.partitions) if n not in own}

    async def on_revoked(self) -> None:
        self._watchdog.rebalancing_since = self._watchdog.rebalancing_since or time.monotonic()
        for replica in self._replicas.values():
            replica.stop()
        if self._running:
            await asyncio.wait(self._running)
        await self._publish_offsets()
        self._replicas, self._running, self._published = {}, [], {}

    async def on_assigned(self, feeds: set[Feed]) -> None:
        changelog = self._cluster.name(Topic.CHANGELOG)
        inputs: dict[int, list[Feed]] = {
            f.partition: [] for f in sorted(feeds) if f.topic == changelog
        }
        await asyncio.to_thread(self._folder.close_all_but, inputs.keys())
        for feed in sorted(feed for feed in feeds if feed.topic != changelog):
            inputs.setdefault(reader_of(self._cluster, feed), []).append(feed)
        if self._ended.done():
            return
        active = [number for number in inputs if inputs[number]]
        _log.info(
            "Assigned partitions %s, standing by for %s", active, sorted(inputs.keys() - active)
        )
        self._metrics.rebalances.inc()
        self._replicas = {p: Replica(self._shared, p, own) for p, own in inputs.items()}
        self._running = [self._spawn(replica.run()) for replica in self._replicas.values()]
        self._watchdog.rebalancing_since = None

    async def deliver(self, feed: Feed, fetch: Fetch) -> None:
        if replica := self._replicas.get(reader_of(self._cluster, feed)):
            await replica.deliver(feed, fetch)

    def fail(self, error: BaseException) -> None:
        self._loop.call_soon_threadsafe(self._end, error)

    async def _catch_up(self, moment: float) -> None:
        with suppress(KafkaException, TastedriftError):  # the catalog as it is will have to do
            await self._shared.compute(self._shared.catalog.catch_up, moment)

    def _add_agent(self, topic: str) -> None:
        async def agent(stream: Any) -> None:
            async for event in stream.events():
                await self.deliver(Feed(topic, event.message.partition), event.message.fetch)

        self._app.agent(self._app.topic(topic, acks=False, allow_empty=True), name=topic)(agent)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(1)
            self._watchdog.check(self._replicas)
            await self._publish_offsets()

    async def _keep_in_touch(self) -> None:
        while True:
            await asyncio.sleep(min(5, self._watchdog.give_up_after / 5))
            with suppress(KafkaException):
                self._cluster.check_partitions(
                    await asyncio.to_thread(self._cluster.partition_counts)
                )
                self._watchdog.heard_at = time.monotonic()
            if self._watchdog.rebalancing_since is None:
                await asyncio.to_thread(self._folder.delete_expired, set(self._replicas))

    async def _measure(self) -> None:
        """Asks the broker where the inputs end, since a stuck partition fetches nothing."""
        while True:
            await asyncio.sleep(_MEASURE_SECONDS)
            replicas = self._replicas
            feeds = [feed for replica in replicas.values() for feed in replica.committed]
            with suppress(KafkaException):
                for feed, end in (await asyncio.to_thread(ends_of, self._cluster, feeds)).items():
                    replicas[reader_of(self._cluster, feed)].lag.hear_of(feed, end)
            self._state_bytes = await asyncio.to_thread(self._folder.sizes, replicas.keys())

    async def _publish_offsets(self) -> None:
        offsets = {p: at for r in self._replicas.values() for p, at in r.committed.items()}
        if (
            offsets
            and offsets != self._published
            and await self._app.consumer.publish_offsets(offsets)
        ):
            self._published = offsets

    async def _shut_down(self) -> None:
        await self.on_revoked()
        await self._app.consumer.leave_group()
        await asyncio.to_thread(self._folder.close_all_but, ())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        def on_done(task: "asyncio.Task[None]") -> None:
            if not task.cancelled() and (error := task.exception()):
                self._end(error)

        task = asyncio.create_task(work)
        task.add_done_callback(on_done)
        return task

    def _end(self, error: BaseException | None) -> None:
        if not self._ended.done():
            self._ended.set_result(error)


def _claim_port(settings: Settings) -> int:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        with socket.create_server((settings.host, settings.port), family=family) as probe:
            port: int = probe.getsockname()[1]
    except OSError as error:
        raise TastedriftError(f"cannot listen: {error.strerror}; choose another --port") from None
    _log.info("The explorer, the API and /metrics are at %s", settings.url(port))
    return port


def load_kernels(settings: Settings) -> None:
    """Compiles them, the first time."""
    if settings.topic_list and not (settings.fitted.text.tree or settings.wordnet_depth):
        raise TastedriftError(
            "embeddings are too slow for a worker; run `tastedrift fit` with topic_list set, "
            "and pass its model"
        )
    batch = decode_interactions([b'{"user_id":1,"time":0,"topics":"a"}'], settings.zone, 1, 0)
    Partition(MemoryStore(), settings, Catalog()).step(batch)
    Ranker(settings, Catalog()).compile()
    partitions_of(batch.users, 1)
