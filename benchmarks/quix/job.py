"""The topic tree and the lifecycle on Quix Streams, exactly once. See ../README.md."""

import gc
import os
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

import lifecycle
import msgspec
import orjson
import tree
from catalog import TOPICS_OF
from quixstreams import Application
from quixstreams.dataframe import StreamingDataFrame
from quixstreams.sinks import BaseSink
from quixstreams.state.rocksdb import RocksDBOptions

NAME = os.environ["BENCHMARK_APP"]
PROFILES, DRIFT_EVENTS = f"{NAME}.profile-updates", f"{NAME}.drift-events"
GRACE = tree.DAY
USERS, HISTORIES, WAITING, OPEN_MONTHS = b"u", b"h", b"w", b"m"  # prefixes in the store


class Event(msgspec.Struct, gc=False):
    time: int
    item_id: str
    rating: float = 0


class User(msgspec.Struct, array_like=True, gc=False):
    events: int = 0
    time: int = 0
    findings: int = 0
    month: int = 0  # the open one, or 0
    tallies: dict[int, tree.Tally] = {}
    live: dict[int, int] = {}
    primary: tree.Interests = []  # kept only while no month is open
    long_term: tree.Interests = []
    predicted: tree.Interests = []


read_event = msgspec.json.Decoder(Event).decode
read_user = msgspec.msgpack.Decoder(User).decode
read_history = msgspec.msgpack.Decoder(tree.History).decode
pack, unpack = msgspec.msgpack.Encoder().encode, msgspec.msgpack.decode


class Commit:
    """One partition's share of a checkpoint. A user is read, written and published once in it."""

    def __init__(self, stream: StreamingDataFrame, partition: int) -> None:
        context = stream.processing_context
        self.store = context.checkpoint.get_store_transaction(stream.stream_id, partition)
        self.produce = context.producer.produce
        self.opened: dict[int, list[bytes]] = defaultdict(list)  # users, by month

    def run(self, events_of: dict[bytes, list[Event]]) -> None:
        clock = max([events[-1].time for events in events_of.values()])
        first_open = tree.month_of((clock - GRACE) // tree.DAY)
        for key, events in events_of.items():
            stored = self.store.get_bytes(key, USERS)
            user = read_user(stored) if stored else User()
            self.apply(key, user, events)
            if 0 < user.month < first_open:
                self.close(key, user)
            self.save(key, user)
        self.wake_silent_users(first_open)

    def apply(self, key: bytes, user: User, events: list[Event]) -> None:
        user.events += len(events)
        for event in events:
            if topics := TOPICS_OF[event.item_id]:
                if (month := tree.month_of(event.time // tree.DAY)) != user.month:
                    if user.month:
                        self.close(key, user)
                    user.month, user.primary = month, []
                    self.opened[month].append(key)
                tree.count(user.tallies, topics, event.time, event.rating)
                user.live, changes = lifecycle.advance(user.live, topics)
                if changes:
                    self.publish(key, user, event.time, {"kind": "lifecycle", "changes": changes})
        user.time = max(user.time, events[-1].time)

    def close(self, key: bytes, user: User) -> None:
        stored, end = self.store.get_bytes(key, HISTORIES), tree.end_of(user.month)
        history = read_history(stored) if stored else tree.History()
        closed = tree.close(history, user.month, user.tallies)
        user.primary, user.long_term, user.predicted, drift = closed
        user.month, user.tallies, user.time = 0, {}, max(user.time, end)
        self.store.set_bytes(key, pack(history), HISTORIES)
        if drift:
            self.publish(key, user, end, drift)

    def wake_silent_users(self, first_open: int) -> None:
        """Quix has no timers, so each commit stores a page of the users who opened a month."""
        stored = self.store.get_bytes(b"", OPEN_MONTHS)
        pages: dict[int, int] = unpack(stored) if stored else {}
        for month, keys in self.opened.items():
            if month >= first_open:
                page = pages.get(month, 0)
                self.store.set_bytes(pack((month, page)), pack(keys), WAITING)
                pages[month] = page + 1
        for month in [month for month in pages if month < first_open]:
            for page in range(pages.pop(month)):
                for key in unpack(self.store.get_bytes(pack((month, page)), WAITING)):
                    if (user := read_user(self.store.get_bytes(key, USERS))).month == month:
                        self.close(key, user)
                        self.save(key, user)
                self.store.delete(pack((month, page)), WAITING)
        if (packed := pack(pages)) != stored:
            self.store.set_bytes(b"", packed, OPEN_MONTHS)

    def save(self, key: bytes, user: User) -> None:
        self.store.set_bytes(key, pack(user), USERS)
        primary = tree.primary(tree.weigh(user.tallies)) if user.month else user.primary
        profile = {
            "user_id": key.decode(),
            "time": datetime.fromtimestamp(user.time, UTC),
            "events": user.events,
            "primary": tree.shown(primary),
            "primary_long_term": tree.shown(user.long_term),
            "predicted": tree.shown(user.predicted),
            "lifecycle": lifecycle.shown(user.live),
        }
        self.produce(PROFILES, orjson.dumps(profile, None, orjson.OPT_UTC_Z), key)

    def publish(self, key: bytes, user: User, time: int, drift: dict[str, Any]) -> None:
        user.findings += 1
        drift["user_id"] = user_id = key.decode()
        drift["id"], drift["time"] = f"{user_id}-{user.findings}", datetime.fromtimestamp(time, UTC)
        self.produce(DRIFT_EVENTS, orjson.dumps(drift, None, orjson.OPT_UTC_Z), key)


class Interests(BaseSink):
    """A checkpoint flushes its sinks first. So what `flush` stores, and sends through the
    application's own producer, commits in one transaction with the input's offsets."""

    def __init__(self, stream: StreamingDataFrame) -> None:
        super().__init__()
        self.stream = stream
        self.waiting: dict[int, dict[bytes, list[Event]]] = defaultdict(lambda: defaultdict(list))

    def add(
        self,
        value: bytes,
        key: bytes,
        timestamp: int,
        headers: Any,
        topic: str,
        partition: int,
        offset: int,
    ) -> None:
        self.waiting[partition][key].append(read_event(value))

    def flush(self) -> None:
        while self.waiting:
            partition, events_of = self.waiting.popitem()
            Commit(self.stream, partition).run(events_of)

    def on_paused(self) -> None:
        self.waiting.clear()


def main() -> None:
    app = Application(
        os.environ["BENCHMARK_BROKERS"],
        consumer_group=NAME,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=int(os.environ["BENCHMARK_COMMIT_MS"]) / 1_000,
        consumer_poll_timeout=0.02,  # a checkpoint can only expire between polls
        consumer_extra_config={"fetch.queue.backoff.ms": 10, "socket.nagle.disable": True},
        producer_extra_config={
            "compression.type": "lz4",
            "linger.ms": 100,
            "batch.num.messages": 100_000,
            "queue.buffering.max.messages": 0,
            "retry.backoff.ms": 20,
            "socket.nagle.disable": True,
        },
        rocksdb_options=RocksDBOptions(write_buffer_size=12 << 20, block_cache_size=96 << 20),
        loglevel="WARNING",
    )
    stream = app.dataframe(app.topic(f"{NAME}.interactions", value_deserializer="bytes"))
    stream.register_store()
    stream.sink(Interests(stream))
    gc.freeze()
    gc.set_threshold(200_000)
    app.run()


if __name__ == "__main__":
    main()
