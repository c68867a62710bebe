"""With default settings: how long output pauses when a worker goes, how fast a million users are
restored, and how much memory a backlog takes."""

import signal
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.measuring import bench, peak_memory, send, wait_until_consumed
from benchmarks.workloads import histories
from tests.faults.flow import Flow
from tests.support.app import App
from tests.support.commands import wait_for
from tests.support.data import Ratings

USERS, BACKLOG = 1_000_000, 5_000_000


def pauses(app: App, ratings: Ratings) -> None:
    """The longest that any partition gives a subscriber nothing, while events flow to all."""
    workers = [app.worker().ready()]
    app.send(ratings.items(), "items", key="item_id")
    spread = [one | {"user_id": f"user-{n % 997}"} for n, one in enumerate(ratings.interactions())]
    flow = Flow(app, spread, "murmur2_random")
    for how in [signal.SIGKILL, signal.SIGTERM] * 3:
        workers = [workers[-1], app.worker()]
        wait_for(
            lambda pair=workers: all(w.phases() == {"serving": 4, "standing by": 4} for w in pair)
        )
        time.sleep(2)
        flow.wait_until_counted()
        began = time.monotonic()
        workers[0].process.send_signal(how)
        wait_for(lambda left=workers[1]: left.phases() == {"serving": 8})
        serving, by_partition = time.monotonic(), flow.output_times.values()
        wait_for(lambda since=serving, seen=by_partition: all(times[-1] > since for times in seen))
        pause = max(b - a for times in by_partition for a, b in pairwise(times) if b > began)
        print(f"Output paused for {pause:4.1f} s after {how.name}")
    flow.close()


def backlog_and_restore(app: App, ratings: Ratings) -> None:
    app.worker().ready().stop()
    app.send(ratings.items(), "items", key="item_id")
    for part, (users, events) in enumerate([(USERS, USERS), (USERS, BACKLOG - USERS)]):
        send(app, histories(ratings, users, events, start_day=20 * part, days=20).records)
    worker = app.worker()
    wait_until_consumed(app, BACKLOG)
    peak = peak_memory(worker.process.pid) >> 20
    print(f"A backlog of {BACKLOG:,} events of {USERS:,} users: {peak} MiB at the peak")
    worker.stop()

    worker = app.worker()
    wait_for(worker.phases, interval=0.02)
    began = time.monotonic()
    wait_for(lambda: worker.phases() == {"serving": 8}, seconds=900)
    seconds, records = time.monotonic() - began, worker.metric("tastedrift_restored_records_total")
    peak = peak_memory(worker.process.pid) >> 20
    print(f"Restored {records:,.0f} records in {seconds:.1f} s: {records / seconds:,.0f} a second")
    print(f"Restoring took {peak} MiB at the peak")


if __name__ == "__main__":
    with bench() as (broker, folder, ratings):
        for measure in (pauses, backlog_and_restore):
            app = App(broker.address, Path(folder), partitions=8)
            try:
                measure(app, ratings)
            finally:
                app.close()
