"""The commit: a step's outputs, state and checkpoint reach Kafka together or not at all."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import msgspec
from confluent_kafka import KafkaError, Message, Producer

from tastedrift.engine.rounds import Results
from tastedrift.kafka.checkpoint import CHECKPOINT_KEY, Checkpoint
from tastedrift.kafka.clients import TIMEOUT, producer_config
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.disk import Disk
from tastedrift.kafka.feeds import Feed
from tastedrift.kafka.fetches import KafkaRecord
from tastedrift.kafka.registry import Registry
from tastedrift.kafka.topics import Topic
from tastedrift.records import limits
from tastedrift.records.dead_letters import Headers, Origin, dead_letter
from tastedrift.records.outputs import DriftAlert, DriftEvent, HotTopics, Profile
from tastedrift.records.refusals import Refusal
from tastedrift.records.summary import REFUSED

Encoders = dict[Topic, Callable[[bytes], bytes]]

TRANSACTION_SECONDS = 30
_KEY_BYTES = 10_000  # a dead letter's own key; its value has the original one
_DEAD_LETTER_BYTES = limits.MESSAGE_BYTES - _KEY_BYTES - 1_000
_WRITTEN = (Topic.DRIFT_EVENTS, Topic.DRIFT_ALERTS, Topic.PROFILES, Topic.CHANGELOG, Topic.PROGRESS)


@dataclass
class Step:
    """Everything that one transaction writes."""

    checkpoint: Checkpoint
    results: Results = field(default_factory=Results)
    dead_letters: list[tuple[bytes | None, bytes]] = field(default_factory=list)
    hot_topics: list[tuple[str, bytes]] = field(default_factory=list)
    word_counts: list[tuple[bytes, bytes]] = field(default_factory=list)
    moved: list[tuple[int, bytes | None, bytes | None, Headers]] = field(default_factory=list)
    size: int = 0  # in bytes, once it is sent

    @property
    def counts(self) -> Counter[str]:
        return self.results.counts

    def refuse(self, source: Feed, record: KafkaRecord, refusal: Refusal) -> None:
        origin = Origin(
            topic=source.topic,
            partition=source.partition,
            offset=record.offset,
            timestamp=record.timestamp,
        )
        letter = dead_letter(
            refusal, origin, record.value, record.key, record.headers, _DEAD_LETTER_BYTES
        )
        self.dead_letters.append((record.key and record.key[:_KEY_BYTES], letter))
        self.counts[REFUSED + refusal.reason] += 1


def output_encoders(cluster: Cluster) -> Encoders:
    """None unless outputs go through a schema registry."""
    if cluster.settings.output_format == "json":
        return {}
    shapes = {
        Topic.PROFILES: Profile,
        Topic.DRIFT_EVENTS: DriftEvent,
        Topic.DRIFT_ALERTS: DriftAlert,
        Topic.HOT_TOPICS: HotTopics,
    }
    registry = Registry(cluster.settings)
    return {topic: registry.writer(cluster.name(topic), shape) for topic, shape in shapes.items()}


def new_producer(cluster: Cluster, partition: int) -> Producer:
    config = {
        "transactional.id": f"{cluster.settings.app}.partition-{partition}",
        "transaction.timeout.ms": TRANSACTION_SECONDS * 1_000,
        "retry.backoff.ms": 20,
        "queue.buffering.max.messages": 0,  # the worker bounds what is in flight
        "queue.buffering.max.kbytes": 2**31 - 1,
    }
    return Producer(producer_config(cluster.settings, config))


class Committer:
    """The one writer of a partition. Making it fences every earlier one, and settles what they
    left open. Methods block; after a KafkaException, drop this object and make another."""

    def __init__(self, cluster: Cluster, partition: int, encoders: Encoders) -> None:
        self._encoders = encoders
        self._names = {topic: cluster.name(topic) for topic in Topic}
        self._partition = partition
        self._producer = new_producer(cluster, partition)
        self._producer.init_transactions(TIMEOUT)
        for topic in _WRITTEN:  # or the first record for each would wait up to a second
            self._producer.list_topics(self._names[topic], TIMEOUT)
        self._changelog_end = 0

    def send(self, step: Step) -> None:
        """Open a transaction, queue the step's records in it, and note their size."""
        self._producer.begin_transaction()
        results, produce, partition = step.results, self._producer.produce, self._partition
        size = 0
        records: Iterable[tuple[str | bytes | None, bytes | None]]
        for topic, records in (
            (Topic.DRIFT_EVENTS, results.drift_events),
            (Topic.DRIFT_ALERTS, results.drift_alerts),
            (Topic.PROFILES, results.profiles.items()),
            (Topic.DEAD_LETTERS, step.dead_letters),
            (Topic.HOT_TOPICS, step.hot_topics),
            (Topic.WORD_COUNTS, step.word_counts),
            (Topic.CHANGELOG, results.changes.items()),
        ):
            name = self._names[topic]
            if encode := self._encoders.get(topic):
                records = [(key, value and encode(value)) for key, value in records]
            for key, value in records:
                produce(name, value, key, partition)
                size += len(value) if value else 0
        for target, key, value, headers in step.moved:
            produce(self._names[Topic.MOVED], value, key, target, headers=list(headers))
            size += len(value) if value else 0

        stored = results.changes[CHECKPOINT_KEY] = msgspec.msgpack.encode(step.checkpoint)
        published = msgspec.json.encode(step.checkpoint)
        produce(self._names[Topic.PROGRESS], published, CHECKPOINT_KEY, partition)
        produce(self._names[Topic.CHANGELOG], stored, CHECKPOINT_KEY, partition, self._delivered)
        step.size = size

    def commit(self, step: Step, disk: Disk) -> None:
        """Kafka first, so that RocksDB never holds anything uncommitted."""
        self._producer.commit_transaction(TRANSACTION_SECONDS)
        disk.write(step.results.changes.items(), self._changelog_end, current=True)

    def close(self) -> None:
        self._producer.purge()
        del self._producer

    def _delivered(self, error: KafkaError | None, message: Message) -> None:
        if error is None:  # otherwise the commit fails
            self._changelog_end = (message.offset() or 0) + 1
