"""A worker's Prometheus metrics. They count only what was committed, and name no user."""

from collections.abc import Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, ProcessCollector

from tastedrift.records.refusals import Reason
from tastedrift.records.summary import OUTCOMES, REFUSED


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        events = self._counter("events", "Interactions, by what became of them.", "outcome")
        refused = self._counter("dead_letters", "Refused records.", "reason")
        drift = self._counter("drift_events", "Drift events.", "kind")
        self.aborted = self._counter("restarts", "Times a partition went back to its last commit.")
        self.rebalances = self._counter("rebalances", "Assignments received.")
        self.restored = self._counter("restored_records", "Changelog records applied.")
        self._commits = self._counter("commits", "Transactions committed.")
        self._by_count = {
            **{outcome: events.labels(outcome) for outcome in OUTCOMES},
            **{REFUSED + reason: refused.labels(reason) for reason in get_args(Reason)},
            **{f"{kind}_drift": drift.labels(kind) for kind in ("period", "lifecycle")},
            "moved": self._counter("moved_records", "Records sent on to their user's partition."),
        }

    def count(self, counts: Mapping[str, int]) -> None:
        self._commits.inc()
        for name, count in counts.items():
            if count and name in self._by_count:
                self._by_count[name].inc(count)

    def _counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"tastedrift_{name}", description, labels, registry=self.registry)
