"""What the HTTP server needs to know of its worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from tastedrift.engine.ranking import Ranker
from tastedrift.records.outputs import HotTopics
from tastedrift.web.alerts import RecentAlerts
from tastedrift.web.lookups import Lookups


@dataclass
class Health:
    problem: str | None
    ready: bool
    partitions: Mapping[int, str]


@dataclass
class Served:
    """A partition that this worker owns, as of its last commit. For the event loop's thread."""

    lookups: Lookups
    alerts: RecentAlerts
    counts: Mapping[str, int]  # see `Summary.counts`
    event_time: int


@dataclass
class Standing:
    """How one partition is doing in this worker."""

    phase: str
    served: Served | None
    lag_records: int | None  # None until it is known where the input goes on
    lag_seconds: float
    to_restore: int
    state_bytes: int


class Source(Protocol):
    def health(self) -> Health: ...

    def standings(self) -> Mapping[int, Standing]: ...

    def served(self) -> Mapping[int, Served]:
        """Good until the caller next awaits."""

    async def ranker(self) -> Ranker:
        """With a catalog that is no more than a second old, if Kafka answers within another."""

    def hot_topics(self) -> HotTopics | None:
        """Of the whole app, in its latest period with text."""

    def partition_of(self, user: str) -> int: ...

    def elsewhere(self) -> Mapping[int, str] | None:
        """For each partition that this worker does not own, its owner's URL, or "" if that is not
        known. None during a rebalance."""
