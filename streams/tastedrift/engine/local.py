"""The engine in one process, with its state in memory."""

from collections.abc import Iterator
from dataclasses import dataclass

from tastedrift.engine.columns import Columns
from tastedrift.engine.partition import Partition
from tastedrift.engine.rounds import Results
from tastedrift.engine.store import MemoryStore
from tastedrift.records.interactions import Batch
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings


@dataclass
class LocalEngine:
    settings: Settings
    catalog: Catalog
    store: MemoryStore

    def __post_init__(self) -> None:
        self.partition = Partition(self.store, self.settings, self.catalog)

    def run(
        self, batch: Columns | Batch, until: int = 0, profiles: bool = True
    ) -> Iterator[Results]:
        """Apply a batch, move time on to `until`, and take as many steps as the closes need."""
        while True:
            results = self.partition.step(batch, profiles=profiles)
            self.store.write(results.changes)
            yield results
            self.partition.reach(until)
            if not self.partition.has_work():
                return
            batch = Batch()
