"""From a decoded batch to the flat arrays that kernels read."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from tastedrift.engine.item_rows import ItemRows
from tastedrift.engine.kernels import PERSON, Events
from tastedrift.engine.topic_table import REFUSED, TopicTable
from tastedrift.models.event import EVENT
from tastedrift.models.kernel import Rows
from tastedrift.models.tree.weights import explicit_weights
from tastedrift.records.interactions import FORGET, Batch
from tastedrift.settings import Settings
from tastedrift.text.sentiment import comment_levels

NO_EVENTS = Events(
    np.zeros(0, EVENT), np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32)
)


def to_columns(
    batch: Batch,
    settings: Settings,
    table: TopicTable,
    items: ItemRows,
    replayed: Sequence[bool] | bool,
) -> tuple[Events, list[str], Rows]:
    """The events, their distinct users, and a PERSON for each. Clocks and periods are left out."""
    events = batch.events
    rows = np.zeros(len(events), EVENT)
    rows["time"], rows["replayed"] = batch.times, replayed
    rows["first_topic"], rows["topic_count"], topics = table.resolve(batch)
    rows["first_item"], rows["item_count"], item_rows = items.resolve(events)
    usable = np.flatnonzero(rows["topic_count"] != REFUSED)

    rows["rating"] = [event.rating or 0.0 for event in events]
    ratings = 5 * rows["rating"] / settings.rating_max
    levels = comment_levels(events)
    rows["weight"] = explicit_weights(settings, ratings, np.array(levels if any(levels) else 0.0))
    types = [event.type for event in events]
    if FORGET in types:
        rows["forget"] = [kind == FORGET for kind in types]
    if weight_of := settings.type_weights:
        rows["weight"] *= [weight_of.get(kind or "", 1.0) for kind in types]
        rows["topic_count"][rows["weight"] == 0] = 0
    ids = [event.event_id for event in events]
    if ids.count(None) < len(ids):
        hashes = [0 if id_ is None else xxh3_64_intdigest(str(id_).encode()) for id_ in ids]
        rows["id"] = np.array(hashes, np.uint64).view(np.int64)

    users = batch.users if len(usable) == len(events) else [batch.users[i] for i in usable.tolist()]
    distinct = list(dict.fromkeys(users))
    number_of = dict(zip(distinct, range(len(distinct)), strict=True))
    numbers = np.fromiter(map(number_of.__getitem__, users), np.int64, len(users))
    counts = np.bincount(numbers)
    people = np.zeros(len(distinct), PERSON)
    people["events"]["end"] = np.cumsum(counts)
    people["events"]["start"] = people["events"]["end"] - counts
    # NumPy sorts 16-bit numbers by radix, several times faster than wider ones.
    keys = numbers.astype(np.min_scalar_type(len(distinct)))
    order = usable[np.argsort(keys, kind="stable")]
    return Events(rows, order, topics, item_rows), distinct, people
