"""A worker's Prometheus metrics. They count only what was committed, and name no user."""

import time
from collections import Counter as Tally
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.metrics import disable_created_metrics
from prometheus_client.metrics_core import GaugeMetricFamily

from tastedrift.records.summary import ALERTS, REFUSED, STAGE
from tastedrift.records.times import SECOND
from tastedrift.settings import Settings
from tastedrift.web.alerts import most, newest, read_alert, users_by_topic
from tastedrift.web.metric_list import LEAST_USERS, METRICS, PREFIX, TOPICS_SHOWN
from tastedrift.web.source import Source

_DECLARED = {metric.name: metric for metric in METRICS}
# A metric, and its name in a step's counts with a place for the label's value.
_COUNTED = {
    "events_total": "{}",
    "dead_letters_total": REFUSED + "{}",
    "passed_over_records_total": "passed_over",
    "moved_records_total": "moved",
    "drift_events_total": "{}_drift",
    "drift_alerts_total": ALERTS,
}


class Metrics:
    """Counters are told what happens. Gauges ask the source when they are scraped."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self.registry = CollectorRegistry()
        disable_created_metrics()  # type: ignore[no-untyped-call]
        ProcessCollector(registry=self.registry)
        self.registry.register(self)
        self._by_count = {
            pattern.format(value): counter
            for name, pattern in _COUNTED.items()
            for value, counter in self._counters(name).items()
        }
        transactions = self._counters("transactions_total")
        self._committed, self.aborted = transactions["committed"], transactions["aborted"]
        self.restarts = self._counters("restarts_total")[""]
        self.rebalances = self._counters("rebalances_total")[""]
        self.restored = self._counters("restored_records_total")[""]
        self._latency = self._histogram("commit_latency_seconds")
        self._batch = self._histogram("batch_records")

    def count_commit(self, counts: Mapping[str, int], records: int, sent_at: float) -> None:
        self._committed.inc()
        for name, count in counts.items():
            if count and name in self._by_count:
                self._by_count[name].inc(count)
        if records:
            self._batch.observe(records)
            self._latency.observe(max(time.time() - sent_at, 0))

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauges = {
            m.name: GaugeMetricFamily(PREFIX + m.name, m.about, labels=m.labels)
            for m in METRICS
            if m.kind == "gauge"
        }
        for name, value, *labels in (*self._of_the_worker(), *self._of_its_users()):
            gauges[name].add_metric(list(map(str, labels)), value)
        yield from gauges.values()

    def _of_the_worker(self) -> Iterator[tuple[Any, ...]]:
        health, standings = self._source.health(), self._source.standings()
        yield "healthy", health.problem is None
        yield "ready", health.ready
        yield "calibrated_alert_ratio", self._settings.false_alerts_per_1000 / 1_000
        phases = Tally(standing.phase for standing in standings.values())
        for phase in _DECLARED["partitions"].values:
            yield "partitions", phases[phase], phase
        for partition, standing in standings.items():
            yield "recovery_remaining_records", standing.to_restore, partition
            yield "state_bytes", standing.state_bytes, partition
            if standing.lag_records is not None:
                yield "lag_records", standing.lag_records, partition
                yield "lag_seconds", standing.lag_seconds, partition
            if standing.served and standing.served.event_time:
                yield "event_time_seconds", standing.served.event_time / SECOND, partition

    def _of_its_users(self) -> Iterator[tuple[Any, ...]]:
        served = self._source.served().values()
        yield "users", sum(one.counts.get("users", 0) for one in served)
        for stage in _DECLARED["lifecycle_topics"].values:
            yield "lifecycle_topics", sum(one.counts.get(STAGE + stage, 0) for one in served), stage
        if hot := self._source.hot_topics():
            yield from (("hot_topic_texts", one["texts"], one["word"]) for one in hot["topics"])
        recent = newest(alert for one in served for alert in one.alerts.all())
        for direction, topics in users_by_topic(map(read_alert, recent)).items():
            for topic, users in most(topics, TOPICS_SHOWN):
                if users >= LEAST_USERS:
                    yield "turning_users", users, direction, topic

    def _counters(self, name: str) -> dict[str, Counter]:
        """By the value of the label, or under "" if there is none."""
        metric = _DECLARED[name]
        counter = Counter(PREFIX + name, metric.about, metric.labels, registry=self.registry)
        return {value: counter.labels(value) for value in metric.values} or {"": counter}

    def _histogram(self, name: str) -> Histogram:
        metric = _DECLARED[name]
        return Histogram(
            PREFIX + name, metric.about, buckets=metric.buckets, registry=self.registry
        )
