"""A log as each user's events in a row: those that the engine would give to its models."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from tastedrift.engine.choice_table import ChoiceTable
from tastedrift.engine.columns import Columns, Tables
from tastedrift.engine.item_rows import ItemRows, items_in
from tastedrift.engine.store import MemoryStore
from tastedrift.engine.texts import read_texts, reader_for
from tastedrift.engine.topic_table import REFUSED, TopicTable
from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import BrokenRow
from tastedrift.files.catalog import CatalogFile
from tastedrift.files.log import Log
from tastedrift.files.verdict import check_outcome
from tastedrift.models.fitted import Model
from tastedrift.models.kernel import Rows, record
from tastedrift.records.interactions import Batch, Interaction
from tastedrift.records.items import Catalog
from tastedrift.records.summary import Summary
from tastedrift.settings import Settings
from tastedrift.text.sentiment import comment_levels

_EVENT = record(
    user="i4", time="i8", rating="f8", comment_level="f4", type="i4", id="i8", forget="?"
)


class NoTopics(TastedriftError):
    """The log reads well and its items have attributes, but no event has a topic."""

    def __init__(self, log: Log, refused: int) -> None:
        super().__init__(f"no event of {log.path} has a topic, or a choice among `shown` items")
        self.refused = refused


@dataclass(frozen=True)
class Histories:
    """Events sorted by user, then time. The matrices have a row for each, and hold ones."""

    events: Rows
    topics: sparse.csr_array
    items: sparse.csr_array
    nodes: Rows  # of the topics, as kernels see them
    user_names: list[str]
    topic_names: list[str]
    item_names: list[str]
    type_names: list[str | None]
    refused: int

    @cached_property
    def lengths(self) -> Rows:
        return np.bincount(self.events["user"], minlength=len(self.user_names))

    @cached_property
    def starts(self) -> Rows:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def places(self) -> Rows:
        """How many of their user's events come before each."""
        places: Rows = np.arange(len(self.events)) - self.starts[self.events["user"]]
        return places

    def rows(self, user: int, latest: int | None = None) -> Rows:
        """The user's events, or only the latest so many."""
        start, end = self.starts[user : user + 2]
        return np.arange(max(start, end - latest) if latest else start, end)

    def only(self, rows: Rows) -> "Histories":
        """These events, in ascending order. Users, topics and items keep their numbers."""
        return replace(
            self, events=self.events[rows], topics=self.topics[rows], items=self.items[rows]
        )

    def topics_of(self, rows: Rows) -> list[tuple[str, ...]]:
        return _named(self.topics[rows], self.topic_names)

    def interactions(self, rows: Rows) -> list[Interaction]:
        """What happened in these events. Who and when are for the caller's batch to say."""
        fields = (self.events[name][rows].tolist() for name in ("type", "rating", "comment_level"))
        items = _named(self.items[rows], self.item_names)
        return [
            Interaction(0, 0, item, topics, self.type_names[kind], rating, comment_level=level)
            for item, topics, kind, rating, level in zip(
                items, self.topics_of(rows), *fields, strict=True
            )
        ]


