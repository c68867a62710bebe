"""Every metric of a worker. docs/metrics.md is generated from this list."""

from dataclasses import dataclass
from typing import Literal, get_args

from tastedrift.records.outputs import Stage
from tastedrift.records.refusals import Reason
from tastedrift.records.summary import OUTCOMES
from tastedrift.web.alerts import RECENT

PREFIX = "tastedrift_"
TOPICS_SHOWN = 20
LEAST_USERS = 3  # so that no topic label says what one person did


@dataclass(frozen=True)
class Metric:
    name: str
    kind: Literal["counter", "gauge", "histogram"]
    about: str
    labels: tuple[str, ...] = ()
    values: tuple[str, ...] = ()  # of its one label, where they are fixed
    buckets: tuple[float, ...] = ()


METRICS = (
    Metric(
        "events_total", "counter", "Interactions, by what became of them.", ("outcome",), OUTCOMES
    ),
    Metric("dead_letters_total", "counter", "Refused records.", ("reason",), get_args(Reason)),
    Metric(
        "passed_over_records_total", "counter", "Records that the mapping says are no interactions."
    ),
    Metric("moved_records_total", "counter", "Records sent on to their user's partition."),
    Metric(
        "drift_events_total",
        "counter",
        "Drift events.",
        ("kind",),
        ("period", "lifecycle", "preference"),
    ),
    Metric("drift_alerts_total", "counter", "Drift alerts."),
    Metric(
        "transactions_total",
        "counter",
        "Transactions. One whose end this worker never learned counts as aborted.",
        ("outcome",),
        ("committed", "aborted"),
    ),
    Metric(
        "restarts_total", "counter", "Times that an error sent a partition back to its last commit."
    ),
    Metric("rebalances_total", "counter", "Assignments received."),
    Metric(
        "restored_records_total", "counter", "Changelog records applied, by owners and standbys."
    ),
    Metric(
        "commit_latency_seconds",
        "histogram",
        "From the Kafka timestamp of a transaction's first input record to its commit.",
        buckets=(0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1_800),
    ),
    Metric(
        "batch_records",
        "histogram",
        "Input records in a transaction that has any.",
        buckets=(1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000),
    ),
    Metric("healthy", "gauge", "1 if `/health` answers 200, else 0."),
    Metric("ready", "gauge", "1 if `/ready` answers 200, else 0."),
    Metric(
        "partitions",
        "gauge",
        "This worker's partitions.",
        ("phase",),
        ("serving", "restoring", "standing by"),
    ),
    Metric("lag_records", "gauge", "Offsets of input beyond the last commit.", ("partition",)),
    Metric(
        "lag_seconds",
        "gauge",
        "How long the oldest of those has waited, by Kafka timestamps. If this worker has not "
        "fetched it, since the worker heard of it.",
        ("partition",),
    ),
    Metric(
        "recovery_remaining_records",
        "gauge",
        "Changelog offsets that a restoring partition has yet to apply.",
        ("partition",),
    ),
    Metric(
        "state_bytes",
        "gauge",
        "RocksDB's files, which leave out its write buffers.",
        ("partition",),
    ),
    Metric(
        "event_time_seconds",
        "gauge",
        "The latest event time applied, in Unix time.",
        ("partition",),
    ),
    Metric("users", "gauge", "Users in the partitions that this worker serves."),
    Metric(
        "lifecycle_topics",
        "gauge",
        "Those users' topics at each stage.",
        ("stage",),
        get_args(Stage),
    ),
    Metric(
        "turning_users",
        "gauge",
        f"Users for whom a topic is `rising` or `falling` in this worker's latest {RECENT} "
        f"alerts: the top {TOPICS_SHOWN} topics each way that have {LEAST_USERS} or more.",
        ("direction", "topic"),
    ),
    Metric(
        "hot_topic_texts",
        "gauge",
        "Texts of the latest period with a word that rises among all users, on all workers.",
        ("word",),
    ),
    Metric(
        "calibrated_alert_ratio",
        "gauge",
        "The setting `false_alerts_per_1000`, as alerts per event.",
    ),
)
