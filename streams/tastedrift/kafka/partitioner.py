"""A user's partition: the one that Kafka's Java client picks for their id as the key."""

from collections.abc import Collection

import numpy as np
from aiokafka.partitioner import murmur2

from tastedrift.models.kernel import Rows, entry_point, kernel

_murmur2 = kernel(murmur2)


def partitions_of(users: Collection[str], partitions: int) -> list[int]:
    keys = list(map(str.encode, users))
    ends = np.cumsum(np.fromiter(map(len, keys), np.int64, len(keys)))
    hashes = np.zeros(len(keys), np.int64)
    _hash_each(np.frombuffer(b"".join(keys), np.uint8), ends, hashes)
    found: list[int] = ((hashes & 0x7FFFFFFF) % partitions).tolist()
    return found


@entry_point
def _hash_each(text: Rows, ends: Rows, hashes: Rows) -> None:
    start = 0
    for i, end in enumerate(ends):
        hashes[i] = _murmur2(text[start:end])
        start = end
