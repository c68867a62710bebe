"""How fast `run` reads, and how it grows.

python -m benchmarks.reading speed [ROWS]    each format, beside a bare orjson.loads loop
python -m benchmarks.reading growth [ROWS]   a tenth of the rows, then all of them
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

_USERS, _ITEMS, _TOPICS = 20_000, 10_000, 20
_START, _SECONDS = 1_600_000_000, 365 * 86_400
_PART = 1_000_000
_LOOP = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"


def made_up(rows: int, seed: int) -> pl.DataFrame:
    """A year of ratings, in no order. Each user keeps to a few topics."""
    random = np.random.default_rng(seed)
    users = random.integers(_USERS, size=rows)
    topics = (users + random.geometric(0.6, rows)) % _TOPICS
    columns = {
        "user_id": users,
        "time": _START + random.integers(_SECONDS, size=rows),
        "item_id": topics + _TOPICS * random.integers(_ITEMS // _TOPICS, size=rows),
        "rating": random.integers(1, 11, rows) / 2,
    }
    ids = {name: pl.format(name[0] + "{}", name) for name in ("user_id", "item_id")}
    return pl.DataFrame(columns).with_columns(**ids)


def write_log(path: Path, rows: int) -> Path:
    with path.open("wb") as file:
        for start in range(0, rows, _PART):
            made_up(min(_PART, rows - start), start).write_ndjson(file)
    return path


def write_catalog(path: Path) -> Path:
    rows = (f"i{item},Topic {item % _TOPICS}\n" for item in range(_ITEMS))
    path.write_text("item_id,topics\n" + "".join(rows))
    return path


def measure(*arguments: object) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak MiB of one Python process."""
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1_024


def run(log: Path) -> tuple[float, float, float]:
    catalog = write_catalog(log.with_name("items.csv"))
    return measure(
        "-m", "tastedrift", "run", log, "--catalog", catalog, "--out", log.parent / "out"
    )


def speed(folder: Path, rows: int = 2_000_000) -> None:
    logs = {"JSON Lines": write_log(folder / "log.jsonl", rows)}
    table = pl.read_ndjson(logs["JSON Lines"])
    table.write_csv(logs.setdefault("CSV", folder / "log.csv"))
    table.write_parquet(logs.setdefault("Parquet", folder / "log.parquet"))
    as_text = pl.from_epoch("time").dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    table.with_columns(as_text).write_ndjson(logs.setdefault("ISO times", folder / "iso.jsonl"))
    renamed = table.rename({"user_id": "userId", "item_id": "sku", "time": "ts"})
    renamed.write_ndjson(logs.setdefault("other names", folder / "renamed.jsonl"))
    logs["ten rows"] = write_log(folder / "ten.jsonl", 10)
    run(logs["ten rows"])  # compiles the models, if need be
    loop = min(measure("-c", _LOOP, logs["JSON Lines"])[0] for _ in range(3))
    print(f"{'orjson.loads':<14}{loop:6.2f} CPU s")
    for name, log in logs.items():
        cpu = min(run(log)[0] for _ in range(2))
        print(f"{name:<14}{cpu:6.2f} CPU s  {cpu / loop:4.1f} times the loop", flush=True)


def growth(folder: Path, rows: int = 50_000_000) -> None:
    run(write_log(folder / "log.jsonl", 10))
    results = [run(write_log(folder / "log.jsonl", count)) for count in (rows // 10, rows)]
    for count, (cpu, wall, memory) in zip((rows // 10, rows), results, strict=True):
        print(f"{count:>12,} rows {cpu:7.1f} CPU s {wall:7.1f} s {memory:6,.0f} MiB")
    print(f"ten times the rows took {results[1][0] / results[0][0]:.1f} times the CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"speed": speed, "growth": growth}[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:]))
