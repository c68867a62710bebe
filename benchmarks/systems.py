"""The systems that are compared, and how each is started on an app's topics."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen

from confluent_kafka.admin import NewTopic

from benchmarks.measuring import consumed, delete_topics, send
from benchmarks.workloads import Workload
from tastedrift.records.times import SECOND, parse_duration
from tastedrift.settings import Settings
from tests.support.app import App
from tests.support.commands import wait_for

PARTITIONS = 8
OURS, TWO_WORKERS, QUIX, KAFKA_STREAMS = "tastedrift", "two-workers", "quix", "kafka-streams"
_HERE = Path(__file__).resolve().parent
_QUIX_PYTHON = _HERE / "quix/.venv/bin/python"
_JARS = _HERE / "kafka-streams/target"
_REHEARSED = 600_000

Processes = list[Popen[bytes]]


@dataclass
class System:
    start: Callable[[App, Workload], Processes]  # state and logs go into the app's folder
    built: Path = _HERE  # what `make peers` must have made
    same_job: bool = True  # computes our outputs, from committed input only


def _workers(count: int, app: App, workload: Workload) -> Processes:
    workers = [app.worker().ready() for _ in range(count)]
    share = PARTITIONS // count
    wait_for(lambda: all(worker.phases()["serving"] == share for worker in workers))
    app.send(workload.items, "items", key="item_id")
    return [worker.process for worker in workers]


def _create_topics(app: App) -> None:
    policies = {"interactions": "delete", "drift-events": "delete", "profile-updates": "compact"}
    topics = [
        NewTopic(app.topic(name), PARTITIONS, config={"cleanup.policy": policy})
        for name, policy in policies.items()
    ]
    for created in app.admin.create_topics(topics).values():
        created.result()


def _peer(command: list[str | Path], app: App, workload: Workload) -> Processes:
    _create_topics(app)
    (app.folder / "items.json").write_text(json.dumps(workload.items))
    env = os.environ | {
        "BENCHMARK_APP": app.name,
        "BENCHMARK_BROKERS": app.settings["brokers"],
        "BENCHMARK_COMMIT_MS": str(1_000 * parse_duration(Settings().commit_interval) // SECOND),
    }
    with (app.folder / "peer.log").open("wb") as log:
        return [Popen(command, cwd=app.folder, env=env, stdin=PIPE, stdout=log, stderr=log)]


def _kafka_streams(app: App, workload: Workload) -> Processes:
    """A JVM warms up slowly, so it first plays the workload as another app."""
    rehearsal, records = App(app.settings["brokers"], app.folder), workload.records[:_REHEARSED]
    _create_topics(rehearsal)
    send(rehearsal, records)
    (jvm,) = _peer([*_JAVA, rehearsal.name], app, workload)
    try:
        wait_for(lambda: jvm.poll() or sum(consumed(rehearsal).values()) >= len(records), 600)
    except BaseException:
        jvm.kill()
        raise
    jvm.stdin.close()
    wait_for(lambda: jvm.poll() or (app.folder / "state" / app.name).exists())
    delete_topics(rehearsal)
    return [jvm]


_JAVA = ["java", "-Xms512m", "-Xmx512m", "-XX:+UseParallelGC"]
_JAVA += ["-XX:-UseDynamicNumberOfCompilerThreads", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
_JAVA += ["-cp", f"{_JARS}/classes:{_JARS}/dependency/*", "peer.Job"]
_FAUST = [sys.executable, _HERE / "stock_faust.py", "worker", "-l", "error"]

SYSTEMS = {
    OURS: System(partial(_workers, 1)),
    TWO_WORKERS: System(partial(_workers, 2)),
    QUIX: System(partial(_peer, [_QUIX_PYTHON, _HERE / "quix/job.py"]), _QUIX_PYTHON),
    KAFKA_STREAMS: System(_kafka_streams, _JARS / "dependency"),
    "faust": System(partial(_peer, _FAUST), same_job=False),
}
