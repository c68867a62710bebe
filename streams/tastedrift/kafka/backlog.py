"""Fetched records, unpacked a few at a time, and how many of them one step takes."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice
from operator import attrgetter

from tastedrift.kafka.fetches import Fetch, KafkaRecord
from tastedrift.records.interactions import AT_ONCE

STEP_RECORDS = 100_000
_STEP_BYTES = 8 << 20
_FEWEST_USERS = 100
_MOST_REPEATS = 4
_BETWEEN_LOOKS = 64
_value_of = attrgetter("value")


class Backlog:
    """True while there is a part to take. Even with no record there is one, to move `offset` on."""

    def __init__(self, fetches: list[Fetch]) -> None:
        self.offset, self.end = fetches[0].start, fetches[-1].end
        """Of the first record that has not been taken, and of what follows the last."""
        self._fetches, self._next = fetches, list[KafkaRecord]()
        self._records, self._is_used_up = self._rest(_read), False
        self.taken, self.first_sent, self.last_sent = 0, 0, 0

    def __bool__(self) -> bool:
        return self.offset < self.end

    def take(self, most: int = AT_ONCE) -> list[KafkaRecord]:
        """Fewer if they are large, since a fetch may be compressed a thousandfold."""
        try:
            records = self._unpack(most + 1)
        except UnicodeDecodeError:
            self._records, self._next = self._rest(lambda fetch: fetch.read_leniently()), []
            records = self._unpack(most + 1)
        self._next = [] if self._is_used_up else [records.pop()]
        self.offset = self._next[0].offset if self._next else self.end
        if records:
            self.first_sent = self.first_sent if self.taken else records[0].timestamp
            self.taken, self.last_sent = self.taken + len(records), records[-1].timestamp
        return records

    def _unpack(self, wanted: int) -> list[KafkaRecord]:
        records, size = list(self._next), 0
        while len(records) < wanted and size < _STEP_BYTES:
            asked = min(wanted - len(records), _BETWEEN_LOOKS)
            records += (some := list(islice(self._records, asked)))
            size += sum(map(len, filter(None, map(_value_of, some))))
            if len(some) < asked:
                self._is_used_up = True
                break
        return records

    def _rest(self, read: Callable[[Fetch], Iterable[KafkaRecord]]) -> Iterator[KafkaRecord]:
        """A fetch holds whole batches, and so perhaps records from before its start."""
        offset = self.offset
        return chain.from_iterable(_from(max(f.start, offset), read(f)) for f in self._fetches)


class StepSize:
    """What a step writes follows its users, not its records. So it takes many records where users
    repeat, and few where each brings a state and a profile."""

    def __init__(self) -> None:
        self._users = AT_ONCE

    def room(self, records: int, users: int, held_bytes: int) -> int:
        """How many more to take, after so many records, and so many bytes kept of them."""
        allowed = self._users * min(records / users, _MOST_REPEATS) if users else self._users
        if held_bytes >= _STEP_BYTES or users >= allowed:
            return 0
        return min(AT_ONCE, STEP_RECORDS - records, self._users)

    def learn(self, users: int, bytes_written: int) -> None:
        if users >= _FEWEST_USERS:
            self._users = max(users * _STEP_BYTES // max(bytes_written, 1), _FEWEST_USERS)


def _from(offset: int, records: Iterable[KafkaRecord]) -> Iterator[KafkaRecord]:
    return dropwhile(lambda record: record.offset < offset, records)


def _read(fetch: Fetch) -> Iterator[KafkaRecord]:
    # Each batch is let go of once it is read, since it keeps what it has decompressed.
    return chain.from_iterable(fetch.batches.pop(0) for _ in range(len(fetch.batches)))
