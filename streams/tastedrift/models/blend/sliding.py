"""The paper's preset: a window that slides day by day, and a merge into L every 30 days.

Beside each entry, its list has a dated row for each recent day on which it was counted. `open` is
minus that day's count and `long` minus its age, so it never has a share. A day here is a fifteenth
of the window, and days are numbered from 1970.
"""

from numpy import inf

from tastedrift.models import mixing
from tastedrift.models.blend.entries import drop_days, find, is_dated
from tastedrift.models.blend.state import MERGE_DAYS, SHORT_HALF_LIFE, WINDOW_DAYS
from tastedrift.models.kernel import Record, kernel


@kernel
def slide(blend: Record, rules: Record, time: int) -> bool:
    """Move on to the day of `time`. True if it is a later one."""
    topics, day = blend.topics, rules.window // WINDOW_DAYS
    before, now = topics.start // day, time // day
    if now <= before:
        return False
    mixing.close_window(topics.mix, rules.mix)
    for row in topics.rows[: topics.n]:
        row.last = row.open
    merges = now // MERGE_DAYS - before // MERGE_DAYS
    if merges > 0:
        fading = 0.5 ** (MERGE_DAYS * day / rules.half_life)
        since = fading ** (merges - 1.0)  # the later merges found nothing new
        _merge(blend.words, before % MERGE_DAYS, day, fading, since)
        added = _merge(topics, before % MERGE_DAYS, day, fading, since)
        topics.long = (topics.long * fading + added) * since
    topics.start, topics.decay = time, 1
    topics.last = topics.open if topics.long else 0.0
    needed = max(WINDOW_DAYS, now % MERGE_DAYS + 1)
    _age(blend.words, now - before, needed)
    topics.open = _age(topics, now - before, needed)
    return True


@kernel
def count_today(entries: Record, key: int) -> None:
    for row in entries.rows[: entries.n]:
        if row.key == key and is_dated(row) and not row.long:
            row.open -= 1
            return
    row = entries.rows[entries.n]
    row.key, row.open, row.long = key, -1, 0
    entries.n += 1


@kernel
def _merge(entries: Record, today: int, day: int, fading: float, since: float) -> float:
    """L ← L × 2^(−Δt/25 d) + S × 2^(−Δt/10 d), S being all that is new. Returns its sum."""
    rows, total = entries.rows[: entries.n], 0.0
    for entry in rows:
        if not is_dated(entry):
            count, age = 0.0, inf
            for row in rows:
                if row.key == entry.key and is_dated(row) and -row.long <= today:
                    count, age = count - row.open, min(age, -row.long)
            added = count * 0.5 ** ((age + MERGE_DAYS - today) * day / SHORT_HALF_LIFE)
            entry.long, total = (entry.long * fading + added) * since, total + added
    return total


@kernel
def _age(entries: Record, days: int, needed: int) -> float:
    """Count the window anew, so many days later. Returns its size."""
    total = 0.0
    for row in entries.rows[: entries.n]:
        if is_dated(row):
            row.long -= days
        else:
            row.open = 0
    drop_days(entries, -1, needed)
    for row in entries.rows[: entries.n]:
        if is_dated(row) and -row.long < WINDOW_DAYS:
            entries.rows[find(entries, row.key)].open -= row.open
            total -= row.open
    return total
