"""Gather users' stored records, run the kernel over them, and scatter what it wrote."""

import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import get_args

import numpy as np

from tastedrift.engine import store as keys
from tastedrift.engine.kernels import Events, run_people
from tastedrift.engine.state import WORKSPACE, new_user
from tastedrift.engine.store import Changes, Store, read_through
from tastedrift.models.alerts.wording import with_summary
from tastedrift.models.fitted import Vectors
from tastedrift.models.kernel import Record, Rows, blank
from tastedrift.models.lexicon import Lexicon
from tastedrift.models.output import OUTPUT, Piece
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree.calendar import Calendar
from tastedrift.records import limits
from tastedrift.records.outputs import HotTopics, Stage
from tastedrift.records.summary import ALERTS, STAGE

_PEOPLE_AT_ONCE = 2_048
_RECORDS = {
    Piece.CURRENT: keys.CURRENT,
    Piece.HISTORY: keys.HISTORY,
    Piece.EVENT_IDS: keys.EVENT_IDS,
}
_FINDINGS = (Piece.PERIOD_DRIFT, Piece.LIFECYCLE_DRIFT, Piece.PREFERENCE_DRIFT)
_IS_FINDING = np.isin(np.arange(256), _FINDINGS)


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.out = blank(OUTPUT)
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
    results: Results = field(default_factory=Results)
    wakes: defaultdict[int, list[bytes]] = field(default_factory=lambda: defaultdict(list))
    _orders: list[Rows] = field(default_factory=list)
    _alert_orders: list[int] = field(default_factory=list)

    def run(
        self, users: list[str], hashes: list[bytes], people: Rows, events: Events, history: bool
    ) -> None:
        """Without `history`, closed periods are read only for those who turn out to need them."""
        people["hash"] = keys.short_hashes(hashes)
        older_ids = bool(events.rows["id"].any())
        for start in range(0, len(users), _PEOPLE_AT_ONCE):
            part = slice(start, start + _PEOPLE_AT_ONCE)
            names, ids, group, with_history = users[part], hashes[part], people[part], history
            while names:
                stored = self._gather(names, ids, group, with_history, older_ids)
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
                    stored,
                    events,
                )
                self._scatter(names, ids, group)
                left = np.flatnonzero(~group["done"]).tolist()
                names, ids = [names[i] for i in left], [ids[i] for i in left]
                group, with_history = group[left], True

    def finish(self) -> Results:
        """The results, with findings in the order of their times and each user's in their own."""
        if found := self.results.drift_events:
            order = np.argsort(np.concatenate(self._orders), kind="stable")
            self.results.drift_events = [found[i] for i in order.tolist()]
        if found := self.results.drift_alerts:
            order = np.argsort(self._alert_orders, kind="stable")
            self.results.drift_alerts = [found[i] for i in order.tolist()]
        return self.results

    def read(self, prefix: bytes, hashes: list[bytes]) -> list[bytes | None]:
        return read_through(self.results.changes, self.store, [prefix + hash_ for hash_ in hashes])

    def _gather(
        self, users: list[str], hashes: list[bytes], people: Rows, history: bool, older_ids: bool
    ) -> Rows:
        current = self.read(keys.CURRENT, hashes)
        people["exists"] = people["existed"] = np.array(list(map(bool, current)))
        if new := np.flatnonzero(~people["existed"]).tolist():
            marks = self.read(keys.FORGOTTEN, [hashes[row] for row in new])
            people["not_before"][new] = [int.from_bytes(mark) if mark else 0 for mark in marks]
            for row in new:
                current[row] = new_user(users[row])
        wanted = {"current": current}
        if history:
            wanted["history"] = self.read(keys.HISTORY, hashes)
        if older_ids:
            wanted["older_ids"] = self.read(keys.EVENT_IDS, hashes)
        end = 0
        for name, records in wanted.items():
            lengths = np.array([len(record) if record else 0 for record in records])
            ends = end + np.cumsum(lengths)
            people[name]["start"], people[name]["end"], end = ends - lengths, ends, ends[-1]
        return np.frombuffer(bytearray().join(filter(None, chain(*wanted.values()))), np.uint8)

    def _scatter(self, users: list[str], hashes: list[bytes], people: Rows) -> None:
        out, results = scratch.out, self.results
        pieces = out["pieces"]["rows"][: out["pieces"]["n"]]
        text, kinds = out["text"][: out["used"]].tobytes(), pieces["kind"]
        found = np.bincount(kinds, minlength=len(Piece)).tolist()

        def cut(which: Rows) -> "zip[tuple[int, int, int]]":
            rows, starts, ends = (
                pieces[name][which].tolist() for name in ("person", "start", "end")
            )
            return zip(rows, starts, ends, strict=True)

        # First, because whatever else was written for an erased user comes from their next life.
        for row in pieces["person"][kinds == Piece.ERASED].tolist():
            prefixes = (*_RECORDS.values(), keys.ALERTS)
            results.changes.update({prefix + hashes[row]: None for prefix in prefixes})
            results.profiles[users[row]] = None
            if not_before := int(people[row].not_before):
                results.changes[keys.FORGOTTEN + hashes[row]] = not_before.to_bytes(8)
        for kind, prefix in _RECORDS.items():
            if found[kind]:
                results.changes |= {prefix + hashes[i]: text[a:b] for i, a, b in cut(kinds == kind)}
        if found[Piece.PROFILE]:
            results.profiles |= {users[i]: text[a:b] for i, a, b in cut(kinds == Piece.PROFILE)}
        if any(found[kind] for kind in _FINDINGS):
            findings = _IS_FINDING[kinds]
            results.drift_events += [(users[i], text[a:b]) for i, a, b in cut(findings)]
            self._orders.append(pieces["order"][findings])
            results.counts.update({kind.name.lower(): found[kind] for kind in _FINDINGS})
        if found[Piece.ALERT]:
            self._take_alerts(
                users, hashes, text, pieces[(kinds == Piece.ALERT) | (kinds == Piece.ERASED)]
            )

        for stage, change in zip(get_args(Stage), out["stages"].tolist(), strict=True):
            if change:
                results.counts[STAGE + stage] += change
        results.counts["users"] += int(people["exists"].sum() - people["existed"].sum())
        waking = np.flatnonzero(people["wake"])
        for row, time in zip(waking.tolist(), people["wake"][waking].tolist(), strict=True):
            self.wakes[time].append(hashes[row])

    def _take_alerts(
        self, users: list[str], hashes: list[bytes], text: bytes, pieces: Rows
    ) -> None:
        """Publish each alert, and keep it with its user unless they are erased after it."""
        results = self.results
        for kind, row, start, end, order in pieces.tolist():
            kept = None
            if kind == Piece.ALERT:
                alert = with_summary(text[start:end], by_items=len(self.vectors.items) > 0)
                results.drift_alerts.append((users[row], alert))
                results.counts[ALERTS] += 1
                self._alert_orders.append(order)
                earlier = (self.read(keys.ALERTS, [hashes[row]])[0] or b"").splitlines()
                kept = b"\n".join([*earlier, alert][-limits.KEPT_ALERTS :])
            results.changes[keys.ALERTS + hashes[row]] = kept
