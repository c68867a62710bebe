"""Items' attribute values as numbers. The numbers live only in memory, and decide nothing."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from tastedrift.models.kernel import Rows
from tastedrift.models.preferences.bins import binned
from tastedrift.models.preferences.rating import TALLY
from tastedrift.models.preferences.state import ITEM, NONE, VALUE, Choices
from tastedrift.records.attributes import as_json, clean_pair
from tastedrift.records.interactions import Interaction
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings

_CACHED = 2_000_000  # ids and their values


class _Growing:
    def __init__(self, dtype: Any) -> None:
        self.rows, self.used = np.zeros(64, dtype), 0

    def add(self, rows: list[Any]) -> int:
        """Returns where they start."""
        start, self.used = self.used, self.used + len(rows)
        if self.used > len(self.rows):
            self.rows = np.resize(self.rows, 2 * self.used)
        self.rows[start : self.used] = rows
        return start


class ChoiceTable(dict[str | int, int]):
    """The number of each item that it has met; 0 for those with no attributes."""

    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self._catalog, self._bins = catalog, settings.fitted.figures.bins
        labels = settings.label_names
        self._starts = {
            clean_pair(attribute, value): labels.index(label)
            for attribute, values in settings.starting_profile.items()
            for value, label in values.items()
        }
        self._forget()

    def resolve(self, events: list[Interaction], rows: Rows, places: list[int]) -> Choices:
        """Note in the events' rows, at `places`, where their shown and chosen items are listed."""
        shown = [event.shown or () for event in events]
        chosen = [
            () if (item := e.item_id) is None else item if type(item) is tuple else (item,)
            for e in events
        ]
        counts = np.fromiter(map(len, chain(shown, chosen)), np.int64, 2 * len(events))
        at, firsts = np.array(places), np.cumsum(counts) - counts
        rows["shown_count"][at], rows["chosen_count"][at] = counts.reshape(2, -1)
        rows["first_shown"][at], rows["first_chosen"][at] = firsts.reshape(2, -1)
        return self.listing(chain.from_iterable(chain(shown, chosen)), int(counts.sum()))

    def listing(self, ids: Iterable[Any], count: int) -> Choices:
        """Good until the next call."""
        if self._version != self._catalog.version or len(self) + self._cells.used > _CACHED:
            self._forget()
        listed = np.fromiter(map(self.__getitem__, ids), np.int32, count)
        return Choices(
            self._values.rows, self._text.rows, self._items.rows, self._cells.rows, listed
        )

    def __missing__(self, item_id: str | int) -> int:
        # 42 and "42" must be one item, and share one number.
        if not isinstance(item_id, str):
            return self.setdefault(item_id, self[str(item_id)])
        pairs = self._catalog.attributes.get(item_id, ())
        if self._bins:
            pairs = tuple((name, binned(value, self._bins.get(name, ()))) for name, value in pairs)
        numbers = list(map(self._numbers.get, pairs))
        if None in numbers:
            numbers = [n for n in map(self._number_of, pairs) if n != NONE]
        start = self._cells.add(numbers)
        return self.setdefault(
            item_id, self._items.add([(start, self._cells.used, 0)]) if numbers else 0
        )

    def _number_of(self, pair: tuple[str, str]) -> int:
        if (number := self._numbers.get(pair)) is not None:
            return number
        if not (quoted := as_json(*pair)):
            return NONE
        name = b"".join(quoted)
        place, start = self._text.add(list(name)), self._starts.get(pair, NONE)
        hash_ = xxh3_64_intdigest(name) - 2**63
        number = self._values.add([(hash_, place, len(quoted[0]), len(name), start, 0)])
        self.tallies.add([(0, 0.0, self._attributes.setdefault(pair[0], number), 0, 0.0)])
        self.pairs.append(pair)
        return self._numbers.setdefault(pair, number)

    def _forget(self) -> None:
        self.clear()
        self._version = self._catalog.version
        self._numbers: dict[tuple[str, str], int] = {}
        self._attributes: dict[str, int] = {}
        self.pairs: list[tuple[str, str]] = []
        self._values, self.tallies, self._text = _Growing(VALUE), _Growing(TALLY), _Growing("u1")
        self._items, self._cells = _Growing(ITEM), _Growing("u4")
        self._items.add([(0, 0, 0)])
