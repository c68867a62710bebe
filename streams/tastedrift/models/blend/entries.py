"""A user's lists of topics and of words. Both are capped, and both know a row by its `key`."""

from numpy import inf

from tastedrift.models.kernel import Record, Rows, kernel


@kernel
def is_dated(row: Record) -> bool:
    """Whether it is one day of an entry in a sliding window, and not the entry itself."""
    return bool(row.open < 0)


@kernel
def find(entries: Record, key: int) -> int:
    """The entry's place, or -1."""
    for i in range(entries.n):
        if entries.rows[i].key == key and not is_dated(entries.rows[i]):
            return i
    return -1


@kernel
def admit(entries: Record, key: int, most: int, weights: Rows) -> int:
    """The place of a new entry. In a full list the lightest gives way, by `weights` if any."""
    place, least, count = 0, inf, 0
    if entries.n >= most:
        for i, row in enumerate(entries.rows[: entries.n]):
            if not is_dated(row):
                weight = (row.long + row.open) * (weights[row.key] if len(weights) else 1.0)
                count += 1
                if weight < least:
                    place, least = i, weight
    if count < most:
        place = entries.n
        entries.n += 1
    row = entries.rows[place]
    gone, row.key, row.open, row.long = row.key, key, 0, 0
    if most <= count < entries.n:
        drop_days(entries, gone, inf)
        return find(entries, key)
    return place


@kernel
def drop_days(entries: Record, key: int, age: float) -> None:
    """Remove the dated rows of `key`, and all that are at least so old."""
    kept = 0
    for row in entries.rows[: entries.n]:
        if not (is_dated(row) and (row.key == key or -row.long >= age)):
            entries.rows[kept] = row
            kept += 1
    entries.n = kept
