"""A producer for input records that delivers them in order or fails."""

from collections.abc import Iterable, Mapping
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from tastedrift.kafka.clients import TIMEOUT, producer_config
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.topics import Topic

_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 120


class Sender:
    """Its methods block while Kafka is behind, and raise KafkaException for a lost record."""

    def __init__(self, cluster: Cluster) -> None:
        config = {
            # Workers remember only a log's last row, so no row may pass one that failed.
            "enable.gapless.guarantee": True,
            "message.timeout.ms": 0,
            "delivery.report.only.error": True,
            "on_delivery": _raise,
            "linger.ms": 10,  # records that wait longer fall out of the processor's cache
        }
        self._cluster = cluster
        self._producer = Producer(producer_config(cluster.settings, config))
        self._topics: set[str] = set()

    def send(
        self,
        topic: str,
        value: bytes,
        key: str | bytes | None,
        partition: int = -1,
        headers: Any = None,
    ) -> None:
        self.send_each(topic, [(value, key, partition, headers)])

    def send_each(self, topic: str, records: Iterable[tuple[bytes, Any, int, Any]]) -> None:
        """Each is a value, a key, a partition and headers."""
        if topic not in self._topics:  # or its first record would wait up to a second
            self._producer.list_topics(topic, TIMEOUT)
            self._topics.add(topic)
        produce = self._producer.produce
        for value, key, partition, headers in records:
            while True:
                try:
                    produce(topic, value, key, partition, None, None, 0, headers)
                    break
                except BufferError:
                    self._drain_to(len(self._producer) // 2)

    def publish_items(self, records: Mapping[str, bytes]) -> None:
        for item_id, record in records.items():
            self.send(self._cluster.name(Topic.ITEMS), record, item_id)
        self.flush()

    def flush(self) -> None:
        self._drain_to(0)

    def _drain_to(self, most: int) -> None:
        waiting, waited = len(self._producer), 0.0
        while (left := self._producer.flush(_POLL_SECONDS)) > most:
            waiting, waited = left, waited + _POLL_SECONDS if left == waiting else 0.0
            if waited > _PATIENCE_SECONDS:
                raise KafkaException(
                    KafkaError(KafkaError._TIMED_OUT, "the brokers take no records")
                )


def _raise(error: KafkaError, _: Message) -> None:
    raise KafkaException(error)
