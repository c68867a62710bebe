"""A whole log through the engine, with no broker."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec

from tastedrift.engine.local import LocalEngine
from tastedrift.engine.store import MemoryStore
from tastedrift.files.blocks import BrokenRow
from tastedrift.files.catalog import CatalogFile
from tastedrift.files.log import Log
from tastedrift.files.replace import replacing_in
from tastedrift.files.verdict import check_outcome
from tastedrift.records.dead_letters import DeadLetter, dead_letter
from tastedrift.records.items import Catalog
from tastedrift.records.outputs import DriftAlert, DriftEvent, Profile
from tastedrift.records.refusals import in_input_order
from tastedrift.records.summary import Summary
from tastedrift.settings import Settings
from tastedrift.web.report import Report

_OUTPUTS = {  # with each one's shape, and the fields that a row of its lists repeats
    "profiles": (Profile, ("user_id",)),
    "drift-events": (DriftEvent, ("id", "user_id", "time")),
    "drift-alerts": (DriftAlert, ("id", "user_id", "time")),
    "dead-letters": (DeadLetter, ()),
}
JSON_RESULTS = [f"{name}.jsonl" for name in (*_OUTPUTS, "hot-topics")]


def run_log(
    log: Log,
    items: CatalogFile | None,
    settings: Settings,
    out: Path,
    on_progress: Callable[[float], None] = lambda _: None,
    parquet: bool = False,
) -> Summary:
    """Write the outputs into `out`: all of them, or if anything fails, none."""
    with replacing_in(out) as folder:
        summary = _run(log, items, settings, folder, on_progress)
        if parquet:
            from tastedrift.files.parquet_results import to_parquet

            for name, (shape, keys) in _OUTPUTS.items():
                to_parquet(folder / f"{name}.jsonl", shape, keys)
    return summary


def _run(
    log: Log,
    items: CatalogFile | None,
    settings: Settings,
    folder: Path,
    on_progress: Callable[[float], None],
) -> Summary:
    engine = LocalEngine(settings, items.catalog if items else Catalog(), MemoryStore())
    summary = Summary(Counter(passed_over=log.passed_over), log.span)
    report = Report()
    with ExitStack() as files:
        profiles, drift_events, drift_alerts, dead_letters = (
            files.enter_context((folder / f"{name}.jsonl").open("wb")) for name in _OUTPUTS
        )

        def refuse(rows: list[tuple[Path, BrokenRow]]) -> None:
            for path, (line, record, refusal) in rows:
                summary.refuse(refusal, f"{path.name}, line {line}")
                letter = dead_letter(refusal, {"file": str(path), "line": line}, record)
                _write(dead_letters, [letter])

        refuse(log.broken)
        done, hot = 0, []
        for rows, parts in log.in_parts(settings):
            columns = engine.partition.columns(len(rows.record))
            for part in parts:
                columns.add(part)
            for results in engine.run(columns, until=max(int(rows.time[-1]), 0), profiles=False):
                _write(drift_events, [event for _, event in results.drift_events])
                _write(drift_alerts, [alert for _, alert in results.drift_alerts])
                summary.counts.update(results.counts)
                report.note(results)
                hot += results.hot_topics
            refuse(log.refusals(rows, in_input_order(columns.refused)))
            on_progress((done := done + len(rows.record)) / len(log))
        has_topics = engine.partition.has_topics
        check_outcome(log.path, summary, has_topics, items is not None)
        refuse(items.broken if items else [])
        _write(profiles, engine.partition.all_profiles())
    if hot := hot + engine.partition.hot_topics():
        (folder / "hot-topics.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(hot))
    report.write(folder / "report.html", log.path.name, engine, summary)
    return summary


def _write(file: BinaryIO, records: Iterable[bytes]) -> None:
    rest = iter(records)
    while some := list(islice(rest, 1_000)):
        file.write(b"\n".join([*some, b""]))
