"""Fetched record batches on their way from the consumer to a partition's replica."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from tastedrift.kafka.feeds import Feed
from tastedrift.records.dead_letters import Headers

_QUEUED_BYTES = 3 << 20


class KafkaRecord(Protocol):
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def headers(self) -> Headers: ...


@dataclass
class Fetch:
    """The committed records of one partition from `start` to before `end`, not yet unpacked."""

    start: int
    end: int
    batches: list[Iterable[KafkaRecord]]
    read_leniently: Callable[[], Iterable[KafkaRecord]]
    """The same records slowly, where reading `batches` raises UnicodeDecodeError."""
    size: int
    arrived: float  # monotonic
    lag: int = 0  # offsets beyond `end` that could already be read


class Inbox:
    """Queues one partition's fetches, and holds back the consumer when it is full."""

    def __init__(self) -> None:
        self._expected: dict[Feed, int] = {}
        self._queues: dict[Feed, list[Fetch]] = {}
        self._unfetched: dict[Feed, int] = {}
        self._filled, self._emptied = asyncio.Event(), asyncio.Event()

    def expect(self, offsets: dict[Feed, int]) -> None:
        """Drop what is queued, and from now on take only these feeds, from these offsets."""
        self._expected, self._queues, self._unfetched = dict(offsets), {}, {}
        self._filled.set()
        self._emptied.set()

    async def put(self, feed: Feed, fetch: Fetch) -> int | None:
        """If something is missing before `fetch`, drops it and returns the offset to read from."""
        while sum(queued.size for queued in self._queues.get(feed, ())) > _QUEUED_BYTES:
            self._emptied.clear()
            await self._emptied.wait()
        expected = self._expected.get(feed, fetch.end)
        if fetch.start > expected:
            return expected
        if fetch.end > expected:
            fetch.start, self._expected[feed] = expected, fetch.end
            self._unfetched[feed] = fetch.lag
            self._queues.setdefault(feed, []).append(fetch)
            self._filled.set()
        return None

    def lags(self) -> dict[Feed, int]:
        """How many offsets each feed has that have not been taken."""
        queued = {feed: queue[-1].end - queue[0].start for feed, queue in self._queues.items()}
        return {feed: lag + queued.get(feed, 0) for feed, lag in self._unfetched.items()}

    async def take(self, timeout: float) -> tuple[Feed, list[Fetch]] | None:
        """All that is queued of the feed that has waited longest."""
        if not self._queues and timeout:
            self._filled.clear()
            timer = asyncio.get_running_loop().call_later(timeout, self._filled.set)
            await self._filled.wait()
            timer.cancel()
        if not self._queues:
            return None
        feed = next(iter(self._queues))
        self._emptied.set()
        return feed, self._queues.pop(feed)
