"""CPU per event at ten times the users, the history or the tree."""

from dataclasses import replace
from functools import partial

from benchmarks.interfaces.logs import MadeUp, ten_rows
from benchmarks.interfaces.timing import Cost, Plan, Table, in_turns, run
from benchmarks.markdown import judged
from benchmarks.measuring import broker_in
from benchmarks.systems import OURS, SYSTEMS
from benchmarks.trial import trial
from benchmarks.workloads import Workload

_BASE, _MONTHS, _MONTHLY, _TARGET = "The base", 4, 20, 1.3


def through_run(plan: Plan) -> Table:
    """CPU per event of `run`, less that of a run on ten rows with as many items. Every log has 20
    events for each user and month, and 10,000 items of one topic each. Whatever a row does not
    name is as in the base, where 60% of a user's events are of one topic, 24% of a second, and so
    on; in the last row, 6% are of the first."""
    logs = _logs(plan)
    files = {name: log.write(plan.folder / f"{name}.jsonl") for name, log in logs.items()}
    works = {name: partial(run, *pair) for name, pair in (files | {"": ten_rows(plan)}).items()}
    costs = in_turns(works, plan.runs)
    net = {name: 1e6 * (costs[name].cpu - costs[""].cpu) / log.rows for name, log in logs.items()}
    return _table(logs, net)


def through_worker(plan: Plan) -> Table:
    """CPU per event of one worker on the logs of `growth`. It is given each log's last three
    months as one backlog, after the months before them."""

    def per_event(log: MadeUp) -> Cost:
        rows = log.frame().sort("time")
        values = rows.write_ndjson().encode().splitlines()
        records = list(zip(map(str.encode, rows["user_id"]), values, strict=True))
        workload = Workload(log.items(), records, log.rows - 3 * log.rows // log.months)
        figures, _ = trial(broker.address, plan.folder / "run", SYSTEMS[OURS], workload)
        return Cost(figures["cpu"], 1e6 / figures["rate"])

    logs = _logs(plan)
    with broker_in(plan.folder) as broker:
        costs = in_turns({name: partial(per_event, log) for name, log in logs.items()}, plan.runs)
    return _table(logs, {name: cost.cpu for name, cost in costs.items()})


def _logs(plan: Plan) -> dict[str, MadeUp]:
    users = plan.scaled(2_500)
    base = MadeUp(users * _MONTHS * _MONTHLY, users, _MONTHS)
    wide = replace(base, topics=10 * base.topics)
    return {
        _BASE: base,
        "The users": replace(base, rows=10 * base.rows, users=10 * users),
        "The history": replace(base, rows=10 * base.rows, months=10 * _MONTHS),
        "The tree": wide,
        "The tree, and each user's part of it": replace(wide, loyalty=base.loyalty / 10),
    }


def _table(logs: dict[str, MadeUp], microseconds: dict[str, float]) -> Table:
    yield ["Ten times", "Events", "Users", "Months", "Topics", "µs", "Ratio", "Target", "Met"]
    for name, log in logs.items():
        sizes = (f"{size:,}" for size in (log.rows, log.users, log.months, log.topics))
        verdict = judged(microseconds[name] / microseconds[_BASE], "≤", _TARGET)
        yield [name, *sizes, f"{microseconds[name]:.2f}", *([""] * 3 if name == _BASE else verdict)]
