"""The distinct sets of topics that events have, numbered once for all partitions of a catalog."""

from array import array
from collections.abc import Hashable
from weakref import WeakKeyDictionary

import numpy as np

from tastedrift.models.kernel import Rows
from tastedrift.records.interactions import FORGET, Batch, Interaction
from tastedrift.records.items import Catalog
from tastedrift.records.refusals import Refusal, quoted
from tastedrift.records.topics import union, with_ancestors

_UNUSABLE, _EMPTY, _UNSEEN = 0, 1, -1
_REMEMBERED_SETS, _REMEMBERED_KEYS = 50_000, 500_000


class TopicSets:
    """The numbers live only in memory. For one thread."""

    def __init__(self, version: int) -> None:
        self._version = version
        self.names: list[tuple[str, ...]] = [(), ()]
        """Each set's topics with their ancestors, by its number."""
        self._numbers: dict[tuple[str, ...], int] = {(): _EMPTY}
        self._of_item: dict[Hashable, int] = {}
        self._of_topics: dict[Hashable, int] = {}

    @staticmethod
    def of(catalog: Catalog) -> "TopicSets":
        """A new one once the catalog has changed, or the last has grown large."""
        sets = _BY_CATALOG.get(catalog)
        if not sets or sets._version != catalog.version or sets._is_large():
            sets = _BY_CATALOG[catalog] = TopicSets(catalog.version)
        return sets

    def number(self, batch: Batch, catalog: Catalog) -> Rows:
        """An event that cannot be used gets 0, and joins the batch's refusals."""
        of_item, of_topics = self._of_item.get, self._of_topics.get
        known = [
            of_item(e.item_id, _UNSEEN) if e.topics is None else of_topics(e.topics, _UNSEEN)
            for e in batch.events
        ]
        numbers = np.frombuffer(array("q", known), np.int64)
        for row in (numbers == _UNSEEN).nonzero()[0].tolist():
            try:
                numbers[row] = self._number_of(batch.events[row], catalog)
            except Refusal as refusal:
                numbers[row] = _UNUSABLE
                batch.refused.append((batch.positions[row], refusal.with_traceback(None)))
        return numbers

    def _is_large(self) -> bool:
        keys = len(self._of_item) + len(self._of_topics)
        return len(self.names) > _REMEMBERED_SETS or keys > _REMEMBERED_KEYS

    def _number_of(self, event: Interaction, catalog: Catalog) -> int:
        if event.type == FORGET:
            return _EMPTY
        if event.topics is not None:
            if (number := self._of_topics.get(event.topics)) is not None:
                return number
            if names := with_ancestors(event.topics):
                return self._of_topics.setdefault(event.topics, self._add(names))
        if (number := self._of_item.get(event.item_id)) is not None:
            return number
        if event.item_id is None or event.item_id == ():
            return _EMPTY
        basket = event.item_id if isinstance(event.item_id, tuple) else (event.item_id,)
        if known := [catalog.topics[item] for item in map(str, basket) if item in catalog.topics]:
            number = self._add(union(known) if len(known) > 1 else known[0])
            # A basket may be large, and seldom comes twice.
            return number if len(basket) > 1 else self._of_item.setdefault(event.item_id, number)
        if event.text or event.topics:
            return _EMPTY
        raise Refusal("unknown-item", f"item {quoted(event.item_id)} is not in the catalog")

    def _add(self, names: tuple[str, ...]) -> int:
        if (number := self._numbers.setdefault(names, len(self.names))) == len(self.names):
            self.names.append(names)
        return number


_BY_CATALOG = WeakKeyDictionary[Catalog, TopicSets]()
