"""Gather users' stored records, run the kernel over them, and scatter what it wrote."""

import mmap
import threading
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import cast, get_args

import numpy as np

from tastedrift.engine import store as keys
from tastedrift.engine.kernels import run_people
from tastedrift.engine.state import WORKSPACE, new_user
from tastedrift.engine.store import Changes, Store, read_through
from tastedrift.engine.task import Events, Outcome
from tastedrift.models.alerts.wording import with_summary
from tastedrift.models.fitted import Vectors
from tastedrift.models.kernel import Record, Rows
from tastedrift.models.lexicon import Lexicon
from tastedrift.models.output import OUTPUT, Piece
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree.calendar import Calendar
from tastedrift.records import limits
from tastedrift.records.outputs import HotTopics, Stage
from tastedrift.records.summary import ALERTS, CHOICES, SHOWN, STAGE

_PEOPLE_AT_ONCE = 512  # so that their records and outputs stay in the processor's cache
_RECORDS = (keys.CURRENT, keys.HISTORY, keys.EVENT_IDS)  # as `Piece` numbers them
_FINDINGS = (Piece.PERIOD_DRIFT, Piece.LIFECYCLE_DRIFT, Piece.PREFERENCE_DRIFT)
_COUNT_NAMES = (  # of the numbers in `OUTPUT.counts`
    "users",
    *(STAGE + stage for stage in get_args(Stage)),
    *(outcome.name.lower() for outcome in Outcome),
    SHOWN,
    CHOICES,
    *(ALERTS if kind == Piece.ALERT else kind.name.lower() * (kind in _FINDINGS) for kind in Piece),
)


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.memory = mmap.mmap(
            -1, OUTPUT.itemsize, access=mmap.ACCESS_COPY
        )  # whose slices are bytes
        out = np.frombuffer(self.memory, OUTPUT)
        self.out, self.counts = out[0], out["counts"].view(np.int64)
        self.pieces, self.piece_count = out["pieces"]["rows"][0], out["pieces"]["n"]
        self.work_bytes = np.zeros(WORKSPACE.itemsize, np.uint8)
        self.work = self.work_bytes.view(WORKSPACE)[0]


scratch = _Scratch()


@dataclass
class Results:
    """What one step produced. Outputs are JSON, beside the id of their user."""

    changes: Changes = field(default_factory=dict)
    profiles: dict[str, bytes | None] = field(default_factory=dict)  # None: the user is gone
    drift_events: list[tuple[str, bytes]] = field(default_factory=list)
    drift_alerts: list[tuple[str, bytes]] = field(default_factory=list)
    hot_topics: list[HotTopics] = field(default_factory=list)  # of periods that ended
    counts: Counter[str] = field(default_factory=Counter)


