"""An event as a short vector: from a fitted model, or else from hashes of its topics."""

import math
from hashlib import blake2b

import numpy as np

from tastedrift.models.alerts.state import ITEM_STEP
from tastedrift.models.fitted import UNKNOWN, Vectors
from tastedrift.models.kernel import Record, Rows, kernel

_PRIOR_ITEMS = 8.0  # a user's usual item starts as everyone's, worth this many
_ITEM_MEMORY = 64.0


def topic_signs(name: str) -> int:
    """One bit for each dimension. The built-in thresholds were measured with this very hash."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest()[:4], "little")


@kernel
def embed_hashed(watch: Record, rules: Record, nodes: Rows, event_topics: Rows) -> None:
    # Loops of a constant length would be unrolled, and then not vectorised.
    for d in range(rules.dimensions):
        watch.vector[d] = 0.0
    for topic in event_topics:
        signs = int(nodes[topic].signs)
        for d in range(rules.dimensions):
            watch.vector[d] += 1.0 if signs >> d & 1 else -1.0
    scale = 1 / math.sqrt(len(event_topics))
    for d in range(rules.dimensions):
        watch.vector[d] *= scale


@kernel
def embed_topics(
    watch: Record, rules: Record, vectors: Vectors, nodes: Rows, event_topics: Rows
) -> None:
    for d in range(rules.dimensions):
        watch.vector[d] = 0.0
    for topic in event_topics:
        row = nodes[topic].vector_row
        if row != UNKNOWN:
            for d in range(rules.dimensions):
                watch.vector[d] += vectors.topics[row, d]
    scale = 1 / math.sqrt(len(event_topics))
    for d in range(rules.dimensions):
        watch.vector[d] = rules.origin[d] + scale * watch.vector[d]


@kernel
def add_items(
    watch: Record, rules: Record, vectors: Vectors, item_rows: Rows, weight: float
) -> None:
    """Add the mean of the items that the model knows.

    With none, the user's usual item stands in: an ageing model is not a change of taste.
    """
    own = watch.fitted
    if not len(item_rows):
        for d in range(rules.dimensions):
            watch.vector[d] += own.usual_item[d] * ITEM_STEP
        return
    own.known_items = min(own.known_items + weight, _ITEM_MEMORY)
    rate = weight / (own.known_items + _PRIOR_ITEMS)
    for d in range(rules.dimensions):
        mean = 0.0
        for row in item_rows:
            mean += vectors.items[row, d]
        mean /= len(item_rows)
        watch.vector[d] += mean
        usual = own.usual_item[d] + rate * (mean / ITEM_STEP - own.usual_item[d])
        own.usual_item[d] = whole_number(usual, 32_767)


@kernel
def whole_number(value: float, limit: int) -> np.int32:
    return np.int32(np.floor(min(max(value, -limit), limit) + 0.5))
