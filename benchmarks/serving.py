"""What HTTP costs and takes: metrics beside a worker that has none, and look-ups during a replay.

python -m benchmarks.serving [metrics] [lookups]
"""

import os
import random
import signal
import statistics
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from benchmarks.measuring import bench, cpu_seconds, send, wait_until_consumed
from benchmarks.workloads import histories
from tests.support.app import App, Worker
from tests.support.commands import COMMAND, environment, wait_for
from tests.support.data import Ratings

USERS, ROUND_EVENTS, ROUNDS, REPLAYED = 20_000, 100_000, 6, 1_000_000
SCRAPE_SECONDS = 5  # as in deploy/prometheus/
BARE = [sys.executable, "-m", "benchmarks.bare_worker"]
VARIANTS = {
    "bare": [*BARE, "slow-switches"],
    "with quick switches": [*BARE, "quick-switches"],
    "and metrics, scraped": COMMAND,
}


def metrics(brokers: str, folder: Path, ratings: Ratings) -> None:
    """Workers of separate apps drain the same backlog at the same time, so that they meet the same
    batches and the same noise. The first round warms them up."""
    log = histories(ratings, USERS, ROUND_EVENTS * (ROUNDS + 1), days=540)
    apps = [App(brokers, folder, partitions=8, session_timeout="60s") for _ in VARIANTS]
    with ExitStack() as cleanup:
        for app, command in zip(apps, VARIANTS.values(), strict=True):
            cleanup.callback(app.close)
            app.worker(command=command)
        workers, done = [app.workers[0].ready() for app in apps], threading.Event()
        for app in apps:
            app.send(log.items, "items", key="item_id")
        cleanup.callback(done.set)
        threading.Thread(target=_scrape, args=(workers[-1], done)).start()
        marks = []
        for end in range(ROUND_EVENTS, len(log.records) + 1, ROUND_EVENTS):
            for app, worker in zip(apps, workers, strict=True):
                worker.process.send_signal(signal.SIGSTOP)
                send(app, log.records[end - ROUND_EVENTS : end])
            for worker in workers:
                worker.process.send_signal(signal.SIGCONT)
            for app in apps:
                wait_until_consumed(app, end)
            marks.append([cpu_seconds(worker.process.pid) for worker in workers])
    spent = np.diff(marks, axis=0)
    print(f"CPU per event over {ROUNDS} rounds of {ROUND_EVENTS:,} events of {USERS:,} users:")
    for name, seconds in zip(VARIANTS, spent.T, strict=True):
        more, each = seconds.sum() / spent[:, 0].sum() - 1, seconds / spent[:, 0] - 1
        print(
            f"  {name:<22}{1e6 * seconds.mean() / ROUND_EVENTS:6.1f} µs {more:+.1%}; "
            f"single rounds {each.min():+.1%} to {each.max():+.1%}"
        )


def _scrape(worker: Worker, done: threading.Event) -> None:
    while not done.wait(SCRAPE_SECONDS):
        worker.get("/metrics")


def lookups(brokers: str, folder: Path, ratings: Ratings) -> None:
    """One client asks one worker about random users, so with two, half are asked on."""
    log = histories(ratings, USERS, REPLAYED, days=540).write(folder / "log.jsonl")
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
