"""tastedrift beside Quix Streams and Kafka Streams on one Apache Kafka broker. See README.md."""

import argparse
import gc
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.measuring import UNDISTURBED, bench
from benchmarks.systems import KAFKA_STREAMS, OURS, QUIX, SYSTEMS, TWO_WORKERS
from benchmarks.tables import Runs, tables
from benchmarks.trial import Figures, trial
from benchmarks.verifier import Mismatch, check_count, check_same
from benchmarks.workloads import WORKLOADS, Workload


def compare(
    brokers: str, folder: Path, workload: Workload, systems: list[str], runs: int
) -> dict[str, list[Figures]]:
    """The systems take turns, and each run must commit what the first one did."""
    found, expected = defaultdict(list), None
    for name in systems * runs:
        figures, committed = trial(brokers, folder / "run", SYSTEMS[name], workload)
        try:
            if not SYSTEMS[name].same_job:
                if committed.profiles_written < len(workload.records):
                    raise Mismatch("some events have no output")
            elif expected:
                check_same(expected, committed)
            else:
                check_count(expected := committed, len(workload.records))
        except Mismatch as mismatch:
            sys.exit(f"The output of {name} is wrong: {mismatch}")
        found[name].append(figures)
        print(f"  {name}:", *(f"{k}={v:.2f}" for k, v in figures.items()), file=sys.stderr)
    return found


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.against_peers", description=__doc__)
    parser.add_argument(
        "--systems",
        nargs="+",
        choices=SYSTEMS,
        help=f"{OURS} always runs, for the verifier. Unset: both peers, and on busy {TWO_WORKERS}",
    )
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--runs", type=int, default=3, help="of each system on each workload")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of events")
    options = parser.parse_args()
    if options.runs < 1 or options.scale < 0.01:
        parser.error("--runs must be 1 or more, and --scale 0.01 or more")
    for name in options.systems or (QUIX, KAFKA_STREAMS):
        if not SYSTEMS[name].built.exists():
            parser.error(f"{name} is not built; run `make peers`")
    return options


def main() -> None:
    options, runs = _options(), Runs()
    gc.disable()  # a collection over millions of records would show as latency
    with bench(UNDISTURBED) as (broker, folder, ratings):
        for name in options.workloads:
            usual = [QUIX, KAFKA_STREAMS, *[TWO_WORKERS] * (name == "busy")]
            systems = list(dict.fromkeys([OURS, *(options.systems or usual)]))
            workload = WORKLOADS[name](ratings, options.scale)
            measured = len(workload.records) - workload.warm_up
            print(f"{name}: {measured:,} events, after {workload.warm_up:,} to warm up", flush=True)
            found = compare(broker.address, folder, workload, systems, options.runs)
            runs |= {(name, system): figures for system, figures in found.items()}
    print(f"\nThe median and range of {options.runs} runs, whose outputs were verified.\n")
    print(tables(runs))


if __name__ == "__main__":
    main()
