"""The worker's half of a replay: each row of a log counts once, however often it is sent."""

from collections.abc import Sequence

from tastedrift.kafka.checkpoint import REMEMBERED_LOGS, Checkpoint
from tastedrift.kafka.fetches import KafkaRecord
from tastedrift.kafka.headers import END_OF_LOG, REPLAY


def skip_applied(
    checkpoint: Checkpoint, records: Sequence[KafkaRecord]
) -> tuple[list[KafkaRecord], list[bool], int]:
    """The records to decode, which of them are replayed, and the time of any log that ended."""
    logs = {log.encode(): row for log, row in checkpoint.logs.items()}
    kept, replayed, log_end = [], [], 0
    for record in records:
        named = dict(record.headers)
        log, _, row = (named.get(REPLAY) or b"").partition(b":")
        if row.isdigit() and len(row) < 19 and len(log) == 16 and log.isalnum():
            if int(row) <= logs.get(log, -1):
                continue
            logs[log] = int(row)
            if (end := named.get(END_OF_LOG) or b"").isdigit():
                log_end = max(log_end, int(end[:18]))
                continue
        kept.append(record)
        replayed.append(REPLAY in named)
    checkpoint.logs = {log.decode(): logs[log] for log in list(logs)[-REMEMBERED_LOGS:]}
    return kept, replayed, log_end
