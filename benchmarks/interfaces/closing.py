"""A month's close for very many silent users, while others go on."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks.interfaces.timing import Plan, Table
from benchmarks.latency import latencies
from benchmarks.markdown import judged
from benchmarks.measuring import broker_in, peak_memory, send
from benchmarks.systems import OURS, SYSTEMS, Processes
from benchmarks.trial import Moment, end_offsets, finished, moment, running
from benchmarks.workloads import Workload, histories
from tests.support.app import App

_LIVE, _RATE, _LOOK_SECONDS, _TARGET = b"live", 1_000, 0.1, 2_000


class _Look(NamedTuple):
    sent: int
    published: dict[int, int]
    moment: Moment


def month(plan: Plan) -> Table:
    """One worker, once. Each silent user has had one event in January. 1,000 others send 1,000
    events a second, whose times jump to February. The close lasts from then until every silent
    user has a new committed profile; its CPU includes that of the live events. Their latency is
    that of a subscriber who also reads all those profiles."""
    gc.disable()  # a collection over millions of records would show as latency
    header = ["Silent users", "Close, s", "Its CPU, s", "Live for, s", "Peak memory, MiB"]
    yield [*header, "99% of latencies before, ms", "Worst during it, ms", "Target", "Met"]
    with broker_in(plan.folder) as broker:
        for users in (plan.scaled(10_000), plan.scaled(1_000_000)):
            workload = _workload(plan, users)
            with running(broker.address, plan.folder / "run", SYSTEMS[OURS], workload) as started:
                row = _close(*started, workload)
            yield row


def _workload(plan: Plan, users: int) -> Workload:
    during = 2 * _RATE + users // 20
    before = _RATE + during // 7  # since `latencies` leaves out the first tenth
    silent = histories(plan.ratings, users, users, days=28)
    live = [
        (key.replace(b"user", _LIVE), value.replace(b'"user-', b'"%b-' % _LIVE))
        for events, day in ((before, 29), (during, 40))
        for key, value in histories(plan.ratings, 1_000, events, days=1, start_day=day).records
    ]
    # A user with no topic has no month to close.
    items = [
        item | {"topics": "Other"} if "(no genres listed)" in item["topics"] else item
        for item in silent.items
    ]
    return Workload(items, silent.records + live, users, _RATE, users + before)


def _close(app: App, processes: Processes, workload: Workload) -> list[str]:
    def look() -> _Look:
        sent = sum(end_offsets(app, "interactions").values())
        return _Look(sent, end_offsets(app, "profile-updates"), moment(processes))

    send(app, workload.records[: workload.warm_up])
    finished(app, processes, end_offsets(app, "interactions"))
    looks = [look()]
    with ThreadPoolExecutor(1) as thread:
        live = thread.submit(latencies, app, workload)
        while not live.done() or looks[-1].published != looks[max(-10, -len(looks))].published:
            time.sleep(_LOOK_SECONDS)
            looks.append(look())
    last = _last_offsets(app, looks[0].published, workload.warm_up)
    began = [one.moment for one in looks if one.sent <= workload.month_end][-1]
    ended = next(one.moment for one in looks if all(one.published[n] > last[n] for n in last))
    live_for = (len(workload.records) - workload.month_end) / workload.rate
    return [
        f"{workload.warm_up:,}",
        *(
            f"{seconds:.1f}"
            for seconds in (ended.wall - began.wall, ended.cpu - began.cpu, live_for)
        ),
        f"{peak_memory(processes[0].pid) / 2**20:,.0f}",
        f"{live.result()['p99']:,.0f}",
        *judged(live.result()["worst"], "<", _TARGET, ",.0f"),
    ]


def _last_offsets(app: App, starts: dict[int, int], users: int) -> dict[int, int]:
    """Of the silent users' new profiles, in each partition. Each of them must have one."""
    last, closed = {}, set()
    for record in app.scan(app.topic("profile-updates")):
        if record.offset() >= starts[record.partition()] and not record.key().startswith(_LIVE):
            last[record.partition()] = record.offset()
            closed.add(record.key())
    if len(closed) != users:
        raise RuntimeError(f"the month has closed for {len(closed):,} of {users:,} users")
    return last
