"""A partition's topics: their numbers, and which of them each event has."""

import struct
from array import array
from collections.abc import Hashable

import msgspec
import numpy as np

from tastedrift.engine.store import TOPIC_NAMES, Changes, Store
from tastedrift.models.alerts.embedding import topic_signs
from tastedrift.models.fitted import UNKNOWN, Model
from tastedrift.models.kernel import Rows
from tastedrift.models.topic_tree import NO_PARENT, NODE, TopicTree
from tastedrift.records.interactions import FORGET, Batch, Interaction
from tastedrift.records.items import Catalog
from tastedrift.records.refusals import Refusal, quoted
from tastedrift.records.topics import LEVEL, union, with_ancestors

REFUSED, _UNSEEN = -1, -2
_NAMES_IN_A_RECORD = 1_000
_CACHED_RUNS = 50_000
_COUNT_BITS = 16
_NODE = struct.Struct(f"<iqqqIidii{NODE.itemsize - 52}x")


class TopicTable:
    """Numbers topics as they first appear. The numbers never change, and are stored."""

    def __init__(self, store: Store, catalog: Catalog, model: Model) -> None:
        self._catalog, self._vector_rows = catalog, model.topic_rows
        self._usual, keywords = model.text.blend.population, model.text.keywords
        self._kinds = {topic: kind for kind, topic in enumerate(model.text.blend.kinds, 1)}
        self._keyword_topics = {t: i for i, t in enumerate(keywords.topics if keywords else ())}
        self._numbers: dict[str, int] = {}
        self._nodes, self._text = bytearray(), bytearray()
        self._unsaved: list[str] = []
        self.learn(store)
        self._forget_runs()

    def learn(self, store: Store) -> None:
        """Take in the names that another table has saved since. This one must have none unsaved."""
        while names := store.get_many([TOPIC_NAMES + len(self._numbers).to_bytes(4)])[0]:
            for name in msgspec.msgpack.decode(names):
                self._add(name)
        self._unsaved.clear()

    def tree(self) -> TopicTree:
        """A view, which must be dropped before the next `runs`."""
        return TopicTree(np.frombuffer(self._nodes, NODE), np.frombuffer(self._text, np.uint8))

    def names(self) -> list[str]:
        """In the order of their numbers."""
        return list(self._numbers)

    def tidy(self) -> None:
        """Between steps: what `runs` has returned so far may no longer hold."""
        if self._catalog_version != self._catalog.version or self._runs_made > _CACHED_RUNS:
            self._forget_runs()

    def runs(self, batch: Batch) -> tuple[Rows, Rows]:
        """Each event's first topic in `numbers`, and its count of topics.

        An event that cannot be used gets the count REFUSED, and joins the batch's refusals.
        """
        of_item, of_topics = self._item_runs.get, self._topic_runs.get
        known = [
            of_item(e.item_id, _UNSEEN) if e.topics is None else of_topics(e.topics, _UNSEEN)
            for e in batch.events
        ]
        runs = np.frombuffer(array("q", known), np.int64)
        for row in (runs == _UNSEEN).nonzero()[0].tolist():
            try:
                runs[row] = self._run_of(batch.events[row])
            except Refusal as refusal:
                runs[row] = REFUSED
                batch.refused.append((batch.positions[row], refusal.with_traceback(None)))
        return runs >> _COUNT_BITS, runs.astype(np.int16)

    def numbers(self) -> Rows:
        """A view, which must be dropped before the next `runs`."""
        return np.frombuffer(self._runs, np.int32)

    def resolve(self, batch: Batch) -> tuple[Rows, Rows, Rows]:
        """`runs` and `numbers`, for a batch that comes whole."""
        self.tidy()
        return *self.runs(batch), self.numbers()

    def save(self, changes: Changes) -> None:
        first = len(self._numbers) - len(self._unsaved)
        for start in range(0, len(self._unsaved), _NAMES_IN_A_RECORD):
            names = self._unsaved[start : start + _NAMES_IN_A_RECORD]
            changes[TOPIC_NAMES + (first + start).to_bytes(4)] = msgspec.msgpack.encode(names)
        self._unsaved.clear()

    def _run_of(self, event: Interaction) -> int:
        if event.type == FORGET:
            return 0
        if event.topics is not None:
            if (run := self._topic_runs.get(event.topics)) is not None:
                return run
            if names := with_ancestors(event.topics):
                return self._topic_runs.setdefault(event.topics, self._new_run(names))
        if (run := self._item_runs.get(event.item_id)) is not None:
            return run
        if event.item_id is None or event.item_id == ():
            return 0
        basket = event.item_id if isinstance(event.item_id, tuple) else (event.item_id,)
        topics_of = self._catalog.topics
        if known := [topics_of[item] for item in map(str, basket) if item in topics_of]:
            names = union(known) if len(known) > 1 else known[0]
            return self._item_runs.setdefault(event.item_id, self._new_run(names))
        if event.text or event.topics:
            return 0
        raise Refusal("unknown-item", f"item {quoted(event.item_id)} is not in the catalog")

    def _new_run(self, names: tuple[str, ...]) -> int:
        run, numbers = len(self._runs) << _COUNT_BITS | len(names), self._numbers
        self._runs.extend([numbers[name] if name in numbers else self._add(name) for name in names])
        self._runs_made += 1
        return run

    def _add(self, name: str) -> int:
        parent = name.rpartition(LEVEL)[0]
        raw, as_json, start = name.encode(), msgspec.json.encode(name), len(self._text)
        self._text += raw + as_json
        self._nodes += _NODE.pack(
            self._numbers[parent] if parent else NO_PARENT,
            start,
            start + len(raw),
            len(self._text),
            topic_signs(name),
            self._vector_rows.get(name, UNKNOWN),
            self._usual.get(name, 0.0),
            self._kinds.get(name, 0),
            self._keyword_topics.get(name, UNKNOWN),
        )
        self._unsaved.append(name)
        return self._numbers.setdefault(name, len(self._numbers))

    def _forget_runs(self) -> None:
        self._runs = array("i")
        self._runs_made = 0
        self._item_runs: dict[Hashable, int] = {}
        self._topic_runs: dict[Hashable, int] = {}
        self._catalog_version = self._catalog.version
