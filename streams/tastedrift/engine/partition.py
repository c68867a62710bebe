"""One partition's engine. The worker has one for each of its partitions; `run` has just one."""

from collections.abc import Iterator
from itertools import compress, filterfalse, islice
from typing import Any

import msgspec
import numpy as np

from tastedrift.engine import store as keys
from tastedrift.engine.choice_table import ChoiceTable
from tastedrift.engine.columns import NO_EVENTS, Columns, Tables
from tastedrift.engine.item_rows import ItemRows
from tastedrift.engine.rounds import Results, Rounds
from tastedrift.engine.state import FORMAT_VERSION, user_id_in
from tastedrift.engine.store import Changes, Store, user_hashes
from tastedrift.engine.task import PERSON, TASK, make_rules
from tastedrift.engine.texts import Read, lexicon_of, point_into, reader_for
from tastedrift.engine.topic_table import TopicTable
from tastedrift.engine.wake_lists import WakeLists
from tastedrift.errors import TastedriftError
from tastedrift.models.kernel import Rows
from tastedrift.models.lexicon import Texts
from tastedrift.models.tree.calendar import make_calendar
from tastedrift.records.interactions import Batch
from tastedrift.records.items import Catalog
from tastedrift.records.outputs import HotTopics
from tastedrift.records.times import NEVER, parse_duration
from tastedrift.settings import Settings

_WOKEN_IN_A_STEP = 1_024  # live events wait for a step of each of a worker's partitions
_READ_AT_ONCE = 20_000


class Header(msgspec.Struct):
    """What a partition stores about itself."""

    format: int
    settings: dict[str, Any]
    latest: int = 0  # of all event times
    clock: int = 0  # the partition's time, which a slow source may hold behind `latest`
    replayed_until: int = 0
    expire_after: int = 0


