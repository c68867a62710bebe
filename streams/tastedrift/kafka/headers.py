"""The record headers that tastedrift sets."""

from typing import NamedTuple

from tastedrift.records.dead_letters import Headers

REPLAY = "tastedrift-replay"
"""`<log>:<row>` on each row of a replayed log."""
END_OF_LOG = "tastedrift-end-of-log"
"""The time of a log's last event, on the record that follows its rows in each partition."""
SOURCE = "tastedrift-source"
"""`<topic>:<partition>:<offset>:<timestamp>`, as the last header of a record that was moved."""


class Original(NamedTuple):
    """A moved record as it was in the topic that it first came to."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers


def without_row(headers: Headers) -> list[tuple[str, bytes | None]]:
    """For a record that is sent on: still replayed, but no longer a row to skip as applied."""
    return [(name, b"" if name == REPLAY else value) for name, value in headers]


def for_moving(
    headers: Headers, topic: str, partition: int, offset: int, timestamp: int
) -> list[tuple[str, bytes | None]]:
    source = (SOURCE, f"{topic}:{partition}:{offset}:{timestamp}".encode())
    return [*without_row(headers), source] if headers else [source]


def before_moving(key: bytes | None, value: bytes | None, headers: Headers) -> Original:
    topic, partition, offset, timestamp = (headers[-1][1] or b"").decode().split(":")
    return Original(topic, int(partition), int(offset), int(timestamp), key, value, headers[:-1])
