"""A batch's texts: they give topics to events that have none, and words to the models."""

from __future__ import annotations

from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tastedrift.engine.item_rows import items_in
from tastedrift.models.fitted import Model
from tastedrift.models.kernel import Rows
from tastedrift.models.lexicon import NO_TEXTS, Lexicon, Texts, make_lexicon
from tastedrift.models.text_settings import TextSettings
from tastedrift.records.interactions import FORGET, Batch, Interaction
from tastedrift.records.items import Catalog
from tastedrift.records.refusals import Refusal
from tastedrift.records.topics import with_ancestors
from tastedrift.settings import Settings

if TYPE_CHECKING:  # a pipeline without text imports neither
    from scipy import sparse

    from tastedrift.text.reader import Reader, Reading


class Read(NamedTuple):
    reading: Reading
    text_of: Rows  # each event's row in the reading


def reader_for(settings: Settings, model: Model) -> Reader | None:
    """None where nothing would come of reading. Partitions share theirs."""
    text = model.text
    if not (
        text.tree or text.themes or text.keywords or settings.topic_list or settings.wordnet_depth
    ):
        return None
    own = {field.name: getattr(settings, field.name) for field in fields(TextSettings)}
    return _shared_reader(TextSettings(**own), model)


@lru_cache(maxsize=2)
def lexicon_of(model: Model) -> Lexicon:
    return make_lexicon(model.text)


def text_of(event: Interaction, catalog: Catalog) -> str:
    """The event's own text, or else that of its items."""
    if event.text or not catalog.texts:
        return event.text or ""
    return " ".join(filter(None, map(catalog.texts.get, items_in(event.item_id))))


def read_texts(reader: Reader, batch: Batch, catalog: Catalog) -> Read:
    """Sets the `topics` of events that have none of their own, and none through their items."""
    events, rows = batch.events, dict[str, int]()
    number = rows.setdefault
    own = [number(event.text or text_of(event, catalog), len(rows)) for event in events]
    unsorted: list[tuple[Interaction, int]] = []
    by_items = []
    for event, row in zip(events, own, strict=True):
        if event.type == FORGET or (event.topics is not None and _has_topics(event)):
            continue
        items = items_in(event.item_id) if catalog.topics else []
        if not items or (event.text and not any(map(catalog.topics.get, items))):
            unsorted.append((event, row))
        elif bare := [i for i in items if i in catalog.texts and not catalog.topics[i]]:
            by_items.append((event, items, [number(catalog.texts[i], len(rows)) for i in bare]))

    reading = reader.read(list(rows))
    topics = reader.topics(reading, {row for _, row in unsorted}.union(*(b[2] for b in by_items)))
    for event, row in unsorted:
        event.topics = topics[row] or event.topics
    for event, items, bare_rows in by_items:
        given = [topic for item in items for topic in catalog.topics.get(item, ())]
        event.topics = (*given, *(topic for row in bare_rows for topic in topics[row])) or None
    return Read(reading, np.array(own, np.int64))


def point_into(read: Read, events: Rows) -> Texts:
    """Fill in each event's `words` and `patterns`."""
    words = _point(events["words"], read.reading.keywords, read.text_of)
    patterns = _point(events["patterns"], read.reading.patterns, read.text_of)
    return NO_TEXTS._replace(words=words, patterns=patterns)


def _point(runs: Rows, matrix: sparse.csr_array | None, rows: Rows) -> Rows:
    if matrix is None:
        return NO_TEXTS.words
    runs["start"], runs["end"] = matrix.indptr[rows], matrix.indptr[rows + 1]
    return np.ascontiguousarray(matrix.indices, np.int32)


def _has_topics(event: Interaction) -> bool:
    try:
        return bool(with_ancestors(event.topics or ()))
    except Refusal:  # which the topic table makes again
        return True


@lru_cache(maxsize=2)
def _shared_reader(settings: TextSettings, model: Model) -> Reader:
    from tastedrift.text.reader import Reader

    return Reader(settings, model.text)
