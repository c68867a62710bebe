"""The runs' figures as Markdown: each a median and range, and then the ratios beside targets."""

from collections.abc import Iterator
from statistics import median

from benchmarks.markdown import judged, markdown
from benchmarks.systems import KAFKA_STREAMS, OURS, QUIX, TWO_WORKERS
from benchmarks.trial import Figures

Runs = dict[tuple[str, str], list[Figures]]  # by workload and system

_BACKLOG = {
    "rate": ("Events a second", ",.0f"),
    "cpu": ("CPU per event, µs", ".1f"),
    "memory": ("Peak memory, MiB", ",.0f"),
    "disk": ("RocksDB per user, B", ",.0f"),
    "changelog": ("Changelog per user, B", ",.0f"),
    "profiles": ("Profiles per event", ".2f"),
}
_PACED = {
    "median": ("Median latency, ms", ",.0f"),
    "p99": ("99th percentile, ms", ",.0f"),
    "worst": ("Worst across a month's close, ms", ",.0f"),
} | {name: _BACKLOG[name] for name in ("cpu", "memory")}

# A workload, a figure, whose it is, whose it is divided by, and the target.
_TARGETS = [
    ("busy", "cpu", QUIX, OURS, "≥", 5),
    ("busy", "cpu", KAFKA_STREAMS, OURS, ">", 1),
    ("busy", "cpu", TWO_WORKERS, OURS, "≤", 1.15),
    ("busy", "disk", OURS, QUIX, "≤", 0.5),
    ("million", "cpu", QUIX, OURS, "≥", 3),
    ("million", "cpu", KAFKA_STREAMS, OURS, "≥", 1),
    ("million", "disk", OURS, QUIX, "≤", 0.5),
    ("million", "changelog", OURS, QUIX, "≤", 0.5),
    ("million", "memory", OURS, None, "<", 1_024),
    ("steady", "p99", OURS, None, "<", 500),
    ("steady", "p99", OURS, QUIX, "≤", 1),
    ("steady", "p99", OURS, KAFKA_STREAMS, "≤", 1),
    ("steady", "worst", OURS, None, "<", 2_000),
]


def tables(runs: Runs) -> str:
    made = [_figures(runs, _BACKLOG), _figures(runs, _PACED), _targets(runs)]
    return "\n\n".join(markdown(header, rows) for header, *rows in made if rows)


def _figures(runs: Runs, columns: dict[str, tuple[str, str]]) -> Iterator[list[str]]:
    yield ["Workload", "System", *(title for title, _ in columns.values())]
    for names, found in runs.items():
        if columns.keys() <= found[0].keys():
            cells = [_cell([run[name] for run in found], f) for name, (_, f) in columns.items()]
            yield [*names, *cells]


def _cell(values: list[float], form: str) -> str:
    middle, least, most = (format(pick(values), form) for pick in (median, min, max))
    return middle if least == most else f"{middle} ({least} to {most})"


def _targets(runs: Runs) -> Iterator[list[str]]:
    yield ["Workload", "Figure", "Of", "Measured", "Target", "Met"]
    for workload, figure, system, other, sign, target in _TARGETS:
        names = [system, other] if other else [system]
        if all((workload, name) in runs for name in names):
            medians = [median(run[figure] for run in runs[workload, name]) for name in names]
            value = medians[0] / medians[1] if other else medians[0]
            yield [
                workload,
                (_BACKLOG | _PACED)[figure][0],
                " ÷ ".join(names),
                *judged(value, sign, target, ".2f" if other else ",.0f"),
            ]
