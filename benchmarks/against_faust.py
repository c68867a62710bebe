"""CPU per event of the worker, beside a stock Faust agent that does far less with the same log."""

import json
import os
import subprocess
import sys
from pathlib import Path

from confluent_kafka.admin import NewTopic

from benchmarks.measuring import bench, cpu_seconds, send, wait_until_consumed
from benchmarks.workloads import Workload, histories
from tests.support.app import App

USERS, WARM_UP, EVENTS = 5_000, 20_000, 200_000


def microseconds_per_event(app: App, pid: int, workload: Workload) -> float:
    """The log is sent as fast as one producer can, to a worker that is already running."""
    send(app, workload.records[:WARM_UP])
    wait_until_consumed(app, WARM_UP)
    before = cpu_seconds(pid)
    send(app, workload.records[WARM_UP:])
    wait_until_consumed(app, WARM_UP + EVENTS)
    return 1e6 * (cpu_seconds(pid) - before) / EVENTS


def ours(app: App, workload: Workload) -> float:
    try:
        worker = app.worker().ready()
        app.send(workload.items, "items", key="item_id")
        cost = microseconds_per_event(app, worker.process.pid, workload)
        assert sum(profile["events"] for profile in app.profiles().values()) == WARM_UP + EVENTS
        return cost
    finally:
        app.close()


def stock(app: App, workload: Workload) -> float:
    topics = [NewTopic(app.topic(name), 8) for name in ("interactions", "profile-updates")]
    for created in app.admin.create_topics(topics).values():
        created.result()
    (app.folder / "items.json").write_text(json.dumps(workload.items))
    variables = {"BENCHMARK_APP": app.name, "BENCHMARK_BROKERS": app.settings["brokers"]}
    command = [
        sys.executable,
        str(Path(__file__).with_name("stock_faust.py")),
        "worker",
        "-l",
        "error",
    ]
    with subprocess.Popen(
        command, cwd=app.folder, env=os.environ | variables, stdout=subprocess.DEVNULL
    ) as agent:
        try:
            cost = microseconds_per_event(app, agent.pid, workload)
            assert len(app.read("profile-updates")) >= WARM_UP + EVENTS
            return cost
        finally:
            agent.kill()


if __name__ == "__main__":
    with bench() as (broker, folder, ratings):
        log = histories(ratings, USERS, WARM_UP + EVENTS, days=90)
        worker, agent = (
            run(App(broker.address, folder, partitions=8), log) for run in (ours, stock)
        )
    print(f"{EVENTS:,} events of {USERS:,} users over 90 days, in 8 partitions; CPU per event:")
    print(f"  tastedrift  {worker:7.1f} µs")
    print(f"  stock Faust {agent:7.1f} µs, {agent / worker:.1f} times as much")
