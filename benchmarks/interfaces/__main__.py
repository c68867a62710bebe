"""Times each way of using tastedrift, and prints Markdown tables. See benchmarks/README.md."""

import argparse
import inspect
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.interfaces import closing, growth, learning, library, replaying, running, starting
from benchmarks.interfaces.timing import Plan
from benchmarks.markdown import markdown
from benchmarks.measuring import conditions
from tests.support import data

USUAL = {
    "start-up": starting.start_up,
    "run": running.formats,
    "growth": growth.through_run,
    "learning": learning.commands,
    "engine": library.engine,
    "replay": replaying.replay,
    "tail": replaying.tail,
    "close": closing.month,
}
PARTS = USUAL | {
    "compile": starting.first_compile,
    "worker-growth": growth.through_worker,
    "long-log": running.long_log,
}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.interfaces", description=__doc__)
    others = ", ".join(name for name in PARTS if name not in USUAL)
    names = f"unset: {', '.join(USUAL)}. Only when named: {others}"
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)
    parser.add_argument("--runs", type=int, default=3, help="of whatever has a ratio as its target")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the events and users")
    options = parser.parse_args()
    if options.runs < 1 or options.scale < 0.01:
        parser.error("--runs must be 1 or more, and --scale 0.01 or more")
    for name in set(options.names) - set(PARTS):
        parser.error(f"there is no {name}; choose from {', '.join(PARTS)}")
    return options


def _print_part(name: str, scale: float, runs: int) -> None:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        header, *rows = PARTS[name](Plan(Path(folder), data.ratings(folder), scale, runs))
    print(f"\n## {name}\n\n{inspect.getdoc(PARTS[name])}\n\n{markdown(header, rows)}\n")
    print(f"This took {time.monotonic() - began:.0f} s.", flush=True)


def main() -> None:
    options = _options()
    print(f"{conditions()}; scale {options.scale:g}; medians of {options.runs} runs", flush=True)
    for name in options.names or USUAL:
        # A process for each, since a command's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1) as process:
            process.submit(_print_part, name, options.scale, options.runs).result()


if __name__ == "__main__":
    main()
