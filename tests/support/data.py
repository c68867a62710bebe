"""A real log if TASTEDRIFT_DATA names a folder that has it, and a made-up one otherwise."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

from tastedrift.demo.users import make_up

DATA = Path(os.environ["TASTEDRIFT_DATA"]) if os.environ.get("TASTEDRIFT_DATA") else None


@dataclass
class Ratings:
    log: Path
    catalog: Path

    def interactions(self):
        """In time order."""
        with self.log.open(newline="") as file:
            header, *rows = csv.reader(file)
        names = {"userId": "user_id", "movieId": "item_id", "timestamp": "time"}
        records = [dict(zip(map(names.get, header, header), row, strict=True)) for row in rows]
        typed = [r | {"time": int(r["time"]), "rating": float(r["rating"])} for r in records]
        return sorted(typed, key=lambda record: record["time"])

    def items(self):
        with self.catalog.open(newline="", encoding="utf-8") as file:
            return [
                {"item_id": r[0], "topics": r[-1].split("|")} for r in list(csv.reader(file))[1:]
            ]


def ratings(folder):
    if DATA:
        return Ratings(DATA / "movielens-small/ratings.csv", DATA / "movielens-small/movies.csv")
    made = make_up(Path(folder), users=600, changing=200, seed=1)
    return Ratings(made.log, made.catalog)


def source():
    return f"real data from {DATA}" if DATA else "generated data, since TASTEDRIFT_DATA is not set"
