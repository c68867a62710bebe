"""What HTTP costs and takes: metrics beside a worker that has none, and look-ups during a replay.

python -m benchmarks.serving [metrics] [lookups]
"""

import os
import random
import statistics
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.measuring import bench, cpu_seconds, send, wait_until_consumed
from benchmarks.workloads import histories
from tests.support.app import App, Worker
from tests.support.commands import COMMAND, environment, wait_for
from tests.support.data import Ratings

USERS, ROUND_EVENTS, ROUNDS, REPLAYED = 20_000, 100_000, 8, 1_000_000
SCRAPE_SECONDS = 5  # as in deploy/prometheus/
BARE = [sys.executable, "-m", "benchmarks.bare_worker"]


def metrics(brokers: str, folder: Path, ratings: Ratings) -> None:
    """Two apps take the same events in turn. The first round warms them up."""
    log = histories(ratings, USERS, ROUND_EVENTS * (ROUNDS + 1), days=540)
    apps = [App(brokers, folder, partitions=8) for _ in range(2)]
    with ExitStack() as cleanup:
        for app, command in zip(apps, (COMMAND, BARE), strict=True):
            cleanup.callback(app.close)
            app.worker(command=command).ready()
            app.send(log.items, "items", key="item_id")
        done = threading.Event()
        cleanup.callback(done.set)
        threading.Thread(target=_scrape, args=(apps[0].workers[0], done)).start()
        spent = {app: [] for app in apps}
        for number in range(ROUNDS + 1):
            end = (number + 1) * ROUND_EVENTS
            for app in apps[:: 1 if number % 2 else -1]:
                before = cpu_seconds(app.workers[0].process.pid)
                send(app, log.records[end - ROUND_EVENTS : end])
                wait_until_consumed(app, end)
                spent[app].append(cpu_seconds(app.workers[0].process.pid) - before)
        worker, before = apps[0].workers[0], cpu_seconds(apps[0].workers[0].process.pid)
        for _ in range(100):
            worker.get("/metrics")
        scrape = (cpu_seconds(worker.process.pid) - before) / 100
    scraped, bare = (seconds[1:] for seconds in spent.values())
    more = sorted(a / b - 1 for a, b in zip(scraped, bare, strict=True))
    print(f"CPU per event over {ROUNDS} rounds of {ROUND_EVENTS:,} events of {USERS:,} users:")
    for name, seconds in (("scraped", scraped), ("bare", bare)):
        print(f"  {name:<8}{1e6 * sum(seconds) / ROUNDS / ROUND_EVENTS:6.1f} µs")
    print(f"  {sum(scraped) / sum(bare) - 1:+.1%}; single rounds {more[0]:+.1%} to {more[-1]:+.1%}")
    print(f"  One scrape takes {1e3 * scrape:.1f} ms of CPU")


def _scrape(worker: Worker, done: threading.Event) -> None:
    while not done.wait(SCRAPE_SECONDS):
        assert worker.get("/metrics")[0] == 200


def lookups(brokers: str, folder: Path, ratings: Ratings) -> None:
    """One client asks one worker about random users, so with two, half are asked on."""
    log = folder / "log.jsonl"
    records = histories(ratings, USERS, REPLAYED, days=540).records
    log.write_bytes(b"".join(value + b"\n" for _, value in records))
    for count in (1, 2):
        app = App(brokers, folder, partitions=8)
        with ExitStack() as cleanup:
            cleanup.callback(app.close)
            workers = [app.worker() for _ in range(count)]
            wait_for(lambda ws=workers: all(w.phases()["serving"] == 8 // len(ws) for w in ws))
            command = [*COMMAND, "replay", log, "--catalog", ratings.catalog, "--wait"]
            replay = cleanup.enter_context(
                subprocess.Popen(command, env=environment(app.settings), stdout=subprocess.DEVNULL)
            )
            wait_for(lambda w=workers[0]: w.metric("tastedrift_events_total"))
            client, busy = HTTPConnection("127.0.0.1", workers[0].port), []
            while replay.poll() is None:
                busy.append(_look_up(client))
            assert replay.returncode == 0
            _report(f"{count} worker(s), replaying", busy)
            _report(f"{count} worker(s), idle", [_look_up(client) for _ in range(300)])


def _look_up(client: HTTPConnection) -> float:
    time.sleep(0.01)
    began = time.perf_counter()
    client.request("GET", f"/v1/profile?user=user-{random.randrange(USERS)}")
    reply = client.getresponse()
    reply.read()
    assert reply.status in (200, 404), reply.status
    return 1e3 * (time.perf_counter() - began)


def _report(label: str, times: list[float]) -> None:
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    print(
        f"{label}: {len(times):,} look-ups, median {cuts[49]:.1f} ms, 99% {cuts[98]:.1f} ms, "
        f"longest {max(times):.0f} ms; load average {os.getloadavg()[0]:.1f}"
    )


if __name__ == "__main__":
    with bench() as (broker, folder, ratings):
        for part in (metrics, lookups):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(broker.address, folder, ratings)
