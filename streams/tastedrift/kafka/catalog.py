"""The whole catalog, in each worker, kept up with the `items` topic and with `items_topic`."""

import time
from contextlib import suppress

from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.intake import Intake, Received
from tastedrift.kafka.reading import TopicReader
from tastedrift.kafka.topics import Topic
from tastedrift.records.items import Catalog
from tastedrift.records.refusals import Refusal


class LiveCatalog(Catalog):
    """It skips bad records: the owner of their partition makes the dead letters."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        name = cluster.settings.items_topic
        self._own = TopicReader(cluster, Topic.ITEMS)
        self._named = TopicReader(cluster, name) if name else None
        self._intake = Intake(cluster.settings)
        self._unapplied: list[Received] = []
        self._current_at = float("-inf")

    def is_behind(self, moment: float) -> bool:
        return moment >= self._current_at

    def catch_up(self, moment: float) -> None:
        """Block until every item published before `moment` (of `time.monotonic`) is in.

        May raise RegistryUnavailable, and then goes on from the same record the next time.
        """
        if not self.is_behind(moment):
            return
        started = time.monotonic()
        for records in self._own.to_end():
            for record in records:
                if (value := record.value()) is None:
                    self.delete((record.key() or b"").decode(errors="replace"))
                else:
                    with suppress(Refusal):
                        self.put(value)
        if self._named:
            self._apply()
            for records in self._named.to_end():
                self._unapplied = list(map(Received.of, records))
                self._apply()
        self._current_at = started

    def _apply(self) -> None:
        self._intake.items(self._unapplied, self)
        self._unapplied = []
