"""report.html: the explorer's views of a whole log, in one file that needs no server."""

import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import orjson

from tastedrift.engine import store as keys
from tastedrift.engine.local import LocalEngine
from tastedrift.engine.rounds import Results
from tastedrift.engine.state import user_id_in
from tastedrift.records.summary import Summary
from tastedrift.records.times import format_time
from tastedrift.web import pages
from tastedrift.web.overview import overview

MOST_BYTES = 5_000_000
MOST_USERS = 1_000
_USERS_BYTES = 12_000_000  # before compression; this bounds the time that the report takes
_PACKED_BYTES = (MOST_BYTES - 150_000) * 3 // 4  # what the page and base64 leave
_LEVEL = 1
_AT_ONCE = 50


class Report:
    def __init__(self) -> None:
        self._alerts: dict[str, list[bytes]] = {}

    def note(self, results: Results) -> None:
        """Takes each step's results. With `profiles=False` they name only the erased users."""
        for user, alert in results.drift_alerts:
            self._alerts.setdefault(user, []).append(alert)
        for user in results.profiles.keys() & self._alerts.keys():
            if results.profiles[user] is None:
                del self._alerts[user]
                if next_life := results.changes[keys.ALERTS + keys.user_hashes([user])[0]]:
                    self._alerts[user] = next_life.splitlines()

    def write(self, path: Path, title: str, engine: LocalEngine, summary: Summary) -> None:
        alerts = list(chain.from_iterable(self._alerts.values()))
        hot = next(iter(engine.partition.hot_topics()), None)
        whole = overview(summary.counts, summary.span[1], alerts, engine.settings, hot)
        log = {"from": format_time(summary.span[0]), "refused": summary.refused.total()}
        library = zlib.compress(pages.chart_library().read_bytes(), _LEVEL)
        listed = [alert["user_id"] for alert in whole["recent"]]
        data = _pack(
            orjson.dumps({"overview": whole, "log": log}) + b"\n",
            self._users(engine, listed),
            _PACKED_BYTES - len(library),
        )
        path.write_bytes(pages.report(title, engine.settings.label_names, library, data))

    def _users(self, engine: LocalEngine, listed: list[str]) -> Iterator[bytes]:
        """A line for each: those whose alerts are listed, others who changed, then the rest."""
        stored = engine.store.records.items()
        everyone = (user_id_in(value) for key, value in stored if key.startswith(keys.CURRENT))
        candidates = chain(listed, islice(self._alerts, MOST_USERS), islice(everyone, MOST_USERS))
        chosen = list(dict.fromkeys(candidates))[:MOST_USERS]
        for start in range(0, len(chosen), _AT_ONCE):
            users = chosen[start : start + _AT_ONCE]
            profiles = engine.partition.describe_many(users)
            timelines = engine.partition.describe_many(users, timeline=True)
            for user in users:
                alerts = b",".join(reversed(self._alerts.get(user, ())))
                views = (orjson.dumps(user), profiles[user], timelines[user], alerts)
                yield b'%s\t{"profile":%s,"timeline":%s,"alerts":[%s]}\n' % views


def _pack(head: bytes, lines: Iterator[bytes], room: int) -> bytes:
    """Compress `head`, and as many of the lines as fit into `room` bytes."""
    packer, read = zlib.compressobj(_LEVEL), 0
    packed = bytearray(packer.compress(head) + packer.flush(zlib.Z_SYNC_FLUSH))
    for line in lines:
        if (read := read + len(line)) > _USERS_BYTES:
            break
        if len(packed) + len(line) <= room:  # which holds even if it does not compress at all
            packed += packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH)
    return bytes(packed) + packer.flush()
