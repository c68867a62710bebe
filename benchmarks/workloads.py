"""Logs for the benchmarks, as keyed JSON in time order, built from the ratings' real histories."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from tests.support.data import Ratings

_START, _DAY = 1_735_689_600, 86_400


@dataclass
class Workload:
    items: list[dict[str, Any]]
    records: list[tuple[bytes, bytes]]


def histories(
    ratings: Ratings, users: int, events: int, days: int, start_day: int = 0, seed: int = 1
) -> Workload:
    """Each user plays a real user's ratings in their order, from a random place, spread evenly."""
    rng, real = random.Random(seed), defaultdict(list)
    for one in ratings.interactions():
        real[one["user_id"]].append((one["item_id"], one["rating"]))
    played = rng.choices(list(real.values()), k=users)
    places = [rng.randrange(len(history)) for history in played]
    records = []
    for number in range(events):
        user = rng.randrange(users) if events > users else number
        item, rating = played[user][places[user] % len(played[user])]
        places[user] += 1
        time = _START + start_day * _DAY + number * days * _DAY // events
        event = {"user_id": f"user-{user}", "time": time, "item_id": item, "rating": rating}
        records.append((event["user_id"].encode(), json.dumps(event).encode()))
    return Workload(ratings.items(), records)