@dataclass
class Rounds:
    """Runs groups of users against a store, as if each group's changes had been written."""

    store: Store
    rules: Record
    topics: TopicTree
    calendar: Calendar
    vectors: Vectors
    lexicon: Lexicon
    task: Record
    any_forgotten: bool
    results: Results = field(default_factory=Results)
    wakes: defaultdict[int, list[bytes]] = field(default_factory=lambda: defaultdict(list))
    _event_orders: list[int] = field(default_factory=list)
    _alert_orders: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        scratch.counts[:] = 0

    def run(
        self,
        users: list[str],
        hashes: list[bytes],
        people: Rows,
        events: Events,
        history: bool,
        current: Sequence[bytes] = (),
    ) -> None:
        """Without `history`, closed periods are read only for those who turn out to need them.

        A caller that has just read their `current` records may pass them.
        """
        people["hash"] = keys.short_hashes(hashes)
        older_ids = bool(np.count_nonzero(events.rows["id"]))
        for start in range(0, len(users), _PEOPLE_AT_ONCE):
            part = slice(start, start + _PEOPLE_AT_ONCE)
            names, ids, group, with_history = users[part], hashes[part], people[part], history
            known = list(current[part])
            while True:
                stored = known or self._current(names, ids, group)
                stored += self._older(ids, with_history, older_ids)
                run_people(
                    scratch.out,
                    scratch.work,
                    scratch.work_bytes,
                    self.rules,
                    self.topics,
                    self.calendar,
                    self.vectors,
                    self.lexicon,
                    self.task,
                    group,
                    np.frombuffer(b"".join(stored), np.uint8),
                    np.fromiter(accumulate(map(len, stored), initial=0), np.int64, len(stored) + 1),
                    events,
                )
                self._scatter(names, ids, group)
                if not (left := (~group["done"]).nonzero()[0].tolist()):
                    break
                names, ids = [names[i] for i in left], [ids[i] for i in left]
                group, with_history, known = group[left], True, []

    def finish(self) -> Results:
        """The results, with findings in the order of their times and each user's in their own."""
        results = self.results
        results.drift_events = _in_order(results.drift_events, self._event_orders)
        results.drift_alerts = _in_order(results.drift_alerts, self._alert_orders)
        counted = zip(_COUNT_NAMES, scratch.counts.tolist(), strict=True)
        results.counts.update({name: count for name, count in counted if name and count})
        return results

    def read(self, prefix: bytes, hashes: list[bytes]) -> list[bytes | None]:
        return read_through(self.results.changes, self.store, [prefix + hash_ for hash_ in hashes])

    def _current(self, users: list[str], hashes: list[bytes], people: Rows) -> list[bytes]:
        records = self.read(keys.CURRENT, hashes)
        if None in records:
            new = [row for row, record in enumerate(records) if record is None]
            for row in new:
                records[row] = new_user(users[row])
            if self.any_forgotten:
                marks = self.read(keys.FORGOTTEN, [hashes[row] for row in new])
                people["not_before"][new] = [int.from_bytes(mark) if mark else 0 for mark in marks]
        return cast(list[bytes], records)

    def _older(self, hashes: list[bytes], history: bool, older_ids: bool) -> list[bytes]:
        records = self.read(keys.HISTORY, hashes) if history else [None] * len(hashes) * older_ids
        if older_ids:
            records += self.read(keys.EVENT_IDS, hashes)
        return [record or b"" for record in records]

    def _scatter(self, users: list[str], hashes: list[bytes], people: Rows) -> None:
        results, text, start = self.results, scratch.memory, OUTPUT.fields["text"][1]  # type: ignore[index]
        changes, profiles, findings = results.changes, results.profiles, results.drift_events
        pieces = scratch.pieces[: scratch.piece_count[0]]
        kinds, rows, orders = (pieces[name].tolist() for name in ("kind", "person", "order"))
        erased, profile, alert = int(Piece.ERASED), int(Piece.PROFILE), int(Piece.ALERT)
        for kind, row, order, end in zip(
            kinds, rows, orders, (pieces["end"] + start).tolist(), strict=True
        ):
            piece, start = text[start:end], end
            if kind < erased:
                changes[_RECORDS[kind] + hashes[row]] = piece
            elif kind == profile:
                profiles[users[row]] = piece
            elif kind == erased:
                self._erase(users[row], hashes[row], int(people["not_before"][row]))
            elif kind == alert:
                self._take_alert(users[row], hashes[row], piece)
                self._alert_orders.append(order)
            else:
                findings.append((users[row], piece))
                self._event_orders.append(order)
        for hash_, time in zip(hashes, people["wake"].tolist(), strict=True):
            if time:
                self.wakes[time].append(hash_)

    def _erase(self, user: str, hash_: bytes, not_before: int) -> None:
        self.results.changes.update({prefix + hash_: None for prefix in (*_RECORDS, keys.ALERTS)})
        self.results.profiles[user] = None
        if not_before:
            self.any_forgotten = True
            self.results.changes[keys.FORGOTTEN + hash_] = not_before.to_bytes(8)

    def _take_alert(self, user: str, hash_: bytes, written: bytes) -> None:
        """Publish it, and keep it with its user."""
        alert = with_summary(written, by_items=len(self.vectors.items) > 0)
        self.results.drift_alerts.append((user, alert))
        kept = [*(self.read(keys.ALERTS, [hash_])[0] or b"").splitlines(), alert]
        self.results.changes[keys.ALERTS + hash_] = b"\n".join(kept[-limits.KEPT_ALERTS :])


def _in_order(found: list[tuple[str, bytes]], orders: list[int]) -> list[tuple[str, bytes]]:
    return (
        [found[i] for i in np.argsort(array("q", orders), kind="stable").tolist()]
        if found
        else found
    )
