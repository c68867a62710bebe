"""Alerts as the explorer, the report and the metrics see them."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from heapq import nlargest, nsmallest
from typing import TypeVar

import msgspec

from tastedrift.engine import store as keys
from tastedrift.engine.rounds import Results
from tastedrift.engine.store import Store, user_hashes

RECENT = 500
_Name = TypeVar("_Name", str, tuple[str, str])


class Move(msgspec.Struct, gc=False):
    topic: str


class Alert(msgspec.Struct, gc=False):
    """The part of a `DriftAlert` that is counted."""

    id: str
    user_id: str
    time: datetime
    since: datetime
    rising: list[Move]
    falling: list[Move]


class _Dated(msgspec.Struct, gc=False):
    time: datetime
    id: str


read_alert = msgspec.json.Decoder(Alert).decode
_read_date = msgspec.json.Decoder(_Dated).decode


def newest(alerts: Iterable[bytes]) -> list[bytes]:
    """The RECENT newest, newest first."""
    return nlargest(RECENT, alerts, key=_age)


def users_by_topic(alerts: Iterable[Alert]) -> dict[str, Counter[str]]:
    """For `rising` and for `falling`, how many users' alerts name each topic so."""
    rising, falling = set(), set()
    for alert in alerts:
        rising.update([(alert.user_id, move.topic) for move in alert.rising])
        falling.update([(alert.user_id, move.topic) for move in alert.falling])
    sides = {"rising": rising, "falling": falling}
    return {side: Counter(topic for _, topic in named) for side, named in sides.items()}


def most(counts: Counter[_Name], number: int) -> list[tuple[_Name, int]]:
    """As `most_common`, but ties go by name, so the same alerts always give the same list."""
    return nsmallest(number, counts.items(), key=lambda counted: (-counted[1], counted[0]))


class RecentAlerts:
    """The stored alerts of a partition's most lately alerted users. They follow the store, so
    they outlast a rebalance, and go when their user does."""

    def __init__(self, store: Store) -> None:
        """Blocks while it reads every stored alert."""
        self._stored = _most_recent(store.scan(keys.ALERTS))

    def follow(self, committed: Results) -> None:
        alerted = user_hashes(user for user, _ in committed.drift_alerts)
        changed = committed.changes.keys() & self._stored.keys()
        for key in changed.union(keys.ALERTS + hash_ for hash_ in alerted):
            if lines := committed.changes[key]:
                self._stored[key] = lines
            else:
                self._stored.pop(key, None)
        if len(self._stored) > 2 * RECENT:
            self._stored = _most_recent(self._stored.items())

    def all(self) -> list[bytes]:
        return b"\n".join(self._stored.values()).splitlines()


def _most_recent(stored: Iterable[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    return dict(nlargest(RECENT, stored, key=lambda one: _age(one[1].rpartition(b"\n")[2])))


def _age(alert: bytes) -> tuple[datetime, str]:
    dated = _read_date(alert)
    return dated.time, dated.id
