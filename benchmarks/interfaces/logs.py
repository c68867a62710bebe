"""Logs as files: made up to any shape, or played from real histories."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.interfaces.timing import Plan, run
from benchmarks.workloads import histories

MONTH = 365 * 86_400 // 12
_START, _ITEMS, _PART = 1_577_836_800, 10_000, 1_000_000  # 2020-01-01


@dataclass(frozen=True)
class MadeUp:
    """Ratings in no order, of 10,000 items that have one topic each."""

    rows: int
    users: int
    months: int = 12
    topics: int = 20
    loyalty: float = 0.6  # the share of a user's events that their favourite topic has

    def frame(self, rows: int = 0, seed: int = 0) -> pl.DataFrame:
        random, rows = np.random.default_rng(seed), rows or self.rows
        users = random.integers(self.users, size=rows)
        topics = (users + random.geometric(self.loyalty, rows)) % self.topics
        columns = {
            "user_id": users,
            "time": _START + random.integers(self.months * MONTH, size=rows),
            "item_id": topics + self.topics * random.integers(_ITEMS // self.topics, size=rows),
            "rating": random.integers(1, 11, rows) / 2,
        }
        ids = {name: pl.format(name[0] + "{}", name) for name in ("user_id", "item_id")}
        return pl.DataFrame(columns).with_columns(**ids)

    def items(self) -> list[dict[str, str]]:
        return [{"item_id": f"i{n}", "topics": f"Topic {n % self.topics}"} for n in range(_ITEMS)]

    def write(self, log: Path) -> tuple[Path, Path]:
        """The log as JSON Lines, and its catalog."""
        with log.open("wb") as file:
            for start in range(0, self.rows, _PART):
                self.frame(min(_PART, self.rows - start), start).write_ndjson(file)
        pl.DataFrame(self.items()).write_csv(catalog := log.with_suffix(".items.csv"))
        return log, catalog


def played(plan: Plan, users: int, rows: int, days: int) -> tuple[Path, Path]:
    """Real histories in time order as JSON Lines, and their catalog."""
    log = plan.folder / f"{users}-users-{rows}-rows.jsonl"
    return histories(plan.ratings, users, rows, days).write(log), plan.ratings.catalog


def ten_rows(plan: Plan) -> tuple[Path, Path]:
    """It is also run once, so that whatever follows finds the models compiled."""
    run(*(files := MadeUp(10, users=3).write(plan.folder / "ten.jsonl")))
    return files
