"""A partition's topics: their numbers, and which of them each event has."""

import struct
from array import array
from itertools import repeat

import msgspec
import numpy as np

from tastedrift.engine.store import TOPIC_NAMES, Changes, Store
from tastedrift.engine.topic_sets import TopicSets
from tastedrift.models.alerts.embedding import topic_signs
from tastedrift.models.fitted import UNKNOWN, Model
from tastedrift.models.kernel import Rows
from tastedrift.models.topic_tree import NO_PARENT, NODE, TopicTree
from tastedrift.records.interactions import Batch
from tastedrift.records.items import Catalog
from tastedrift.records.topics import LEVEL

REFUSED, _UNSEEN = -1, -2
_NAMES_IN_A_RECORD = 1_000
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
        self._follow(TopicSets.of(catalog))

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
        if (sets := TopicSets.of(self._catalog)) is not self._sets:
            self._follow(sets)

    def runs(self, batch: Batch) -> tuple[Rows, Rows]:
        """Each event's first topic in `numbers`, and its count of topics.

        An event that cannot be used gets the count REFUSED, and joins the batch's refusals.
        """
        sets = self._sets.number(batch, self._catalog)
        self._run_of_set.extend(repeat(_UNSEEN, len(self._sets.names) - len(self._run_of_set)))
        run_of_set = np.frombuffer(self._run_of_set, np.int64)
        for number in dict.fromkeys(sets[run_of_set[sets] == _UNSEEN].tolist()):
            run_of_set[number] = self._new_run(self._sets.names[number])
        runs = run_of_set[sets]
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

    def _new_run(self, names: tuple[str, ...]) -> int:
        run, numbers = len(self._runs) << _COUNT_BITS | len(names), self._numbers
        self._runs.extend([numbers[name] if name in numbers else self._add(name) for name in names])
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

    def _follow(self, sets: TopicSets) -> None:
        self._sets, self._runs = sets, array("i")
        self._run_of_set = array("q", [REFUSED])  # which is that of the unusable
