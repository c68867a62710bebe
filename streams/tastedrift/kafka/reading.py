"""Reading all partitions of a topic outside the worker's group, as a subscriber would."""

import time
from collections.abc import Iterator

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from tastedrift.kafka.clients import TIMEOUT, confluent_config, is_hopeless
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.topics import Topic

_AT_ONCE = 10_000


def new_consumer(cluster: Cluster, group: str) -> Consumer:
    config = {
        "group.id": f"{cluster.settings.app}.{group}",
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "enable.auto.offset.store": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "earliest",
        "fetch.wait.max.ms": 250,
        "fetch.queue.backoff.ms": 10,
    }
    return Consumer(confluent_config(cluster.settings, config))


class TopicReader:
    """Gives committed records only. `positions` are the offsets that it will read next."""

    def __init__(
        self,
        cluster: Cluster,
        topic: Topic | str,
        positions: dict[int, int] | None = None,
        consumer: Consumer | None = None,
    ) -> None:
        self._cluster, self._topic = cluster, topic
        self.positions = positions or dict.fromkeys(range(cluster.partitions_of(topic)), 0)
        self._consumer = consumer or new_consumer(cluster, "reader")
        name = cluster.name(topic)
        places = [
            TopicPartition(name, p, at or OFFSET_BEGINNING) for p, at in self.positions.items()
        ]
        self._consumer.assign(places)

    def poll(self, timeout: float) -> list[Message]:
        """The records at hand, after waiting up to `timeout` for the first."""
        first = self._consumer.poll(timeout)
        records = []
        for message in [] if first is None else [first, *self._consumer.consume(_AT_ONCE, 0)]:
            partition, offset = message.partition() or 0, message.offset() or 0
            if (error := message.error()) is None:
                records.append(message)
                self.positions[partition] = offset + 1
            elif error.code() == KafkaError._PARTITION_EOF:
                self.positions[partition] = offset
            elif error.fatal() or is_hopeless(KafkaException(error)):
                raise KafkaException(error)
        return records

    def to_end(self) -> Iterator[list[Message]]:
        """Everything that was committed before this call, and perhaps a little more."""
        return self.up_to(self._cluster.ends(self._topic, self.positions))

    def up_to(self, ends: dict[int, int]) -> Iterator[list[Message]]:
        heard = time.monotonic()
        while any(self.positions[partition] < end for partition, end in ends.items()):
            before = self.positions.copy()
            yield self.poll(0.5)
            if self.positions != before:
                heard = time.monotonic()
            elif time.monotonic() - heard > 2 * TIMEOUT:
                name = self._cluster.name(self._topic)
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT, f"no answer for {name}"))

    def close(self) -> None:
        self._consumer.close()
