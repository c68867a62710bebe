"""From sending an event to a subscriber's seeing a committed profile that counts it."""

import statistics
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import closing

import msgspec
from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from benchmarks.systems import PARTITIONS
from benchmarks.workloads import Workload
from tests.support.app import App

_PATIENCE_SECONDS = 60
_SUBSCRIBER = {
    "group.id": "subscriber",
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
}


class _Counted(msgspec.Struct):
    events: int


def latencies(app: App, workload: Workload) -> dict[str, float]:
    """In ms. The first tenth is left out, and the month's close counts only for `worst`."""
    took = dict(_paced(app, workload))
    first = workload.warm_up + len(took) // 10
    usual = [took[number] for number in range(first, workload.month_end)]
    return {
        "median": 1_000 * statistics.median(usual),
        "p99": 1_000 * statistics.quantiles(usual, n=100)[-1],
        "worst": 1_000 * max(took[n] for n in range(workload.month_end, len(workload.records))),
    }


def _paced(app: App, workload: Workload) -> Iterator[tuple[int, float]]:
    """Each record's number, and the seconds from when it was due to be sent."""
    records, sent, topic = workload.records, workload.warm_up, app.topic("interactions")
    counts = Counter(user for user, _ in records[:sent])
    waiting: dict[bytes, deque[tuple[int, int]]] = defaultdict(deque)
    producer = Producer(app.client | {"partitioner": "murmur2_random", "enable.idempotence": True})
    producer.list_topics(topic, _PATIENCE_SECONDS)
    with closing(_subscribe(app)) as subscriber:
        left, origin = len(records) - sent, time.monotonic() - sent / workload.rate
        while left:
            now = time.monotonic() - origin
            if now > len(records) / workload.rate + _PATIENCE_SECONDS:
                raise TimeoutError(f"no profile counts {left:,} of the events")
            while sent < min(now * workload.rate, len(records)):
                user, value = records[sent]
                producer.produce(topic, value, user)
                counts[user] += 1
                waiting[user].append((counts[user], sent))
                sent += 1
            profiles = [p for p in subscriber.consume(1_000, 0.002) if not p.error()]
            now = time.monotonic() - origin
            for profile in profiles:
                counted = msgspec.json.decode(profile.value(), type=_Counted).events
                own = waiting[profile.key()]
                while own and own[0][0] <= counted:
                    number, left = own.popleft()[1], left - 1
                    yield number, now - number / workload.rate
    producer.flush()


def _subscribe(app: App) -> Consumer:
    subscriber, topic = Consumer(app.client | _SUBSCRIBER), app.topic("profile-updates")
    subscriber.assign([TopicPartition(topic, number, OFFSET_END) for number in range(PARTITIONS)])
    subscriber.consume(PARTITIONS, _PATIENCE_SECONDS)  # each partition says that it is at its end
    return subscriber
