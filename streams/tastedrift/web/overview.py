"""Many users at once: how many changed, from what to what, and when."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC
from typing import Annotated, TypedDict, get_args

import orjson
from msgspec import Meta

from tastedrift.records.outputs import DriftAlert, HotTopics, Stage, Time
from tastedrift.records.summary import ALERTS, APPLIED, STAGE
from tastedrift.records.times import format_time
from tastedrift.settings import Settings
from tastedrift.web.alerts import Alert, most, newest, read_alert, users_by_topic

_TOPICS_EACH_WAY = 6
_TURNS = 8
_LISTED_BYTES = 500_000


class Trend(TypedDict):
    """For how many users an alert names a topic as rising, and as falling."""

    topic: str
    rising: int
    falling: int


class Turn(TypedDict):
    """Users whose largest fall and largest rise were these. Null where an alert names none."""

    falling: str | None
    rising: str | None
    users: int


class Changes(TypedDict):
    """What some alerts say together."""

    alerts: int
    users: int
    topics: list[Trend]
    turns: list[Turn]
    began: Annotated[dict[str, int], Meta(description="Alerts by the day of `since`, in UTC.")]


class Overview(TypedDict):
    """The whole app. `changes` covers its latest alerts, which `recent` lists, newest first."""

    users: int
    events: int
    alerts: int
    event_time: Time | None
    false_alerts_per_1000: float
    stages: Annotated[dict[Stage, int], Meta(description="Users' topics at each stage.")]
    changes: Changes
    recent: list[DriftAlert]
    hot_topics: Annotated[HotTopics | None, Meta(description="Null without themes.")]


def overview(
    counts: Mapping[str, int],
    event_time: int,
    alerts: Sequence[bytes],
    settings: Settings,
    hot_topics: HotTopics | None = None,
) -> Overview:
    recent, size = [], 0
    for alert in newest(alerts):
        if (size := size + len(alert)) <= _LISTED_BYTES:
            recent.append(orjson.loads(alert))
    return {
        "users": counts.get("users", 0),
        "events": sum(counts.get(outcome, 0) for outcome in APPLIED),
        "alerts": counts.get(ALERTS, 0),
        "event_time": format_time(event_time) if event_time else None,
        "false_alerts_per_1000": settings.false_alerts_per_1000,
        "stages": {stage: counts.get(STAGE + stage, 0) for stage in get_args(Stage)},
        "changes": _changes(list(map(read_alert, alerts))),
        "recent": recent,
        "hot_topics": hot_topics,
    }


def _changes(alerts: list[Alert]) -> Changes:
    days = Counter(alert.since.astimezone(UTC).date() for alert in alerts)
    return {
        "alerts": len(alerts),
        "users": len({alert.user_id for alert in alerts}),
        "topics": _trends(alerts),
        "turns": _turns(alerts),
        "began": {day.isoformat(): days[day] for day in sorted(days)},
    }


def _trends(alerts: list[Alert]) -> list[Trend]:
    """The topics that rise most and those that fall most, by their net gain."""
    sides = users_by_topic(alerts)
    rising, falling = sides["rising"], sides["falling"]
    named = {topic for side in sides.values() for topic, _ in most(side, _TOPICS_EACH_WAY)}
    ranked = sorted(named, key=lambda topic: (falling[topic] - rising[topic], topic))
    return [{"topic": t, "rising": rising[t], "falling": falling[t]} for t in ranked]


def _turns(alerts: list[Alert]) -> list[Turn]:
    made = {
        (a.user_id, a.falling[0].topic if a.falling else "", a.rising[0].topic if a.rising else "")
        for a in alerts
    }
    turns = Counter((fell, rose) for _, fell, rose in made if fell or rose)
    return [
        {"falling": fell or None, "rising": rose or None, "users": users}
        for (fell, rose), users in most(turns, _TURNS)
    ]
