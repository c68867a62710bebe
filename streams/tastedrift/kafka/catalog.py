"""The whole catalog, in each worker, kept up with the `items` topic."""

import time
from contextlib import suppress

from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.reading import TopicReader
from tastedrift.kafka.topics import Topic
from tastedrift.records.items import Catalog
from tastedrift.records.refusals import Refusal


class LiveCatalog(Catalog):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self._reader = TopicReader(cluster, Topic.ITEMS)
        self._current_at = float("-inf")

    def catch_up(self, moment: float) -> None:
        """Block until every item published before `moment` (of `time.monotonic`) is in."""
        if moment < self._current_at:
            return
        started = time.monotonic()
        for records in self._reader.to_end():
            for record in records:
                if (value := record.value()) is None:
                    self.delete((record.key() or b"").decode(errors="replace"))
                else:
                    with suppress(Refusal):  # the owner of its partition makes the dead letter
                        self.put(value)
        self._current_at = started
