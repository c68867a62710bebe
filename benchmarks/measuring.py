"""Feeding a worker process, and reading its cost from outside."""

import platform
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from confluent_kafka import ConsumerGroupTopicPartitions

from deploy.kafka.broker import Broker
from tests.support import data
from tests.support.app import App
from tests.support.commands import wait_for

IN_BULK = {"compression.type": "lz4", "linger.ms": 50, "message.max.bytes": 10**6}
# Deleted topics leave the disk at once, and no compaction competes with a run.
UNDISTURBED = {"log.segment.delete.delay.ms": "0", "log.cleaner.backoff.ms": "86400000"}


def conditions() -> str:
    return f"{psutil.cpu_count()} cores, Python {platform.python_version()}, on {data.source()}"


def broker_in(folder: Path) -> Broker:
    return Broker(folder / "kafka", properties=UNDISTURBED)


@contextmanager
def bench(properties: dict[str, str] | None = None) -> Iterator[tuple[Broker, Path, data.Ratings]]:
    print(conditions())
    with (
        tempfile.TemporaryDirectory() as name,
        Broker(Path(name, "kafka"), properties=properties) as broker,
    ):
        yield broker, Path(name), data.ratings(name)


def send(app: App, records: Sequence[tuple[bytes, bytes]]) -> None:
    app.send_pairs(records, config=IN_BULK)


def consumed(app: App) -> dict[int, int]:
    """The offset that the app's group has committed in each partition of the interactions."""
    asked = app.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(app.name)])
    places = asked[app.name].result().topic_partitions
    return {p.partition: max(p.offset, 0) for p in places if p.topic == app.topic("interactions")}


def wait_until_consumed(app: App, count: int) -> None:
    wait_for(lambda: sum(consumed(app).values()) >= count, seconds=1_800)


def topics_of(app: App) -> list[str]:
    return [name for name in app.admin.list_topics(timeout=60).topics if app.name in name]


def delete_topics(app: App) -> None:
    for deleted in app.admin.delete_topics(topics_of(app)).values():
        deleted.result()


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads."""
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


def compiling_seconds(pid: int) -> float:
    """The part of that which a JVM's compiler threads used."""
    seconds = 0.0
    for thread in psutil.Process(pid).threads():
        with suppress(FileNotFoundError, ProcessLookupError):  # a thread that has just ended
            if " Compiler" in Path(f"/proc/{pid}/task/{thread.id}/comm").read_text():
                seconds += thread.user_time + thread.system_time
    return seconds


def peak_memory(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return 1_024 * int(status.partition("VmHWM:")[2].split()[0])
