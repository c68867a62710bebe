"""Interactions: their shape, and a batch of them decoded and checked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import repeat
from types import GenericAlias
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from tastedrift.records import limits
from tastedrift.records.refusals import Id, Refusal, decode_each, quoted
from tastedrift.records.times import DAY, NO_TIME, parse_time, parse_times
from tastedrift.records.topics import Topics

Ids = Annotated[tuple[Id, ...], Meta(max_length=limits.LIST_LENGTH)]
FORGET = "forget"
AT_ONCE = 2_000  # so that each pass over them finds them in the processor's cache


class Stamp(msgspec.Struct, gc=False):
    """Who and when: all that sorting and routing a log need."""

    user_id: Annotated[Id, Meta(description='Ids are text: 42 is "42".')]
    time: Annotated[
        int | float | str,
        Meta(description="RFC 3339, or epoch seconds, milliseconds, microseconds or nanoseconds."),
    ]


class Interaction(Stamp, gc=False):
    """One thing that a user did. All but a `forget` need `item_id`, `topics` or `text`."""

    item_id: Annotated[Id | Ids | None, Meta(description="An item, or a basket.")] = None
    topics: Annotated[Topics | None, Meta(description="They replace the item's.")] = None
    type: Annotated[str | None, Meta(description="`forget` deletes the user.")] = None
    rating: Annotated[float, Meta(ge=0, description="0 means unrated.")] | None = None
    text: Annotated[str | None, Meta(description="What the event is about.")] = None
    comment: Annotated[str | None, Meta(description="What the user said of the item.")] = None
    comment_level: Annotated[float, Meta(ge=1, le=5)] | None = None
    shown: Annotated[Ids | None, Meta(description="What the user chose from, in order.")] = None
    event_id: Annotated[Id | None, Meta(description="A user's repeats of it count once.")] = None


_INTERACTION = msgspec.json.Decoder(Interaction, strict=False)
_COLUMN_TYPES = {
    one.name: GenericAlias(list, one.type) for one in msgspec.structs.fields(Interaction)
}
_STAMP = msgspec.json.Decoder(Stamp, strict=False)


@dataclass
class Batch:
    """Checked interactions in parallel lists. A position is an index into the decoded values."""

    events: list[Interaction] = field(default_factory=list)
    users: list[str] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    refused: list[tuple[int, Refusal]] = field(default_factory=list)

    def take(self, rows: Sequence[int]) -> "Batch":
        return Batch(
            [self.events[row] for row in rows],
            [self.users[row] for row in rows],
            [self.times[row] for row in rows],
            [self.positions[row] for row in rows],
            self.refused,
        )

    def extend(self, more: "Batch", start: int) -> None:
        """Add a batch whose values began at `start` among this one's."""
        self.events += more.events
        self.users += more.users
        self.times += more.times
        self.positions += map(start.__add__, more.positions)
        self.refused += [(start + position, refusal) for position, refusal in more.refused]

    def sorted_refusals(self) -> list[tuple[int, Refusal]]:
        return sorted(self.refused, key=lambda refused: refused[0])


def decode_interactions(
    values: Sequence[bytes | None],
    zone: tzinfo,
    rating_max: float,
    now: int,
    times: list[int] | None = None,
) -> Batch:
    """Decode what can be decoded, and list the rest in `refused`. Never raises for bad input.

    A caller that has the values' `parse_times` already may pass them.
    """
    if len(values) <= AT_ONCE:
        return _checked(*decode_each(_INTERACTION, values), zone, rating_max, now, times)
    batch = Batch()
    for start in range(0, len(values), AT_ONCE):
        part = slice(start, start + AT_ONCE)
        decoded = decode_each(_INTERACTION, values[part])
        batch.extend(_checked(*decoded, zone, rating_max, now, times and times[part]), start)
    return batch


def from_columns(
    columns: dict[str, list[Any]], zone: tzinfo, rating_max: float, now: int
) -> Batch | None:
    """What decoding these rows as JSON gives, without writing it. None if a value is ill-typed."""
    try:
        typed = {
            name: msgspec.convert(values, _COLUMN_TYPES[name], strict=False)
            for name, values in columns.items()
        }
        users, times = typed["user_id"], typed["time"]
    except (msgspec.ValidationError, KeyError):
        return None
    others = (typed.get(name) or repeat(None) for name in Interaction.__struct_fields__[2:])
    events = list(map(Interaction, users, times, *others))
    return _checked(events, list(range(len(events))), [], zone, rating_max, now, None)


def _checked(
    events: list[Interaction],
    positions: list[int],
    refused: list[tuple[int, Refusal]],
    zone: tzinfo,
    rating_max: float,
    now: int,
    times: list[int] | None,
) -> Batch:
    if times is None:
        times = parse_times([event.time for event in events], zone)
    elif refused:
        times = [times[position] for position in positions]
    batch = Batch(events, [str(event.user_id) for event in events], times, positions, refused)
    horizon = now + DAY
    doubtful = {
        row
        for row, event in enumerate(events)
        if (not event.item_id and event.topics is None)
        or (event.rating or 0) > rating_max
        or (event.shown and event.item_id not in event.shown)
    }
    if times and (min(times) == NO_TIME or max(times) > horizon):
        doubtful.update(row for row, time in enumerate(times) if not 0 <= time <= horizon)
    bad = set()
    for row in doubtful:
        try:
            times[row] = _checked_time(events[row], zone, rating_max, horizon)
        except Refusal as refusal:
            refused.append((positions[row], refusal.with_traceback(None)))
            bad.add(row)
    return batch.take([row for row in range(len(events)) if row not in bad]) if bad else batch


def _checked_time(event: Interaction, zone: tzinfo, rating_max: float, horizon: int) -> int:
    if (time := parse_time(event.time, zone)) > horizon:
        raise _from_the_future(event)
    if event.rating is not None and event.rating > rating_max:
        raise Refusal("invalid", f"rating {event.rating:g} is above {rating_max = :g}")
    if event.item_id in (None, ()) and _has_no_other_clue(event):
        raise Refusal("invalid", "an interaction needs `item_id`, `topics` or `text`")
    if event.shown and event.item_id is not None and event.type != FORGET:
        _check_choice(event.item_id, event.shown)
    return time


def _check_choice(chosen: Id | Ids, shown: Ids) -> None:
    among = set(map(str, shown))
    for item in chosen if isinstance(chosen, tuple) else (chosen,):
        if str(item) not in among:
            raise Refusal("invalid", f"the chosen item {quoted(item)} is not in `shown`")


def decode_users(values: Sequence[bytes]) -> list[str | None]:
    """Each record's user, or None where it has no user and time."""
    stamps, positions, refused = decode_each(_STAMP, values)
    users: list[str | None] = [str(stamp.user_id) for stamp in stamps]
    if not refused:
        return users
    return list(map(dict(zip(positions, users, strict=True)).get, range(len(values))))


def _has_no_other_clue(event: Interaction) -> bool:
    return event.topics is None and event.text is None and event.type != FORGET


def _from_the_future(event: Interaction) -> Refusal:
    return Refusal("future-time", f"{quoted(event.time)} is more than a day ahead of the clock")
