"""`Engine`, as a Python program calls it."""

from functools import partial
from typing import Any

import pandas as pd
import polars as pl

from benchmarks.interfaces.logs import played
from benchmarks.interfaces.timing import Cost, Plan, Table, in_process, in_turns
from tastedrift import Engine


def engine(plan: Plan) -> Table:
    """CPU of `Engine.process` on played histories, 200 events for each user over six months. Each
    run has a new engine that holds the catalog. The small calls take the log's first events."""
    events, few = plan.scaled(400_000), plan.scaled(5_000)
    log, catalog = played(plan, events // 200, events, days=180)
    frame = pl.read_ndjson(log)
    records = frame.to_dicts()

    def process(calls: list[Any]) -> Cost:
        return in_process(partial(_feed, Engine(catalog), calls))

    ways = {
        ("One record", 1): records[:few],
        ("A Polars frame", 50): list(frame[: 4 * few].iter_slices(50)),
        ("A list of records", events): [records],
        ("A Polars frame", events): [frame],
        ("The same with a column of datetimes", events): [
            frame.with_columns(pl.from_epoch("time"))
        ],
        ("A pandas frame", events): [pd.DataFrame(records)],
        ("The same with datetimes", events): [
            pd.DataFrame(records).astype({"time": "datetime64[s]"})
        ],
    }
    process([frame[:1_000]])  # loads the kernels
    costs = in_turns({way: partial(process, calls) for way, calls in ways.items()}, plan.runs)
    yield ["Given", "Events in a call", "Calls", "CPU per call, ms", "CPU per event, µs"]
    for (name, size), cost in costs.items():
        each = cost.cpu / (calls := len(ways[name, size]))
        yield [name, f"{size:,}", f"{calls:,}", f"{1e3 * each:,.2f}", f"{1e6 * each / size:.1f}"]


def _feed(engine: Engine, calls: list[Any]) -> None:
    for given in calls:
        if engine.process(given).dead_letters:
            raise RuntimeError("the engine has refused some events")
