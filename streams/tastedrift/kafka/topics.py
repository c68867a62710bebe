"""An app's topics: what each is for, and what its configuration must be."""

from enum import StrEnum

from tastedrift.records import limits

_DAY_MS = 86_400_000


class Topic(StrEnum):
    INTERACTIONS = "interactions"
    ITEMS = "items"
    DRIFT_EVENTS = "drift-events"
    DRIFT_ALERTS = "drift-alerts"
    PROFILES = "profile-updates"
    DEAD_LETTERS = "dead-letters"
    HOT_TOPICS = "hot-topics"
    WORD_COUNTS = "word-counts"  # from which the workers work out hot topics
    MOVED = "interactions-moved"  # records that arrived in another partition than their user's
    CHANGELOG = "state-changelog"
    PROGRESS = "progress"  # each partition's checkpoint, for commands to read

    def of(self, app: str) -> str:
        return f"{app}.{self.value}"


INPUTS = (Topic.INTERACTIONS, Topic.MOVED, Topic.ITEMS)

_COMPACTED = {
    "cleanup.policy": "compact",
    "delete.retention.ms": 7 * _DAY_MS,
    "max.compaction.lag.ms": 7 * _DAY_MS,  # so that what a `forget` deleted really leaves the disks
    "segment.bytes": 128 << 20,
}
_WEEK = {"cleanup.policy": "delete", "retention.ms": 7 * _DAY_MS, "segment.ms": _DAY_MS}
_MONTH = _WEEK | {"retention.ms": 30 * _DAY_MS}

CONFIGS: dict[Topic, dict[str, object]] = {
    Topic.INTERACTIONS: _WEEK,
    Topic.ITEMS: _COMPACTED,
    Topic.DRIFT_EVENTS: _MONTH,
    Topic.DRIFT_ALERTS: _MONTH,
    Topic.PROFILES: _COMPACTED,
    Topic.DEAD_LETTERS: _MONTH,
    Topic.HOT_TOPICS: _COMPACTED,
    Topic.WORD_COUNTS: _COMPACTED | {"segment.bytes": 16 << 20},
    Topic.MOVED: _WEEK,
    Topic.CHANGELOG: _COMPACTED,
    Topic.PROGRESS: _COMPACTED | {"segment.bytes": 1 << 20, "delete.retention.ms": 600_000},
}


def fault_in(topic: Topic, config: dict[str, str]) -> str | None:
    """What in an existing topic's configuration would lose data or stop the worker."""
    policy = config["cleanup.policy"]
    if CONFIGS[topic]["cleanup.policy"] == "delete":
        if "compact" in policy:
            return f"cleanup.policy={policy} keeps one record for each user; set it to delete"
    elif "delete" in policy and (config["retention.ms"], config["retention.bytes"]) != ("-1", "-1"):
        return f"cleanup.policy={policy} deletes records that are still needed; set it to compact"
    if int(config["max.message.bytes"]) < limits.MESSAGE_BYTES:
        return f"max.message.bytes must be {limits.MESSAGE_BYTES} or more"
    return None
