"""Feeding a worker process, and reading its cost from outside."""

import platform
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from confluent_kafka import ConsumerGroupTopicPartitions

from deploy.kafka.broker import Broker
from tests.support import data
from tests.support.app import App
from tests.support.commands import wait_for


@contextmanager
def bench() -> Iterator[tuple[Broker, Path, data.Ratings]]:
    print(f"{psutil.cpu_count()} cores, Python {platform.python_version()}, on {data.source()}")
    with tempfile.TemporaryDirectory() as name, Broker(Path(name, "kafka")) as broker:
        yield broker, Path(name), data.ratings(name)


def send(app: App, records: Sequence[tuple[bytes, bytes]]) -> None:
    quick = {"compression.type": "lz4", "linger.ms": 50, "message.max.bytes": 10**6}
    app.send_pairs(records, config=quick)


def consumed(app: App) -> int:
    """How many interactions the app's group has committed."""
    asked = app.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(app.name)])
    places = asked[app.name].result().topic_partitions
    return sum(max(p.offset, 0) for p in places if p.topic == app.topic("interactions"))


def wait_until_consumed(app: App, count: int) -> None:
    wait_for(lambda: consumed(app) >= count, seconds=1_800)


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads."""
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


def peak_memory(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return 1_024 * int(status.partition("VmHWM:")[2].split()[0])
