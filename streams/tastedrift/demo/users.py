"""Made-up users of a media site. Some of them change their taste on a known day."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

TOPICS = {
    "Cooking": ("Baking", "Curries", "Vegan"),
    "Film": ("Comedy", "Documentary", "Horror"),
    "Games": ("Chess", "Puzzles", "Racing"),
    "Music": ("Jazz", "Metal", "Opera"),
    "Outdoors": ("Climbing", "Fishing", "Gardening"),
    "Science": ("Biology", "Physics", "Space"),
    "Sport": ("Cycling", "Football", "Tennis"),
    "Travel": ("Cities", "Islands", "Trains"),
}
NAMES = ("ada", "ben", "chen", "dara", "eli", "femi", "gus", "hana", "ines", "jon")

_START = 1_704_067_200  # 2024-01-01
_SECONDS = 540 * 86_400
_ITEMS_OF_A_TOPIC = 20
_ON_TASTE = 0.8


@dataclass(frozen=True)
class Change:
    user: str
    time: int
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class MadeUp:
    log: Path
    catalog: Path
    changes: list[Change]


def make_up(folder: Path, users: int, changing: int, seed: int) -> MadeUp:
    """Write a log, sorted by user, and its catalog. The first `changing` users change."""
    rng, rows, changes = random.Random(seed), [], []
    for number in range(users):
        user = f"{NAMES[number % len(NAMES)]}-{number}"
        liked = rng.sample(list(TOPICS), 4)
        turn = _START + round(_SECONDS * rng.uniform(0.45, 0.7) if number < changing else _SECONDS)
        if number < changing:
            changes.append(Change(user, turn, tuple(liked[:2]), tuple(liked[2:])))
        for time in sorted(_START + rng.randrange(_SECONDS) for _ in range(rng.randint(120, 200))):
            taste = liked[:2] if time < turn else liked[2:]
            topic = rng.choice(taste if rng.random() < _ON_TASTE else list(TOPICS))
            item = f"{rng.choice(TOPICS[topic]).lower()}-{rng.randrange(_ITEMS_OF_A_TOPIC)}"
            rows.append(
                (user, time, item, rng.randint(3, 5) if topic in taste else rng.randint(1, 4))
            )
    items = [
        (f"{kind.lower()}-{number}", f"{topic} > {kind}")
        for topic, kinds in TOPICS.items()
        for kind in kinds
        for number in range(_ITEMS_OF_A_TOPIC)
    ]
    made = MadeUp(folder / "log.csv", folder / "catalog.csv", changes)
    with made.log.open("w", newline="") as log, made.catalog.open("w", newline="") as catalog:
        csv.writer(log).writerows([("user_id", "time", "item_id", "rating"), *rows])
        csv.writer(catalog).writerows([("item_id", "topics"), *items])
    return made
