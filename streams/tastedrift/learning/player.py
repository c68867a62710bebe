"""Chosen events through the real engine, with each user on a clock of their own."""

from dataclasses import replace
from typing import Any

import orjson

from tastedrift.engine.partition import Partition
from tastedrift.engine.rounds import Results
from tastedrift.engine.store import MemoryStore
from tastedrift.learning.histories import Histories
from tastedrift.models.kernel import Rows
from tastedrift.records.interactions import Batch
from tastedrift.records.items import Catalog
from tastedrift.records.outputs import Slot
from tastedrift.settings import Settings


class Player:
    """The partition's time stands still, so only a user's own next event closes their period."""

    def __init__(self, log: Histories, settings: Settings, **changed: Any) -> None:
        self._log, self._store = log, MemoryStore()
        self._partition = Partition(
            self._store, replace(settings, topic_list=(), wordnet_depth=0, **changed), Catalog()
        )

    def play(
        self,
        rows: Rows,
        users: Rows | None = None,
        times: Rows | None = None,
        profiles: bool = False,
    ) -> Results:
        """Users are known by their numbers. Both they and the times default to the real ones."""
        events = self._log.events[rows]
        batch = Batch(
            self._log.interactions(rows),
            list(map(str, (events["user"] if users is None else users).tolist())),
            events["time"] if times is None else times,
            range(len(rows)),
        )
        results = self._partition.step(batch, hold=0, profiles=profiles)
        self._store.write(results.changes)
        return results

    def timeline(self, user: int) -> list[Slot]:
        slots: list[Slot] = orjson.loads(self._partition.timeline(str(user)) or b"[]")
        return slots
