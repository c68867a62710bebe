"""One run of one system on one workload, with topics and state of its own."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import IsolationLevel, Producer, TopicPartition
from confluent_kafka.admin import OffsetSpec

from benchmarks.latency import latencies
from benchmarks.measuring import (
    IN_BULK,
    compiling_seconds,
    consumed,
    cpu_seconds,
    delete_topics,
    peak_memory,
    send,
)
from benchmarks.storage import changelog_bytes, rocksdb_bytes
from benchmarks.systems import PARTITIONS, Processes, System
from benchmarks.verifier import Committed, Pairs
from benchmarks.workloads import Workload
from tests.support.app import App

_LOOK_SECONDS, _QUIET_SECONDS, _STUCK_SECONDS = 0.04, 1.2, 180

Figures = dict[str, float]


class Moment(NamedTuple):
    wall: float
    cpu: float


def trial(
    brokers: str, folder: Path, system: System, workload: Workload
) -> tuple[Figures, Committed]:
    with running(brokers, folder, system, workload) as (app, processes):
        measured = workload.records[workload.warm_up :]
        send(app, workload.records[: workload.warm_up])
        finished(app, processes, end_offsets(app, "interactions"))
        figures = {}
        if workload.rate:
            began, figures = moment(processes), latencies(app, workload)
            ends = end_offsets(app, "interactions")
        else:
            ungated = moment(processes)
            with _held_back(app, measured):
                ends = end_offsets(app, "interactions", IsolationLevel.READ_UNCOMMITTED)
                began = moment(processes) if system.same_job else ungated
        ended = finished(app, processes, ends)
        figures["rate"] = len(measured) / (ended.wall - began.wall)
        figures["cpu"] = 1e6 * (ended.cpu - began.cpu) / len(measured)
        figures["memory"] = sum(peak_memory(process.pid) for process in processes) / 2**20
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait(_STUCK_SECONDS)

        committed = Committed.of(_pairs(app, "profile-updates"), _pairs(app, "drift-events"))
        if not workload.rate:
            figures["disk"] = rocksdb_bytes(app.folder) / len(committed.profiles)
            figures["changelog"] = changelog_bytes(app) / len(committed.profiles)
            figures["profiles"] = committed.profiles_written / len(workload.records)
        return figures, committed


@contextmanager
def running(
    brokers: str, folder: Path, system: System, workload: Workload
) -> Iterator[tuple[App, Processes]]:
    folder.mkdir()
    app, processes = App(brokers, folder, partitions=PARTITIONS), []
    try:
        processes = system.start(app, workload)
        yield app, processes
    except Exception as error:
        for log in folder.glob("*.log"):
            error.add_note(log.read_text()[-3_000:])
        raise
    finally:
        app.close()
        for process in processes:
            process.kill()
            process.wait()
    delete_topics(app)
    shutil.rmtree(folder)


@contextmanager
def _held_back(app: App, records: Sequence[tuple[bytes, bytes]]) -> Iterator[None]:
    """Writes records in a transaction that commits on leaving. So the system meets all of them
    at once, and does not share the processors with their producer."""
    config = {
        "transactional.id": f"{app.name}.input",
        "transaction.timeout.ms": 600_000,
        "partitioner": "murmur2_random",
        "queue.buffering.max.messages": 0,
    }
    producer, topic = Producer(app.client | IN_BULK | config), app.topic("interactions")
    producer.init_transactions()
    producer.list_topics(topic)
    producer.begin_transaction()
    for key, value in records:
        producer.produce(topic, value, key)
    producer.flush()
    yield
    producer.commit_transaction()


def finished(app: App, processes: Processes, ends: dict[int, int]) -> Moment:
    """When the last profile was committed, once the input is consumed and no more follow."""
    seen, last = None, moment(processes)
    while True:
        time.sleep(_LOOK_SECONDS)
        if any(process.poll() is not None for process in processes):
            raise RuntimeError("the system has exited")
        if (published := end_offsets(app, "profile-updates")) != seen:
            seen, last = published, moment(processes)
        elif (quiet := time.monotonic() - last.wall) > _STUCK_SECONDS:
            raise TimeoutError("the system commits nothing")
        elif quiet > _QUIET_SECONDS:
            offsets = consumed(app)
            done = all(offsets.get(partition, 0) >= end for partition, end in ends.items())
            if (
                done
                and end_offsets(app, "profile-updates", IsolationLevel.READ_UNCOMMITTED) == seen
            ):
                return last


def moment(processes: Processes) -> Moment:
    """A JVM's compiling counts as warm-up, whenever it happens."""
    spent = (cpu_seconds(process.pid) - compiling_seconds(process.pid) for process in processes)
    return Moment(time.monotonic(), sum(spent))


def end_offsets(
    app: App, topic: str, isolation: IsolationLevel = IsolationLevel.READ_COMMITTED
) -> dict[int, int]:
    asked = {TopicPartition(app.topic(topic), n): OffsetSpec.latest() for n in range(PARTITIONS)}
    answers = app.admin.list_offsets(asked, isolation_level=isolation)
    return {place.partition: answer.result().offset for place, answer in answers.items()}


def _pairs(app: App, topic: str) -> Pairs:
    return ((record.key(), record.value()) for record in app.scan(app.topic(topic)))
