"""Which rows of the fitted model's item vectors each event has."""

from array import array

import numpy as np

from tastedrift.models.fitted import Model
from tastedrift.models.kernel import Rows
from tastedrift.records.interactions import Interaction

_CACHED_RUNS = 200_000
_COUNT_BITS = 16

ItemId = str | int | tuple[str | int, ...] | None


def items_in(item_id: ItemId) -> list[str]:
    """Each item of an event once."""
    if isinstance(item_id, tuple):
        return sorted(set(map(str, item_id)))
    return [] if item_id is None else [str(item_id)]


class ItemRows(dict[ItemId, int]):
    """Remembers the run of rows for each `item_id` that it has met."""

    def __init__(self, model: Model) -> None:
        self._row_of, self._rows = model.item_rows, array("i")
        self.knows_any = bool(self._row_of)

    def tidy(self) -> None:
        """Between steps: what `runs` has returned so far may no longer hold."""
        if len(self) + len(self._rows) > _CACHED_RUNS:
            self.clear()
            self._rows = array("i")

    def runs(self, events: list[Interaction]) -> tuple[Rows, Rows]:
        """Each event's first place in `rows`, and its number of them."""
        runs = np.array([self[event.item_id] for event in events], np.int64)
        return runs >> _COUNT_BITS, runs & (1 << _COUNT_BITS) - 1

    def rows(self) -> Rows:
        """A view, which must be dropped before the next `runs`."""
        return np.frombuffer(self._rows, np.int32)

    def __missing__(self, item_id: ItemId) -> int:
        known = [self._row_of[item] for item in items_in(item_id) if item in self._row_of]
        run = self[item_id] = len(self._rows) << _COUNT_BITS | len(known)
        self._rows.extend(known)
        return run
