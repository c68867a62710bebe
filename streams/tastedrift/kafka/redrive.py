"""Sending dead letters again, each once."""

from collections import Counter
from contextlib import closing

import orjson
from confluent_kafka import Message, Producer, TopicPartition

from tastedrift.errors import TastedriftError
from tastedrift.kafka.clients import TIMEOUT, producer_config
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.headers import for_moving, without_row
from tastedrift.kafka.reading import TopicReader, new_consumer
from tastedrift.kafka.topics import Topic
from tastedrift.records.dead_letters import DeadLetter, original


def redrive(cluster: Cluster, dry_run: bool) -> tuple[Counter[str], int]:
    """Returns how many were sent for each reason, and how many could not be.

    A letter and the note that it was sent are one transaction. One that is refused again becomes
    a new dead letter, for the next call.
    """
    settings, name = cluster.settings, cluster.name(Topic.DEAD_LETTERS)
    config = {"transactional.id": f"{settings.app}.redrive", "queue.buffering.max.messages": 0}
    producer = Producer(producer_config(settings, config))
    if not dry_run:
        producer.init_transactions(TIMEOUT)
    consumer = new_consumer(cluster, "redrive")
    done = consumer.committed([TopicPartition(name, p) for p in range(cluster.partitions)], TIMEOUT)
    starts = {place.partition: max(place.offset, 0) for place in done}
    ends = cluster.ends(Topic.DEAD_LETTERS, starts)
    targets = {*map(cluster.name, (Topic.INTERACTIONS, Topic.ITEMS)), *settings.input_topics}
    sent: Counter[str] = Counter()
    left = 0
    with closing(TopicReader(cluster, Topic.DEAD_LETTERS, starts, consumer)) as reader:
        for records in reader.up_to(ends):
            old = [r for r in records if (r.offset() or 0) < ends[r.partition() or 0]]
            letters = [(record, orjson.loads(record.value() or b"")) for record in old]
            for _, letter in letters:
                _check_origin(cluster, letter)
            whole = [
                (record, letter)
                for record, letter in letters
                if letter["origin"].get("topic") in targets and not letter.get("truncated")
            ]
            sent.update(letter["reason"] for _, letter in whole)
            left += len(letters) - len(whole)
            if old and not dry_run:
                producer.begin_transaction()
                for record, letter in whole:
                    _send_again(cluster, producer, record, letter)
                reached = [
                    TopicPartition(name, p, min(at, ends[p])) for p, at in reader.positions.items()
                ]
                group = consumer.consumer_group_metadata()
                producer.send_offsets_to_transaction(reached, group, TIMEOUT)
                producer.commit_transaction(TIMEOUT)
    return sent, left


def _check_origin(cluster: Cluster, letter: DeadLetter) -> None:
    """Only the settings tell a topic of interactions from one of items, and what is passed over
    now is never sent."""
    settings, topic = cluster.settings, letter["origin"].get("topic")
    if topic not in (None, *map(cluster.name, Topic), *settings.input_topics, settings.items_topic):
        raise TastedriftError(
            f"a dead letter came from {topic}, which is neither in input_topics nor the "
            "items_topic; pass the workers' --config"
        )


def _send_again(cluster: Cluster, producer: Producer, record: Message, letter: DeadLetter) -> None:
    key, value, headers = original(letter)
    topic, headers = letter["origin"]["topic"], without_row(headers)
    if topic in cluster.settings.input_topics:  # which has other readers, and is not ours to write
        topic, headers = cluster.name(Topic.MOVED), for_moving(headers, **letter["origin"])  # type: ignore[misc]
    # A dead letter lies in its user's partition, if it has a user, so it takes no second hop.
    producer.produce(topic, value, key, record.partition() or 0, headers=headers)  # type: ignore[arg-type]
