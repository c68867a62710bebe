"""Sending a log through the topics, so that each row counts once however often that is begun."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import repeat
from pathlib import Path

import numpy as np
import orjson

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import BrokenRow
from tastedrift.files.catalog import CatalogFile
from tastedrift.files.log import Log
from tastedrift.kafka import headers
from tastedrift.kafka.checkpoint import LOG_KEY, AppProgress
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.partitioner import partitions_of
from tastedrift.kafka.sender import Sender
from tastedrift.kafka.topics import Topic
from tastedrift.records import limits
from tastedrift.records.dead_letters import dead_letter
from tastedrift.records.interactions import decode_users
from tastedrift.records.refusals import Refusal
from tastedrift.records.summary import Summary
from tastedrift.records.times import format_time

_CHUNK_ROWS = 8_000


class Replay:
    """Raises TastedriftError for a log that starts before the app's event time."""

    def __init__(self, cluster: Cluster, progress: AppProgress, log: Log, allow_late: bool) -> None:
        self._cluster, self._progress, self._log = cluster, progress, log
        self._digest = log.digest()
        self._counts_before = progress.counts
        self._is_new = self._digest not in progress.log_ends
        self.sent = self.skipped = 0
        self.summary = Summary(Counter(passed_over=log.passed_over), log.span)
        self._check_time(allow_late)
        self._sender = Sender(cluster)

    def send(self, items: CatalogFile | None, on_progress: Callable[[float], None]) -> None:
        log, name = self._log, self._cluster.name
        if items:
            self._sender.publish_items(items.records)
            self._refuse(items.broken)
        self._refuse(log.broken)
        self._sender.send(
            name(Topic.PROGRESS), b"%d" % log.span[1], LOG_KEY + self._digest.encode(), 0
        )
        self._sender.flush()

        applied, topic, first = self._applied_rows(), name(Topic.INTERACTIONS), 0
        mark = self._digest.encode() + b":%d"
        for rows in log.slices(_CHUNK_ROWS):
            users = decode_users(records := rows.record[:])
            distinct = set(filter(None, users))
            home_of: dict[str | None, int] = dict(
                zip(distinct, partitions_of(distinct, len(applied)), strict=True)
            )
            homes = np.fromiter(map(home_of.get, users, repeat(0)), np.int64, len(users))
            due = np.arange(first, first + len(users)) > np.array(applied)[homes]
            self.skipped += len(users) - int(due.sum())
            too_large = np.fromiter(map(len, records), np.int64, len(records)) > limits.RECORD_BYTES
            why = Refusal("too-large", f"over {limits.RECORD_BYTES:,} bytes")
            self._refuse(
                log.refusals(rows, [(at, why) for at in np.flatnonzero(due & too_large).tolist()])
            )
            sent = np.flatnonzero(due & ~too_large)
            sent = sent[np.argsort(homes[sent], kind="stable")]  # the producer is quicker so
            self._sender.send_each(
                topic,
                (
                    (records[at], users[at], home, [(headers.REPLAY, mark % (first + at))])
                    for at, home in zip(sent.tolist(), homes[sent].tolist(), strict=True)
                ),
            )
            on_progress((first := first + len(users)) / len(log))
        self.sent = len(log) - self.skipped

        end = [(headers.REPLAY, mark % len(log)), (headers.END_OF_LOG, b"%d" % log.span[1])]
        value = orjson.dumps({"end_of_log": format_time(log.span[1])})
        for partition, last in enumerate(applied):
            if last < len(log):
                self._sender.send(topic, value, None, partition, end)
        self._sender.flush()

    def wait(self, on_progress: Callable[[float], None], on_stall: Callable[[], None]) -> None:
        """Until the workers have committed every row and the closes that follow from them."""
        rows, changed_at, before = len(self._log), time.monotonic(), None
        while True:
            self._progress.catch_up()
            applied = self._applied_rows()
            on_progress(sum(applied) / len(applied) / rows)
            if min(applied) >= rows and not any(
                c.busy for c in self._progress.checkpoints.values()
            ):
                break
            if self._progress.counts != before:
                before, changed_at = self._progress.counts, time.monotonic()
            elif time.monotonic() - changed_at > 30:
                changed_at = float("inf")
                on_stall()
            time.sleep(0.1)
        counts = self._progress.counts
        self.summary.counts.update(counts - self._counts_before)
        self.summary.counts["users"] = counts["users"]

    def _applied_rows(self) -> list[int]:
        found = [self._progress.checkpoints.get(p) for p in range(self._cluster.partitions)]
        return [one.logs.get(self._digest, -1) if one else -1 for one in found]

    def _check_time(self, allow_late: bool) -> None:
        first, now = self._log.span[0], self._progress.event_time
        if not self._is_new:
            checkpoints = self._progress.checkpoints.values()
            if any(c.may_have_forgotten(self._digest) for c in checkpoints) and not allow_late:
                raise TastedriftError(f"{self._log.path} was replayed too long ago to be resumed")
        elif first < now and not allow_late:
            raise TastedriftError(
                f"{self._log.path} starts at {format_time(first)}, before this app's event time, "
                f"{format_time(now)}. History goes in first: replay it into a new --app, or pass "
                "--allow-late to count its rows as late events"
            )

    def _refuse(self, rows: Iterable[tuple[Path, BrokenRow]]) -> None:
        """Rows that make no Kafka record go straight to the dead letters, the first time."""
        for path, (line, text, refusal) in rows:
            file = str(path)
            self.summary.refuse(refusal, f"{file}, line {line}")
            if self._is_new:
                size = limits.MESSAGE_BYTES - 1_000
                letter = dead_letter(refusal, {"file": file, "line": line}, text, max_bytes=size)
                self._sender.send(self._cluster.name(Topic.DEAD_LETTERS), letter, None, 0)
