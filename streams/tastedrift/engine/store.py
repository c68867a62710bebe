"""What the engine needs of a key-value store, and what it keeps there."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Changes = dict[bytes, bytes | None]
"""Values to put; None deletes the key."""

# A key is one of these letters and, for the first five, a hash of the user's id.
CURRENT = b"u"  # what changes with each event
HISTORY = b"h"  # closed periods
EVENT_IDS = b"e"  # all but the newest event ids
ALERTS = b"a"  # the newest alerts, as lines of JSON
FORGOTTEN = b"f"  # the time up to which a forgotten user's events are ignored
TOPIC_NAMES = b"t"
WAKE_LIST = b"w"
PARTITION = b"p"
WORD_COUNTS = b"k"  # of all the partition's users together

HASH_BYTES = 16
_EMPTY = blake2b(digest_size=HASH_BYTES)  # quicker to copy than to make


def user_hashes(users: Iterable[str]) -> list[bytes]:
    hashes = []
    for user in users:
        hasher = _EMPTY.copy()
        hasher.update(user.encode())
        hashes.append(hasher.digest())
    return hashes


def short_hashes(hashes: list[bytes]) -> NDArray[np.uint64]:
    """What kernels know users by."""
    return np.frombuffer(b"".join(hashes), ">u8")[::2].astype(np.uint64)


class Store(Protocol):
    def get_many(self, keys: list[bytes]) -> list[bytes | None]: ...

    def scan(self, prefix: bytes) -> Iterable[tuple[bytes, bytes]]:
        """The records whose keys start with `prefix`, in the order of their keys."""


class MemoryStore:
    def __init__(self, records: Mapping[bytes, bytes] | None = None) -> None:
        self.records = dict(records or {})

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        return list(map(self.records.get, keys))

    def scan(self, prefix: bytes) -> Iterable[tuple[bytes, bytes]]:
        keys = sorted([key for key in self.records if key.startswith(prefix)])
        return zip(keys, map(self.records.__getitem__, keys), strict=True)

    def write(self, changes: Changes) -> None:
        for key, value in changes.items():
            if value is None:
                self.records.pop(key, None)
            else:
                self.records[key] = value


def read_through(changes: Changes, store: Store, keys: list[bytes]) -> list[bytes | None]:
    """Values as they will be once `changes` are written."""
    stored = store.get_many(keys)
    return list(map(changes.get, keys, stored)) if changes else stored
