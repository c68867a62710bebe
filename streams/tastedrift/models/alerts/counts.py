"""Plain events of a few topics since each start, so that an alert can say what moved."""

from tastedrift.models.alerts.state import STARTS, TOPIC_SLOTS
from tastedrift.models.kernel import Record, Rows, kernel

_OLDEST = STARTS - 1
_MOST_EVENTS = 65_535


@kernel
def is_full(counts: Record) -> bool:
    return bool(counts.events[_OLDEST] == _MOST_EVENTS)


@kernel
def clear(counts: Record) -> None:
    counts.n = counts.complete_starts = 0
    for start in range(STARTS):
        counts.events[start] = 0


@kernel
def open_block(counts: Record) -> None:
    """Every start grows one older. Topics last seen before the oldest give up their slots."""
    counts.complete_starts = min(counts.complete_starts + 1, STARTS)
    _shift(counts.events[:])
    kept = 0
    for slot in counts.rows[: counts.n]:
        _shift(slot.events[:])
        slot.exact_starts = min(slot.exact_starts + 1, STARTS)
        if slot.events[_OLDEST]:
            counts.rows[kept] = slot
            kept += 1
    counts.n = kept


@kernel
def count_event(counts: Record, event_topics: Rows) -> None:
    for start in range(STARTS):
        counts.events[start] += 1
    for position, topic in enumerate(event_topics):
        row = row_of(counts, topic)
        if row == counts.n:
            row = _admit(counts, topic, position)
        if row < counts.n:
            for start in range(STARTS):
                counts.rows[row].events[start] += 1


@kernel
def row_of(counts: Record, topic: int) -> int:
    """The topic's slot, or past the last."""
    for row in range(counts.n):
        if counts.rows[row].topic == topic:
            return row
    return int(counts.n)


@kernel
def _admit(counts: Record, topic: int, position: int) -> int:
    """A newcomer takes the rarest slot once in (its count + 1) tries (Ben Basat et al. 2017).

    If it always did, one-off topics would push each other out before any could recur.
    """
    row, exact_starts = int(counts.n), counts.complete_starts
    if counts.n < TOPIC_SLOTS:
        counts.n += 1
    else:
        row = counts.complete_starts = 0
        for other in range(1, counts.n):
            if counts.rows[other].events[_OLDEST] < counts.rows[row].events[_OLDEST]:
                row = other
        if (int(counts.events[_OLDEST]) + position) % (int(counts.rows[row].events[_OLDEST]) + 1):
            return int(counts.n)
    slot = counts.rows[row]
    slot.topic, slot.exact_starts = topic, exact_starts
    for start in range(STARTS):
        slot.events[start] = 0
    return row


@kernel
def _shift(events: Rows) -> None:
    for start in range(_OLDEST, 0, -1):
        events[start] = events[start - 1]
    events[0] = 0
