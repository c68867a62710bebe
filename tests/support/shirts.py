"""Six shirts, and choices among them."""

import pytest

from tastedrift import Engine

COLOURS, SIZES = ["red", "green", "blue"], ["S", "L"]
SHIRTS = [
    {
        "item_id": f"{colour}-{size}",
        "topics": [size],
        "attributes": {"colour": colour, "size": size},
    }
    for colour in COLOURS
    for size in SIZES
]
ALL = [shirt["item_id"] for shirt in SHIRTS]
LEARNERS = pytest.mark.parametrize("learner", ["logit", "paper"])


def choice(item, shown=ALL, time=0, user="u", **more):
    return {"user_id": user, "time": time, "item_id": item, "shown": shown, **more}


def liking(colour, count=30, start=0):
    return [choice(f"{colour}-{SIZES[n % 2]}", time=start + n) for n in range(count)]


def preferences(log, catalog=SHIRTS, **settings):
    return Engine(catalog, **settings).process(log).profiles["u"]["preferences"]
