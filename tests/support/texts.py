"""Made-up posts on three subjects, and the real sets of text where TASTEDRIFT_DATA has them."""

import csv
import gzip
import random
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tests.support.commands import read_lines, tastedrift, write_lines
from tests.support.data import DATA

DAY = 86_400
START = 1_577_836_800  # 2020
WORDS = {
    "Food > Baking": "flour oven dough yeast bread butter crust pastry sugar knead",
    "Sport": "goal match league striker coach referee stadium penalty season keeper",
    "Travel": "visa passport airport flight luggage hotel border transit ticket customs",
}
_STACK_OVERFLOW = (
    "wordpress oracle svn apache excel matlab visual-studio cocoa osx bash spring hibernate scala "
    "sharepoint ajax qt drupal linq haskell magento"
)


def sentence(rng, topic):
    return f"Today, the {' and '.join(rng.sample(WORDS[topic].split(), 3))}?"


def labelled(count=300, seed=0):
    rng = random.Random(seed)
    return [(sentence(rng, topic), topic) for topic in rng.choices(list(WORDS), k=count)]


def subject_of(user):
    return list(WORDS)[int(user) % len(WORDS)]


def posts(users=30, days=180, seed=1):
    """Ten a day, mostly on each user's own subject. In the last 20 days, many mention a volcano."""
    rng, made = random.Random(seed), []
    for number in range(10 * days):
        user = rng.randrange(users)
        text = sentence(rng, subject_of(user if rng.random() < 0.9 else rng.randrange(3)))
        if number >= 10 * (days - 20) and rng.random() < 0.2:
            text += " Volcano!"
        made.append({"user_id": str(user), "time": START + number * DAY // 10, "text": text})
    return made


@dataclass
class FittedPosts:
    log: Path
    model: Path
    catalog = None

    def interactions(self):
        """In time order."""
        return read_lines(self.log)

    def items(self):
        return []


def fitted_posts(folder):
    """A log with nothing but text, and a model with its themes and words."""
    log = travel_questions() if DATA else posts(users=600, days=2_000)
    made = FittedPosts(write_lines(folder / "posts.jsonl", log), folder / "model")
    tastedrift("fit", made.log, "--out", made.model)
    return made


def write_labelled(path, examples):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "topic"), *examples])
    return path


def travel_questions():
    with gzip.open(DATA / "travel-questions/posts.csv.gz", "rt", encoding="utf-8") as file:
        return sorted(csv.DictReader(file), key=lambda row: datetime.fromisoformat(row["time"]))


def stack_overflow():
    titles, labels = (
        (DATA / f"stackoverflow-titles/{part}_StackOverflow.txt").read_text().strip().split("\n")
        for part in ("title", "label")
    )
    names = _STACK_OVERFLOW.split()
    return [(title, names[int(label) - 1]) for title, label in zip(titles, labels, strict=True)]


def chinese_news():
    names, *parts = (
        (DATA / f"thucnews-titles/{name}.txt").read_text().splitlines()
        for name in ("class", "dev", "test")
    )
    rows = (line.rsplit("\t", 1) for part in parts for line in part)
    return [(title, names[int(label)]) for title, label in rows]
