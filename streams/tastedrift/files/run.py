"""A whole log through the engine, with no broker."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from tastedrift.engine.local import LocalEngine
from tastedrift.engine.store import MemoryStore
from tastedrift.errors import TastedriftError
from tastedrift.files.catalog import CatalogFile
from tastedrift.files.log import Log
from tastedrift.files.reader import BrokenRow
from tastedrift.files.replace import replacing_in
from tastedrift.records.dead_letters import dead_letter
from tastedrift.records.interactions import decode_interactions
from tastedrift.records.items import Catalog
from tastedrift.records.summary import Summary
from tastedrift.settings import Settings

_BATCH_ROWS = 100_000
_FILES = ("profiles", "drift-events", "drift-alerts", "dead-letters")


def run_log(
    log: Log,
    items: CatalogFile | None,
    settings: Settings,
    out: Path,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Summary:
    """Write the outputs into `out`: all of them, or if anything fails, none."""
    engine = LocalEngine(settings, items.catalog if items else Catalog(), MemoryStore())
    summary = Summary(Counter(), log.span)
    with replacing_in(out) as folder, ExitStack() as files:
        profiles, drift_events, drift_alerts, dead_letters = (
            files.enter_context((folder / f"{name}.jsonl").open("wb")) for name in _FILES
        )

        def refuse(path: Path, rows: list[BrokenRow]) -> None:
            for line, record, refusal in rows:
                summary.refuse(refusal, f"{path.name}, line {line}")
                _write(
                    dead_letters, [dead_letter(refusal, {"file": str(path), "line": line}, record)]
                )

        if items:
            refuse(items.path, items.broken)
        refuse(log.path, log.broken)
        for number, chunk in enumerate(log.chunks(_BATCH_ROWS), 1):
            records = chunk["record"].to_list()
            batch = decode_interactions(records, settings.zone, settings.rating_max, log.now)
            for results in engine.run(batch, until=chunk["time"][-1] or 0, profiles=False):
                _write(drift_events, [event for _, event in results.drift_events])
                _write(drift_alerts, [alert for _, alert in results.drift_alerts])
                summary.counts.update(results.counts)
            lines = chunk["line"]
            refuse(log.path, [(lines[i], records[i], why) for i, why in batch.sorted_refusals()])
            on_progress(number * _BATCH_ROWS / len(log.rows))
        if not summary.used:
            hint = "; pass --catalog" if "unknown-item" in summary.examples and not items else ""
            raise TastedriftError(
                f"every row of {log.path} was refused: {summary.main_cause}{hint}"
            )
        _write(profiles, engine.partition.all_profiles())
    return summary


def _write(file: BinaryIO, records: Iterable[bytes]) -> None:
    file.writelines(record + b"\n" for record in records)
