"""The commands that write and read Kafka: `replay` and `tail`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.interfaces.logs import played
from benchmarks.interfaces.timing import Cost, Plan, Table, medians, tastedrift
from benchmarks.markdown import judged
from benchmarks.measuring import broker_in, delete_topics
from benchmarks.systems import PARTITIONS
from benchmarks.trial import end_offsets, finished, moment
from tests.support.app import App
from tests.support.commands import wait_for

_EACH_USER, _DAYS, _TARGET = 200, 180, 2


def replay(plan: Plan) -> Table:
    """Wall time of `replay`, with its start-up, without `--wait` and with no worker running. Then
    that of one worker, from when it first serves a partition until its last commit. Played
    histories, 200 events for each user over six months. The small log is sent once."""
    yield ["Events", "`replay`, s", "Its CPU, s", "Worker, s", "Times as fast", "Target", "Met"]
    with broker_in(plan.folder) as broker:
        for events, runs in ((10_000, 1), (plan.scaled(1_000_000), plan.runs)):
            files, pairs = played(plan, events // _EACH_USER, events, _DAYS), []
            for _ in range(runs):
                with _replayed(broker.address, plan.folder, *files) as (_, *costs):
                    pairs.append(costs)
            sent, consumed = map(medians, zip(*pairs, strict=True))
            times = (f"{seconds:.2f}" for seconds in (sent.wall, sent.cpu, consumed.wall))
            yield [f"{events:,}", *times, *judged(consumed.wall / sent.wall, "≥", _TARGET)]


def tail(plan: Plan) -> Table:
    """`tail --from-start --until-end`, once and with start-up, after a replay."""
    events = plan.scaled(500_000)
    files = played(plan, events // _EACH_USER, events, _DAYS)
    yield ["Topic", "Records", "Wall, s", "CPU, s", "With `--json`: wall, s", "CPU, s"]
    with broker_in(plan.folder) as broker, _replayed(broker.address, plan.folder, *files) as made:
        app = made[0]
        for topic in ("dead-letters", "drift-events", "profile-updates", "interactions"):
            command = "tail", topic, "--from-start", "--until-end"
            costs = (tastedrift(*command, *form, **app.settings) for form in ([], ["--json"]))
            times = [f"{seconds:.2f}" for cost in costs for seconds in (cost.wall, cost.cpu)]
            yield [topic, f"{sum(1 for _ in app.scan(app.topic(topic))):,}", *times]


@contextmanager
def _replayed(
    brokers: str, folder: Path, log: Path, catalog: Path
) -> Iterator[tuple[App, Cost, Cost]]:
    """A new app that has applied the log, and what sending and consuming it cost."""
    with closing(App(brokers, folder, partitions=PARTITIONS)) as app:
        sent = tastedrift("replay", log, "--catalog", catalog, **app.settings)
        ends, worker = end_offsets(app, "interactions"), app.worker()
        wait_for(lambda: worker.phases()["serving"], interval=0.02)
        began = moment([worker.process])
        # The last offset of each partition may be the marker of a transaction.
        ended = finished(app, [worker.process], {number: end - 1 for number, end in ends.items()})
        worker.stop()
        yield app, sent, Cost(ended.cpu - began.cpu, ended.wall - began.wall)
        delete_topics(app)
