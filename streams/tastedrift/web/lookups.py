"""Reading one user from a store that another thread is writing."""

from collections.abc import Iterator

import msgspec

from tastedrift.engine import store as keys
from tastedrift.engine.partition import Partition
from tastedrift.engine.store import Store, user_hashes
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings

_OF_A_USER = (keys.CURRENT, keys.HISTORY, keys.ALERTS, keys.FORGOTTEN)


class Lookups:
    """An engine of its own that never takes a step, so a look-up never waits for one.

    For one thread. The store's `get_many` must see a single moment, as RocksDB's does.
    """

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._held: dict[bytes, bytes | None] = {}
        self._topics = 0
        self._engine: Partition | None = None

    def at(self, user: str) -> Partition:
        """An engine that knows this user as of the last commit, until the next call."""
        (hash_,) = user_hashes([user])
        more_topics = keys.TOPIC_NAMES + self._topics.to_bytes(4)
        wanted = [*(prefix + hash_ for prefix in _OF_A_USER), keys.PARTITION, more_topics]
        self._held = dict(zip(wanted, self._store.get_many(wanted), strict=True))
        # Topics are read after the user, so they include every one that the user has.
        if self._engine is None or self._held[more_topics]:
            self._engine, self._topics = None, 0
            self._engine = Partition(self, self._settings, Catalog())
        return self._engine

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        return list(map(self._held.get, keys))

    def scan(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        for key, value in self._store.scan(prefix):
            if prefix == keys.TOPIC_NAMES:
                self._topics += len(msgspec.msgpack.decode(value))
            yield key, value
