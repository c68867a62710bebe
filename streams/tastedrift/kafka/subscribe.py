"""Following one of an app's topics, and subscribing to its alerts."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import Any, NamedTuple

import msgspec
from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

from tastedrift.errors import TastedriftError
from tastedrift.kafka.clients import TIMEOUT, cause, is_hopeless
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.reading import TopicReader, new_consumer
from tastedrift.kafka.registry import Registry, is_framed
from tastedrift.kafka.topics import Topic
from tastedrift.records.outputs import DriftAlert
from tastedrift.settings import Settings

_log = logging.getLogger("tastedrift")
# Brokers drop an offset that was last committed a week ago, even while its reader runs.
_RENEW_SECONDS = 60


class Published(NamedTuple):
    key: bytes | None
    value: bytes | None  # as JSON, if it was in the wire format of the app's schema registry
    partition: int
    offset: int


def follow(
    settings: Settings, name: str, from_start: bool, until_end: bool
) -> Iterator[list[Published]]:
    """Committed records, as they come. `name` may leave out the app's prefix."""
    topic, cluster = topic_named(settings, name), Cluster(settings)
    with closing(TopicReader(cluster, topic, _first_places(cluster, topic, from_start))) as reader:
        yield from _read(settings, reader, until_end)


def topic_named(settings: Settings, name: str) -> Topic:
    try:
        return Topic(name.removeprefix(f"{settings.app}."))
    except ValueError:
        raise TastedriftError(f"no topic {name!r}; there are {', '.join(Topic)}") from None


def subscribe(
    group: str | None = None,
    *,
    from_start: bool = False,
    until_end: bool = False,
    replayed: bool = False,
    settings: Settings | None = None,
    **named: Any,
) -> Iterator[DriftAlert]:
    """An app's alerts from this call on, or `from_start`. Settings are given as for `Engine`.

    A `group` keeps its place in Kafka, and resumes there whatever `from_start` says. The place
    moves past an alert when the next is asked for, so one whose handling failed comes again.
    Alerts that come from `tastedrift replay` are left out unless `replayed` is set.
    Raises TastedriftError if Kafka or the app is not there.
    """
    if group is not None and not re.fullmatch(r"[\w.-]{1,100}", group):
        raise TastedriftError("a group's name is up to 100 letters, digits, dots and dashes")
    settings = Settings.of(asdict(settings) | named if settings else named)
    cluster = Cluster(settings)
    starts = _first_places(cluster, Topic.DRIFT_ALERTS, from_start)
    consumer = new_consumer(cluster, f"subscriber.{group or ''}")
    place = _Place(consumer if group else None, cluster.name(Topic.DRIFT_ALERTS), starts)
    reader = TopicReader(cluster, Topic.DRIFT_ALERTS, place.offsets.copy(), consumer)
    return _alerts(settings, reader, place, until_end, replayed)


class _Place:
    """The next offset of each partition, kept in the consumer's group if there is one."""

    def __init__(self, consumer: Consumer | None, topic: str, starts: dict[int, int]) -> None:
        self._consumer, self._topic, self.offsets = consumer, topic, starts
        self._saved: dict[int, int] = {}
        self._saved_at = 0.0
        if consumer:
            places = [TopicPartition(topic, partition) for partition in starts]
            kept = _ask(lambda: consumer.committed(places, TIMEOUT), TIMEOUT)
            self.offsets |= {one.partition: one.offset for one in kept if one.offset >= 0}
            self.save(surely=True)

    def save(self, surely: bool = False) -> None:
        """Unless `surely`, a passing failure is left to the next call."""
        is_fresh = time.monotonic() - self._saved_at < _RENEW_SECONDS
        consumer = self._consumer
        if not consumer or (self.offsets == self._saved and is_fresh):
            return
        places = [TopicPartition(self._topic, p, offset) for p, offset in self.offsets.items()]
        try:
            _ask(lambda: consumer.commit(offsets=places, asynchronous=False), surely * TIMEOUT)
            self._saved, self._saved_at = self.offsets.copy(), time.monotonic()
        except KafkaException as error:
            if surely or is_hopeless(error):
                raise TastedriftError(f"cannot keep the group's place: {cause(error)}") from None


def _ask(request: Callable[[], list[TopicPartition]], seconds: float) -> list[TopicPartition]:
    """Ask the group's coordinator, which may be moving or starting, for so long at least."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            places = request()
            if failed := [place.error for place in places if place.error]:
                raise KafkaException(failed[0])
            return places
        except KafkaException as error:
            if is_hopeless(error) or time.monotonic() >= deadline:
                raise
            time.sleep(0.1)


def _alerts(
    settings: Settings, reader: TopicReader, place: _Place, until_end: bool, replayed: bool
) -> Iterator[DriftAlert]:
    with closing(reader):
        for records in _read(settings, reader, until_end):
            for record in records:
                alert = _alert_in(record)
                if alert and (replayed or not alert["replayed"]):
                    yield alert
                    place.offsets[record.partition] = record.offset + 1
                    place.save()
            place.offsets |= reader.positions
            place.save()
        place.save(surely=True)


def _alert_in(record: Published) -> DriftAlert | None:
    where = f"offset {record.offset} of partition {record.partition}"
    if is_framed(record.value):
        raise TastedriftError(f"the alert at {where} needs its schema registry; check registry_url")
    try:
        return msgspec.json.decode(record.value or b"", type=DriftAlert)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        _log.warning("Passing over %s, which is no alert: %s", where, error)
        return None


def _first_places(cluster: Cluster, topic: Topic, from_start: bool) -> dict[int, int]:
    partitions = range(cluster.existing_partitions(topic))
    return dict.fromkeys(partitions, 0) if from_start else cluster.ends(topic, partitions)


def _read(settings: Settings, reader: TopicReader, until_end: bool) -> Iterator[list[Published]]:
    registry = Registry(settings) if settings.registry_url else None

    def published(messages: list[Message]) -> list[Published]:
        values = [message.value() for message in messages]
        plain = registry.to_json(values) if registry else values
        return [
            Published(
                m.key(),
                value if isinstance(value, bytes) else m.value(),
                m.partition() or 0,
                m.offset() or 0,
            )
            for m, value in zip(messages, plain, strict=True)
        ]

    yield from map(published, reader.to_end())
    while not until_end:
        yield published(reader.poll(0.5))
