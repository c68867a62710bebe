"""Which users to look at when the partition's time reaches a given moment.

A list holds hashes, and may be out of date: the user's own record says whether anything is due.
"""

from tastedrift.engine.store import HASH_BYTES, WAKE_LIST, Changes, Store, read_through

_LONGEST = 1_024 * HASH_BYTES
_TOP_UP_BELOW = 64 * HASH_BYTES  # so that a trickle of users does not leave a record each


class WakeLists:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counts: dict[int, int] = {}  # the lists of one time are numbered from 0
        for key, _ in store.scan(WAKE_LIST):
            self._counts[int.from_bytes(key[1:9])] = int.from_bytes(key[9:]) + 1

    def any_due(self, clock: int) -> bool:
        return bool(self._counts) and min(self._counts) <= clock

    def add(self, changes: Changes, time: int, hashes: list[bytes]) -> None:
        count, joined = self._counts.get(time, 0), b"".join(hashes)
        if count and len(last := self._read(changes, time, count - 1)) < _TOP_UP_BELOW:
            count, joined = count - 1, last + joined
        for start in range(0, len(joined), _LONGEST):
            changes[_key(time, count)] = joined[start : start + _LONGEST]
            count = self._counts[time] = count + 1

    def take_due(self, changes: Changes, clock: int, enough: int) -> list[bytes]:
        """Remove lists that are due, earliest first, until they hold `enough` users."""
        hashes: list[bytes] = []
        while len(hashes) < enough and self.any_due(clock):
            time = min(self._counts)
            if number := self._counts.pop(time) - 1:
                self._counts[time] = number
            joined = self._read(changes, time, number)
            hashes += [joined[i : i + HASH_BYTES] for i in range(0, len(joined), HASH_BYTES)]
            changes[_key(time, number)] = None
        return list(dict.fromkeys(hashes))

    def _read(self, changes: Changes, time: int, number: int) -> bytes:
        return read_through(changes, self._store, [_key(time, number)])[0] or b""


def _key(time: int, number: int) -> bytes:
    return WAKE_LIST + time.to_bytes(8) + number.to_bytes(4)