def read_histories(
    log: Log,
    catalog: CatalogFile | None,
    settings: Settings,
    text: Model | None = None,
    on_text: Sequence[str] = (),
) -> Histories:
    """Raises TastedriftError if most rows are refused, or none is left to learn from.

    `text` is the model that gives topics to texts, and `on_text` is what its fitting said.
    """
    known, reader = catalog.catalog if catalog else Catalog(), text and reader_for(settings, text)
    table = TopicTable(MemoryStore(), known, Model())
    tables = Tables(settings, known, table, ItemRows(Model()), ChoiceTable(settings, Catalog()))
    users, items = (defaultdict[str, int](count().__next__) for _ in range(2))
    types = defaultdict[str | None, int](count().__next__)
    parts, topic_parts, item_parts = [], [], []
    summary = Summary(Counter(), log.span)
    _refuse(summary, log.broken)
    for some, batch in log.batches(settings):
        if reader:
            read_texts(reader, batch, known)
        rows, topics = _resolve(batch, tables)
        events = np.zeros(len(rows), _EVENT)
        for name in ("time", "id", "forget"):
            events[name] = rows[name]
        events["user"] = [users[user] for user in batch.users]
        events["type"] = [types[event.type] for event in batch.events]
        events["rating"] = [event.rating or 0 for event in batch.events]
        events["comment_level"] = comment_levels(batch.events)
        baskets = [[items[item] for item in items_in(event.item_id)] for event in batch.events]
        parts.append(events)
        topic_parts.append((np.maximum(rows["topic_count"], 0), topics))
        item_parts.append((list(map(len, baskets)), list(chain.from_iterable(baskets))))
        summary.counts["in_order"] += int(np.count_nonzero(rows["topic_count"] != REFUSED))
        _refuse(summary, log.refusals(some, batch.sorted_refusals()))

    names, refused = table.names(), summary.refused.total()
    has_attributes = bool(catalog and catalog.catalog.attributes)
    usable, unread = bool(names) or has_attributes, bool(on_text) and not reader
    check_outcome(log.path, summary, usable or unread, catalog is not None)
    if not usable and unread:
        raise TastedriftError(f"no event of {log.path} has a topic. {on_text[-1]}")
    if has_attributes and not names:
        raise NoTopics(log, refused)
    events, topics = np.concatenate(parts), _ones(topic_parts, len(names))
    counted = counted_rows(events, np.diff(topics.indptr) > 0, len(users))
    if not len(counted):
        raise TastedriftError(f"every event of {log.path} is forgotten or has a type of weight 0")
    nodes, baskets = table.tree().nodes.copy(), _ones(item_parts, len(items))
    return Histories(
        events, topics, baskets, nodes, list(users), names, list(items), list(types), refused
    ).only(counted)


def _resolve(batch: Batch, tables: Tables) -> tuple[Rows, Rows]:
    """The events as kernels see them, and the topics of one after another."""
    columns = Columns(tables, len(batch.events))
    columns.add(batch)
    events = columns.finish()[0]
    sizes = np.maximum(events.rows["topic_count"], 0)
    shifts = np.repeat(events.rows["first_topic"] - (np.cumsum(sizes) - sizes), sizes)
    return events.rows, events.topics[shifts + np.arange(len(shifts))]


def counted_rows(events: Rows, has_topics: Rows, users: int) -> Rows:
    """The rows that have topics and are neither forgotten nor repeats, user by user."""
    forgets, forgotten_until = events[events["forget"]], np.full(users, -1)
    np.maximum.at(forgotten_until, forgets["user"], forgets["time"])
    counts = has_topics & (events["time"] > forgotten_until[events["user"]])
    with_id = np.flatnonzero(counts & (events["id"] != 0))
    with_id = with_id[np.lexsort((events["id"][with_id], events["user"][with_id]))]
    keys = events[["user", "id"]][with_id]
    counts[with_id[1:][keys[1:] == keys[:-1]]] = False
    rows = np.flatnonzero(counts)
    return rows[np.argsort(events["user"][rows], kind="stable")]


def _ones(parts: Iterable[tuple[ArrayLike, ArrayLike]], width: int) -> sparse.csr_array:
    """From each batch's numbers of columns in a row, and those columns."""
    sizes, columns = (
        np.concatenate([np.asarray(part, np.int32) for part in side])
        for side in zip(*parts, strict=True)
    )
    starts = np.concatenate([[0], np.cumsum(sizes)])
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, starts), (len(sizes), width))


def _named(matrix: sparse.csr_array, names: list[str]) -> list[tuple[str, ...]]:
    flat = [names[column] for column in matrix.indices.tolist()]
    return [tuple(flat[start:end]) for start, end in pairwise(matrix.indptr.tolist())]


def _refuse(summary: Summary, rows: list[tuple[Path, BrokenRow]]) -> None:
    for path, (line, _, refusal) in rows:
        summary.refuse(refusal, f"{path.name}, line {line}")
