"""Whether two systems committed the same profiles and drift events, within rounding."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import msgspec

_TOLERANCE = 1e-8  # numbers are written with nine decimals
Pairs = Iterable[tuple[bytes, bytes]]


class Mismatch(Exception):
    pass


class _Interest(msgspec.Struct, gc=False):
    topic: str
    weight: float
    share: float


class _Staged(msgspec.Struct, gc=False):
    stage: str
    weight: float


class _Profile(msgspec.Struct, gc=False):
    user_id: str
    time: str
    events: int
    primary: list[_Interest]
    primary_long_term: list[_Interest]
    predicted: list[_Interest]
    lifecycle: dict[str, _Staged]


class _Drift(msgspec.Struct, tag_field="kind", gc=False):
    user_id: str
    time: str


class _Period(_Drift, tag="period"):
    period: str
    horizon: int
    observed: str
    forecast: str
    before: list[str]
    now: list[str]
    predicted: list[str]


class _Lifecycle(_Drift, tag="lifecycle"):
    changes: list[dict[str, str | None]]


_profile = msgspec.json.Decoder(_Profile).decode
_drift = msgspec.json.Decoder(_Period | _Lifecycle).decode


@dataclass
class Committed:
    """By user: the last profile, and the drift events in their order."""

    profiles: dict[bytes, bytes]
    drift_events: dict[bytes, list[bytes]]
    profiles_written: int

    @classmethod
    def of(cls, profiles: Pairs, drift_events: Pairs) -> Self:
        made = cls({}, defaultdict(list), 0)
        for user, profile in profiles:
            made.profiles[user] = profile
            made.profiles_written += 1
        for user, event in drift_events:
            made.drift_events[user].append(event)
        return made


def check_count(found: Committed, events: int) -> None:
    counted = sum(_profile(profile).events for profile in found.profiles.values())
    if counted != events:
        raise Mismatch(f"the profiles count {counted:,} events of {events:,}")


def check_same(expected: Committed, found: Committed) -> None:
    if strays := expected.profiles.keys() ^ found.profiles.keys():
        raise Mismatch(f"only one side has a profile of {min(strays).decode()}")
    for user, profile in expected.profiles.items():
        if profile != found.profiles[user]:
            _compare(_profile(profile), _profile(found.profiles[user]))
    for user in expected.drift_events.keys() | found.drift_events.keys():
        ours, theirs = (side.drift_events.get(user, []) for side in (expected, found))
        if len(ours) != len(theirs):
            raise Mismatch(f"{user.decode()} has {len(theirs)} drift events, not {len(ours)}")
        if ours != theirs:
            for one, other in zip(ours, theirs, strict=True):
                _compare(_drift(one), _drift(other))


def _compare(expected: msgspec.Struct, found: msgspec.Struct) -> None:
    if expected != found and not _close(*map(msgspec.to_builtins, (expected, found))):
        raise Mismatch(f"expected {expected}, and found {found}")


def _close(one: Any, other: Any) -> bool:
    match one, other:
        case float(), float():
            return math.isclose(one, other, rel_tol=1e-12, abs_tol=_TOLERANCE)
        case list(), list():
            return len(one) == len(other) and all(map(_close, one, other))
        case dict(), dict():
            return one.keys() == other.keys() and all(_close(one[k], other[k]) for k in one)
    return one == other
