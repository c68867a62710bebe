"""Users with a known taste, for the alerts' tests."""

import random

from tastedrift import Settings
from tastedrift.files.catalog import read_catalog
from tastedrift.files.log import read_log
from tastedrift.learning.fit import fit_model
from tests.support.commands import write_lines
from tests.support.logs import DAY

START = 1_500_000_000
GENRES = ["Action", "Comedy", "Crime", "Drama", "Horror", "Romance", "War", "Western"]
CIRCLES = 6
CATALOG = [
    {"item_id": f"{circle}-{n}", "topics": [GENRES[n % len(GENRES)]]}
    for circle in range(CIRCLES)
    for n in range(40)
]
"""Each circle of users has items of its own, and every circle's items have the same topics."""


def by_topic(rng, count, *liked):
    return [{"topics": [rng.choice(liked if rng.random() < 0.8 else GENRES)]} for _ in range(count)]


def by_item(rng, count, circle):
    circles = [circle if rng.random() < 0.8 else rng.randrange(CIRCLES) for _ in range(count)]
    return [{"item_id": f"{one}-{rng.randrange(40)}"} for one in circles]


def daily(user, events, start=START):
    return [one | {"user_id": user, "time": start + n * DAY} for n, one in enumerate(events)]


def in_time_order(*logs):
    return sorted((one for log in logs for one in log), key=lambda one: one["time"])


def circles_log(users=60, events=80, seed=0):
    rng = random.Random(seed)
    return in_time_order(*(daily(f"c{n}", by_item(rng, events, n % CIRCLES)) for n in range(users)))


def inputs(folder, log):
    """A log and CATALOG, as `fit` and `evaluate` take them."""
    folder.mkdir(exist_ok=True)
    rows = read_log(write_lines(folder / "log.jsonl", log), Settings())
    return rows, read_catalog(write_lines(folder / "items.jsonl", CATALOG))


def fit(folder, log, seed=0, notes=None):
    """Returns the model's folder, and adds what `fit` said to `notes`."""
    said = fit_model(*inputs(folder, log), Settings(), folder / "model", seed)
    if notes is not None:
        notes += said
    return folder / "model"


def restless(user, changes, seed=0):
    """A user who turns to other topics and items every 60 days."""
    rng, events = random.Random(seed), []
    for turn in range(changes + 1):
        topics, items = by_topic(rng, 60, GENRES[turn % 8]), by_item(rng, 60, turn % CIRCLES)
        events += map(dict.__or__, topics, items)
    return daily(user, events)
