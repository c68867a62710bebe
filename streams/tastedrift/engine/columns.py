"""From decoded batches to the flat arrays that kernels read."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_64_intdigest

from tastedrift.engine.choice_table import ChoiceTable
from tastedrift.engine.item_rows import ItemRows
from tastedrift.engine.task import PERSON, Events
from tastedrift.engine.texts import Read, read_texts
from tastedrift.engine.topic_table import REFUSED, TopicTable
from tastedrift.models.event import EVENT
from tastedrift.models.kernel import Rows, entry_point
from tastedrift.models.preferences.state import NO_CHOICES
from tastedrift.models.tree.calendar import Calendar, period_of
from tastedrift.models.tree.weights import explicit_weights
from tastedrift.records.interactions import FORGET, Batch, Interaction
from tastedrift.records.items import Catalog
from tastedrift.records.refusals import Refusal
from tastedrift.settings import Settings
from tastedrift.text.sentiment import comment_levels

if TYPE_CHECKING:
    from tastedrift.text.reader import Reader

NO_EVENTS = Events(
    np.zeros(0, EVENT), np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32)
)


@dataclass
class Tables:
    """What turns a partition's names and texts into numbers."""

    settings: Settings
    catalog: Catalog
    topics: TopicTable
    items: ItemRows
    choices: ChoiceTable
    reader: "Reader | None" = None


class Columns:
    """One step's events. They are added in parts small enough to stay in the processor's cache,
    and their objects are then dropped. A partition has one of these at a time."""

    def __init__(self, tables: Tables, capacity: int) -> None:
        self._tables, self._used = tables, 0
        self._rows, self._people = np.zeros(capacity, EVENT), np.zeros(capacity, np.int32)
        self._person_of = defaultdict[str, int](count().__next__)
        self._showing: list[Interaction] = []
        self._showing_rows: list[int] = []
        self._unread: list[Batch] = []
        self._waiting_users: set[str] = set()
        self._added = 0
        self.reads_text = tables.reader is not None
        self.read: Read | None = None
        self.each_user: list[str] = []  # of the events that were read
        self.refused: list[tuple[int, Refusal]] = []
        """The parts' refusals, and those of events that turned out to be unusable."""
        tables.topics.tidy()
        tables.items.tidy()

    def add(self, part: Batch, replayed: Sequence[bool] | bool = False) -> None:
        start, self._added = self._added, self._added + len(part.events)
        if replayed:
            self._rows["replayed"][start : self._added] = replayed
        if self.reads_text:  # which is quickest with many texts at once
            self._unread.append(part)
            self._waiting_users.update(part.users)
        else:
            self._fill(part)

    @property
    def users(self) -> int:
        return len(self._person_of) or len(self._waiting_users)

    @property
    def is_waiting(self) -> bool:
        """Whether events that were added may yet be refused."""
        return self._used < self._added

    def newcomers(self, users: list[str]) -> set[str]:
        return set(users).difference(self._person_of)

    def finish(self) -> tuple[Events, list[str]]:
        """The events, not yet arranged, and their distinct users."""
        tables = self._tables
        if tables.reader:
            whole = Batch.joined(self._unread)
            if whole.events:
                self.read = read_texts(tables.reader, whole, tables.catalog)
            self._fill(whole)
            self.each_user = whole.users
        rows, choices = self._rows[: self._used], NO_CHOICES
        if self._showing:
            choices = tables.choices.resolve(self._showing, rows, self._showing_rows)
        order = np.zeros(np.count_nonzero(self._people[: self._used] != REFUSED), np.int64)
        events = Events(rows, order, tables.topics.numbers(), tables.items.rows(), choices)
        return events, list(self._person_of)

    def arrange(
        self, events: Events, calendar: Calendar, latest: int, clock: int, hold: int
    ) -> tuple[Rows, int, int]:
        """Give each event its clock and period, and group them by user. Returns a PERSON for each
        user, the latest of all event times, and that of replayed events."""
        people = np.zeros(len(self._person_of), PERSON)
        return people, *_arrange(
            events.rows, self._people, events.order, people, *calendar, latest, clock, hold
        )

    def _fill(self, part: Batch) -> None:
        events, tables, start = part.events, self._tables, self._used
        if events:
            self._used += len(events)
            rows, people = self._rows[start : self._used], self._people[start : self._used]
            rows["time"] = part.times
            rows["first_topic"], rows["topic_count"] = tables.topics.runs(part)
            if tables.items.knows_any:
                rows["first_item"], rows["item_count"] = tables.items.runs(events)
            users, usable = part.users, rows["topic_count"] != REFUSED
            if not usable.all():
                users, people[:] = list(compress(users, usable)), REFUSED
            people[usable] = np.fromiter(
                map(self._person_of.__getitem__, users), np.int32, len(users)
            )
            # Few logs have these, and one look for all of them costs less than a pass for each.
            rare = [
                e for e in events if e.comment or e.comment_level or e.shown or e.type == FORGET
            ]
            _weigh(rows, events, tables.settings, comment_levels(events) if rare else [])
            if rare:
                rows["forget"] = [event.type == FORGET for event in events]
                self._showing += [event for event in rare if event.shown]
                self._showing_rows += [row for row, e in enumerate(events, start) if e.shown]
            ids = [event.event_id for event in events]
            if ids.count(None) < len(ids):
                hashes = [0 if id_ is None else xxh3_64_intdigest(str(id_).encode()) for id_ in ids]
                rows["id"] = np.array(hashes, np.uint64).view(np.int64)
        self.refused += part.refused


def _weigh(rows: Rows, events: list[Interaction], settings: Settings, levels: list[float]) -> None:
    rows["rating"] = ratings = np.frombuffer(array("d", [event.rating or 0.0 for event in events]))
    rows["weight"] = explicit_weights(settings, 5 * ratings / settings.rating_max, np.array(levels))
    if weight_of := settings.type_weights:
        rows["weight"] *= [weight_of.get(event.type or "", 1.0) for event in events]
        rows["topic_count"][rows["weight"] == 0] = 0


@entry_point
def _arrange(
    rows: Rows,
    person_of: Rows,
    order: Rows,
    people: Rows,
    ends: Rows,
    labels: Rows,
    latest: int,
    clock: int,
    hold: int,
) -> tuple[int, int]:
    replayed, calendar = 0, Calendar(ends, labels)
    for event in rows:
        latest = max(latest, event.time)
        replayed = max(replayed, event.time if event.replayed else 0)
        event.clock, event.period = max(min(latest, hold), clock), period_of(calendar, event.time)
    for number in person_of[: len(rows)]:
        if number != REFUSED:
            people[number].events.end += 1
    start = 0
    for person in people:
        own = person.events.end
        person.events.start = person.events.end = start
        start += own
    for row, number in enumerate(person_of[: len(rows)]):
        if number != REFUSED:
            order[people[number].events.end] = row
            people[number].events.end += 1
    return int(latest), int(replayed)
