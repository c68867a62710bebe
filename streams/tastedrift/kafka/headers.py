"""The record headers that tastedrift sets."""

from tastedrift.records.dead_letters import Headers

REPLAY = "tastedrift-replay"
"""`<log>:<row>` on each row of a replayed log."""
END_OF_LOG = "tastedrift-end-of-log"
"""The time of a log's last event, on the record that follows its rows in each partition."""
SOURCE = "tastedrift-source"
"""`<partition>:<offset>` in `interactions`, as the last header of a record that was moved."""


def without_row(headers: Headers) -> list[tuple[str, bytes | None]]:
    """For a record that is sent on: still replayed, but no longer a row to skip as applied."""
    return [(name, b"" if name == REPLAY else value) for name, value in headers]
