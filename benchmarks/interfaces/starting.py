"""Start-up, beside the least that Python and Numba need."""

import os
import subprocess
import time
from functools import partial

from benchmarks.interfaces.logs import ten_rows
from benchmarks.interfaces.timing import Plan, Table, in_turns, python, tastedrift
from benchmarks.markdown import judged
from tests.support.commands import COMMAND, write_lines

_KERNEL = """import numba, numpy

@numba.njit(cache=True)
def total(values):
    return values.sum()

total(numpy.ones(10))
"""


def start_up(plan: Plan) -> Table:
    """Wall time, with all caches warm. The ten rows name their own topics."""
    ten_rows(plan)
    rows = ({"user_id": n % 3, "time": f"2025-{n:02}-01", "topics": "Jazz"} for n in range(1, 11))
    log = write_lines(plan.folder / "log.jsonl", rows)
    (kernel := plan.folder / "kernel.py").write_text(_KERNEL)
    python(kernel)
    pairs = {
        ("`--help`", "`python -c pass`", 10): (["--help"], ["-c", "pass"]),
        ("`run` on ten rows", "Importing Numba and calling a cached kernel", 2): (
            ["run", log, "--out", plan.folder / "out"],
            [kernel],
        ),
    }
    yield ["Command", "ms", "Beside", "ms", "Ratio", "Target", "Met"]
    for (name, beside, target), (command, floor) in pairs.items():
        works = {name: partial(tastedrift, *command), beside: partial(python, *floor)}
        ours, least = (1_000 * cost.wall for cost in in_turns(works, plan.runs).values())
        yield [name, f"{ours:,.0f}", beside, f"{least:,.0f}", *judged(ours / least, "≤", target)]


def first_compile(plan: Plan) -> Table:
    """`run` on ten rows with an empty cache of kernels, once."""
    log, catalog = ten_rows(plan)
    command = [*COMMAND, "run", log, "--catalog", catalog, "--out", plan.folder / "out"]
    variables, began = os.environ | {"NUMBA_CACHE_DIR": str(plan.folder)}, time.monotonic()
    yield ["After, s", "It says"]
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr:
            yield [f"{time.monotonic() - began:.1f}", line.strip()]
    yield [f"{time.monotonic() - began:.1f}", f"(It ends, with status {process.returncode}.)"]
