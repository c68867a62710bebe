"""What can be asked about one user. The routes and the OpenAPI document both come from here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tastedrift.engine.partition import Partition
from tastedrift.records import limits
from tastedrift.records.outputs import DriftAlert, Profile, Slot, Span

DEFAULT_PERIODS = 12
MOST_PERIODS = 1_000_000


@dataclass(frozen=True)
class Question:
    summary: str
    shape: Any
    answer: Callable[[Partition, str, int], bytes | None]  # None for an unknown user
    takes_periods: bool = False


def _alerts(engine: Partition, user: str, _: int) -> bytes | None:
    alerts = engine.alerts(user)
    return b"[%s]" % b",".join(reversed(alerts)) if alerts or engine.describe(user) else None


QUESTIONS = {
    "profile": Question(
        "A user's current profile.", Profile, lambda engine, user, _: engine.describe(user)
    ),
    "interests": Question(
        "A user's primary interests over their latest periods, and the span really covered. "
        "Null if none of their events had a topic.",
        Span | None,
        Partition.describe,
        takes_periods=True,
    ),
    "alerts": Question(
        f"A user's last {limits.KEPT_ALERTS} alerts, newest first.", list[DriftAlert], _alerts
    ),
    "timeline": Question(
        "All of a user's topics in each period, oldest first.",
        list[Slot],
        lambda engine, user, _: engine.timeline(user),
    ),
}
