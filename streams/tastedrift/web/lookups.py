"""Reading one user from a store that another thread is writing."""

from collections.abc import Iterable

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
        self._engine: Partition | None = None

    def at(self, user: str) -> Partition:
        """An engine that knows this user as of the last commit, until the next call."""
        (hash_,) = user_hashes([user])
        wanted = [prefix + hash_ for prefix in _OF_A_USER]
        self._held = dict(zip(wanted, self._store.get_many(wanted), strict=True))
        self._engine = self._engine or Partition(self, self._settings, Catalog())
        self._engine.learn_topics()  # after the user was read, so that it has all of theirs
        return self._engine

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        held = self._held
        return [held[key] if key in held else self._store.get_many([key])[0] for key in keys]

    def scan(self, prefix: bytes) -> Iterable[tuple[bytes, bytes]]:
        return self._store.scan(prefix)
