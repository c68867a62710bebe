"""`run` on large logs."""

from functools import partial

import polars as pl

from benchmarks.interfaces.logs import MadeUp, played, ten_rows
from benchmarks.interfaces.timing import Plan, Table, in_turns, python, run
from benchmarks.markdown import judged

_LOOP = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
_TARGET = 6


def formats(plan: Plan) -> Table:
    """CPU of `run` with default settings, the report and start-up, beside a bare `orjson.loads`
    loop over the same file, or for CSV and Parquet over the same log as JSON Lines. Unless a row
    says otherwise: a year of made-up ratings of 20,000 users, in no order, with epoch times."""
    ten_rows(plan)
    rows, folder = plan.scaled(2_000_000), plan.folder
    plain, catalog = MadeUp(rows, plan.scaled(20_000)).write(folder / "log.jsonl")
    table = pl.read_ndjson(plain)
    table.write_csv(folder / "log.csv")
    table.write_parquet(folder / "log.parquet")
    as_text = pl.from_epoch("time").dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    table.with_columns(as_text).write_ndjson(folder / "rfc-3339.jsonl")
    renamed = table.rename({"user_id": "userId", "item_id": "sku", "time": "ts"})
    renamed.write_ndjson(folder / "renamed.jsonl")
    logs = {
        "JSON Lines": (plain, catalog),
        "RFC 3339 times": (folder / "rfc-3339.jsonl", catalog),
        "Other names of fields": (folder / "renamed.jsonl", catalog),
        "CSV": (folder / "log.csv", catalog),
        "Parquet": (folder / "log.parquet", catalog),
        "Ten times the users": MadeUp(rows, plan.scaled(200_000)).write(folder / "many.jsonl"),
        "Played histories, a quarter of the users, six months in order": played(
            plan, plan.scaled(5_000), rows, days=180
        ),
    }
    works = {}
    for name, (log, items) in logs.items():
        works[name] = partial(run, log, items)
        if log.suffix == ".jsonl":
            works[log] = partial(python, "-c", _LOOP, log)
    costs = in_turns(works, plan.runs)
    yield [f"{rows:,} events", "CPU, s", "Wall, s", "The loop's CPU, s", "Ratio", "Target", "Met"]
    for name, (log, _) in logs.items():
        cost, loop = costs[name], costs.get(log, costs[plain]).cpu
        ratio, *verdict = judged(cost.cpu / loop, "≤", _TARGET, ".1f")
        times = (f"{seconds:.2f}" for seconds in (cost.cpu, cost.wall, loop))
        yield [name, *times, ratio, *(verdict if log in costs else ["", ""])]


def long_log(plan: Plan) -> Table:
    """`run`, once, on made-up ratings of 20,000 users, so many that they are sorted on disk."""
    ten_rows(plan)
    yield ["Rows", "CPU, s", "Wall, s", "Peak memory, MiB"]
    for rows in map(plan.scaled, (5_000_000, 50_000_000)):
        cost = run(*MadeUp(rows, users=20_000).write(plan.folder / "log.jsonl"))
        yield [f"{figure:,.0f}" for figure in (rows, *cost)]
