"""Logs for the benchmarks, as keyed JSON in time order, built from the ratings' real histories."""

import json
import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tests.support.data import Ratings

_START, _DAY = 1_735_689_600, 86_400  # 2025-01-01
_BUSY_USERS = 5_000


@dataclass
class Workload:
    items: list[dict[str, Any]]
    records: list[tuple[bytes, bytes]]
    warm_up: int = 0  # so many records come before the measured ones
    rate: int = 0  # measured records a second; with 0 they are one backlog
    month_end: int = 0  # with a rate: the first record of a new month

    def write(self, log: Path) -> Path:
        log.write_bytes(b"".join(value + b"\n" for _, value in self.records))
        return log


def histories(
    ratings: Ratings, users: int, events: int, days: int, start_day: int = 0, seed: int = 1
) -> Workload:
    """Each user plays a real user's ratings in their order, from a random place, spread evenly."""
    rng = random.Random(seed)
    turns = rng.choices(range(users), k=events) if events > users else range(events)
    return _play(ratings, rng, turns, _spread(events, start_day, days))


def busy(ratings: Ratings, scale: float) -> Workload:
    """5,000 users over six months."""
    log = histories(ratings, _BUSY_USERS, int(1_400_000 * scale), days=180)
    return replace(log, warm_up=int(400_000 * scale))


def million(ratings: Ratings, scale: float) -> Workload:
    """A million users within one month, of whom about one in six comes again."""
    rng, users = random.Random(1), int(1_000_000 * scale)
    turns = [*range(users), *rng.choices(range(users), k=users // 5)]
    rng.shuffle(turns)
    log = _play(ratings, rng, turns, _spread(len(turns), 0, days=28))
    return replace(log, warm_up=len(turns) // 3)


def wide(ratings: Ratings, scale: float) -> Workload:
    """5,000 users over four months. Each genre has 12 kinds, and each kind 10 of its own."""
    log = histories(ratings, _BUSY_USERS, int(300_000 * scale), days=120)
    for item in log.items:
        kind, leaf = divmod(zlib.crc32(item["item_id"].encode()) % 120, 10)
        genres = [genre for genre in item["topics"] if genre != "(no genres listed)"]
        item["topics"] = [f"{genre} > Kind {kind} > Sort {leaf}" for genre in genres]
    return replace(log, warm_up=int(100_000 * scale))


def skewed(ratings: Ratings, scale: float) -> Workload:
    """5,000 users over four months, and a bot that sends as much as all of them."""
    rng, events = random.Random(1), int(600_000 * scale)
    turns = rng.choices([*range(_BUSY_USERS), *[_BUSY_USERS] * _BUSY_USERS], k=events)
    log = _play(ratings, rng, turns, _spread(events, 0, days=120))
    return replace(log, warm_up=int(200_000 * scale))


def steady(ratings: Ratings, scale: float) -> Workload:
    """5,000 users at 1,000 events a second for 20 s, which stand for 16 March to 4 April."""
    rng, warm_up, paced = random.Random(1), int(100_000 * scale), int(20_000 * scale)
    turns = rng.choices(range(_BUSY_USERS), k=warm_up + paced)
    log = _play(ratings, rng, turns, _spread(warm_up, 0, 74) + _spread(paced, 74, 20))
    return replace(log, warm_up=warm_up, rate=1_000, month_end=warm_up + paced * 16 // 20)


WORKLOADS: dict[str, Callable[[Ratings, float], Workload]] = {
    make.__name__: make for make in (busy, million, wide, skewed, steady)
}


def _spread(events: int, start_day: int, days: int) -> list[int]:
    return [_START + start_day * _DAY + n * days * _DAY // events for n in range(events)]


def _play(ratings: Ratings, rng: random.Random, turns: Sequence[int], times: list[int]) -> Workload:
    """`turns` says, by number, whose event each one is."""
    real = defaultdict(list)
    for one in ratings.interactions():
        rated = json.dumps({"item_id": one["item_id"], "rating": one["rating"]})
        real[one["user_id"]].append(rated[1:].encode())
    played = rng.choices(list(real.values()), k=max(turns) + 1)
    places = [rng.randrange(len(history)) for history in played]
    records = []
    for user, time in zip(turns, times, strict=True):
        key, rated = b"user-%d" % user, played[user][places[user] % len(played[user])]
        places[user] += 1
        records.append((key, b'{"user_id": "%b", "time": %d, %b' % (key, time, rated)))
    return Workload(ratings.items(), records)
