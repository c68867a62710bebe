"""Repeats of an `event_id`. The newest ride in the current record, so few events write the rest."""

from tastedrift.engine.state import RECENT_IDS
from tastedrift.models.kernel import Record, Rows, kernel


@kernel
def is_repeat(work: Record, event_id: int, window: int) -> bool:
    recent, older = work.recent_ids, work.older_ids
    first_older = min(max(older.n + recent.n - window, 0), older.n)
    return _holds(recent.rows[max(recent.n - window, 0) : recent.n], event_id) or _holds(
        older.rows[first_older : older.n], event_id
    )


@kernel
def remember(work: Record, event_id: int, window: int) -> bool:
    """Returns whether the older ids changed."""
    recent, older = work.recent_ids, work.older_ids
    recent.rows[recent.n] = event_id
    recent.n += 1
    if recent.n < RECENT_IDS:
        return False
    for i in range(recent.n):
        older.rows[older.n + i] = recent.rows[i]
    excess = max(older.n + recent.n - window, 0)
    older.n, recent.n = older.n + recent.n - excess, 0
    for i in range(older.n):
        older.rows[i] = older.rows[i + excess]
    return True


@kernel
def _holds(ids: Rows, event_id: int) -> bool:
    matches = 0  # no early exit, so that the loop is vectorised
    for i in range(len(ids)):
        matches += ids[i] == event_id
    return matches > 0