class Partition:
    """Reads its store and never writes it: the caller must write each step's `changes` before the
    next step, or else drop this object. Raises TastedriftError for state that it would misread."""

    def __init__(self, store: Store, settings: Settings, catalog: Catalog) -> None:
        self._store, self._settings = store, settings
        self._saved_header = store.get_many([keys.PARTITION])[0]
        self.header = _open_header(self._saved_header, settings)
        self._rules = make_rules(settings)
        self._expire_after = parse_duration(settings.expire_after)
        self._calendar = make_calendar(settings.period, settings.timezone)
        self._topics = TopicTable(store, catalog, settings.fitted)
        items, choices = ItemRows(settings.fitted), ChoiceTable(settings, catalog)
        reader = reader_for(settings, settings.fitted)
        self._tables = Tables(settings, catalog, self._topics, items, choices, reader)
        self._wake_lists = WakeLists(store)
        self._any_forgotten = any(store.scan(keys.FORGOTTEN))
        self.word_counts = None
        if themes := settings.fitted.text.themes:
            from tastedrift.engine.word_counts import WordCounts

            self.word_counts = WordCounts(store, settings, themes)

    @property
    def has_topics(self) -> bool:
        return bool(self._topics.names())

    def has_work(self, hold: int = NEVER) -> bool:
        """Whether a step with no events would move the partition's time, or wake anyone."""
        clock = self.header.clock
        moves = min(self.header.latest, hold) > clock
        return moves or self._wake_lists.any_due(clock) or self._expiry_changed()

    def columns(self, capacity: int) -> Columns:
        """Room for so many events of the next step."""
        return Columns(self._tables, capacity)

    def step(self, given: Columns | Batch, hold: int = NEVER, profiles: bool = True) -> Results:
        """Apply events, and wake some of the users who are due; `has_work` says if more are left.

        The partition's time follows the events, but not past `hold`. Events that turn out to be
        unusable join `given.refused`.
        """
        if isinstance(columns := given, Batch):
            batch, columns = columns, self.columns(len(columns.events))
            columns.add(batch)
        header, (events, users) = self.header, columns.finish()
        people, header.latest, replayed = columns.arrange(
            events, self._calendar, header.latest, header.clock, hold
        )
        self.reach(replayed, replayed=True)
        header.clock = max(header.clock, min(header.latest, hold))

        rounds, hashes = self._rounds(header.clock, profiles), user_hashes(users)
        if columns.read:
            events = events._replace(
                texts=self._texts(columns.read, events.rows, columns.each_user, rounds.results)
            )
        changes = rounds.results.changes
        rounds.run(users, hashes, people, events, history=self._wake_lists.any_due(header.clock))
        if self._expiry_changed():
            self._wake_everyone(changes)
        if due := self._wake_lists.take_due(
            changes, header.clock, max(_WOKEN_IN_A_STEP, len(users))
        ):
            self._visit(rounds, list(filterfalse(set(hashes).__contains__, due)))
        for time, waking in rounds.wakes.items():
            self._wake_lists.add(changes, time, waking)
        self._topics.save(changes)
        self._any_forgotten = rounds.any_forgotten
        if (encoded := msgspec.msgpack.encode(header)) != self._saved_header:
            changes[keys.PARTITION] = self._saved_header = encoded
        return rounds.finish()

    def reach(self, time: int, replayed: bool = False) -> None:
        """Note that event time has come this far. The next step acts on it."""
        self.header.latest = max(self.header.latest, time)
        if replayed:
            self.header.replayed_until = max(self.header.replayed_until, time)

    def describe(self, user: str, periods: int = 0) -> bytes | None:
        """A user's profile, or with `periods` their interests over that many; None if unknown."""
        return self._describe(user_hashes([user]), window=periods).get(user)

    def current(self, user: str) -> bytes | None:
        """The user's current record, as it is stored."""
        return self._store.get_many([keys.CURRENT + user_hashes([user])[0]])[0]

    def timeline(self, user: str) -> bytes | None:
        """A JSON list of the user's `Slot`s, oldest first; None if they are unknown."""
        return self._describe(user_hashes([user]), timeline=True).get(user)

    def describe_many(self, users: list[str], timeline: bool = False) -> dict[str, bytes | None]:
        """The profiles or the timelines of those who are known, for less than one by one."""
        return self._describe(user_hashes(users), timeline=timeline)

    def learn_topics(self) -> None:
        """For an engine that only describes users, from a store that another engine writes."""
        self._topics.learn(self._store)

    def alerts(self, user: str) -> list[bytes]:
        """The user's last few alerts as they were published, oldest first."""
        stored = self._store.get_many([keys.ALERTS + user_hashes([user])[0]])[0]
        return (stored or b"").splitlines()

    def hot_topics(self) -> list[HotTopics]:
        """That of the latest period with text, if the model has themes."""
        return self.word_counts.latest() if self.word_counts else []

    def all_profiles(self) -> Iterator[bytes]:
        hashes = (key[1:] for key, _ in self._store.scan(keys.CURRENT))
        while some := list(islice(hashes, _READ_AT_ONCE)):
            yield from filter(None, self._describe(some).values())

    def _texts(self, read: Read, rows: Rows, users: list[str], results: Results) -> Texts:
        texts = point_into(read, rows)
        if not self.word_counts:
            return texts
        hot, results.hot_topics = self.word_counts.count(read, rows, users)
        return texts._replace(hot=hot)

    def _describe(self, hashes: list[bytes], **query: int) -> dict[str, bytes | None]:
        rounds = self._rounds(clock=-1, profiles=True, **query)  # at -1 nothing is due
        self._visit(rounds, hashes, changed=True, history=any(query.values()))
        return rounds.results.profiles

    def _rounds(self, clock: int, profiles: bool, window: int = 0, timeline: int = 0) -> Rounds:
        task = np.array((clock, self.header.replayed_until, profiles, window, timeline), TASK)[()]
        topics, vectors = self._topics.tree(), self._settings.fitted.vectors
        lexicon = lexicon_of(self._settings.fitted)
        return Rounds(
            self._store,
            self._rules,
            topics,
            self._calendar,
            vectors,
            lexicon,
            task,
            self._any_forgotten,
        )

    def _visit(
        self, rounds: Rounds, hashes: list[bytes], changed: bool = False, history: bool = True
    ) -> None:
        """Run those of the users who exist, with no events."""
        if not hashes:
            return
        stored = rounds.read(keys.CURRENT, hashes)
        hashes, current = list(compress(hashes, stored)), list(filter(None, stored))
        people = np.zeros(len(hashes), PERSON)
        people["changed"] = changed
        rounds.run(list(map(user_id_in, current)), hashes, people, NO_EVENTS, history, current)

    def _expiry_changed(self) -> bool:
        return self.header.expire_after != self._expire_after

    def _wake_everyone(self, changes: Changes) -> None:
        self.header.expire_after = self._expire_after
        if self.header.expire_after:
            self._wake_lists.add(changes, 0, [key[1:] for key, _ in self._store.scan(keys.CURRENT)])


def _open_header(stored: bytes | None, settings: Settings) -> Header:
    if stored is None:
        expire_after = parse_duration(settings.expire_after)
        return Header(FORMAT_VERSION, settings.state_shapers(), expire_after=expire_after)
    fields = msgspec.msgpack.decode(stored)
    if fields["format"] != FORMAT_VERSION:
        raise TastedriftError(
            f"the stored state has format {fields['format']}, and this release reads "
            f"{FORMAT_VERSION}; upgrade tastedrift"
        )
    header = msgspec.convert(fields, Header)
    settings.check_against(header.settings)
    return header
