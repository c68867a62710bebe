"""Interactions: their shape, and a batch of them decoded and checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Annotated

import msgspec
from msgspec import Meta

from tastedrift.records import limits
from tastedrift.records.refusals import Id, Refusal, decode, quoted
from tastedrift.records.times import DAY, parse_time
from tastedrift.records.topics import Topics

Ids = Annotated[tuple[Id, ...], Meta(max_length=limits.LIST_LENGTH)]
FORGET = "forget"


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

    def sorted_refusals(self) -> list[tuple[int, Refusal]]:
        return sorted(self.refused, key=lambda refused: refused[0])


def decode_interactions(
    values: Iterable[bytes | None], zone: tzinfo, rating_max: float, now: int
) -> Batch:
    """Decode what can be decoded, and list the rest in `refused`. Never raises for bad input."""
    batch = Batch()
    events, users, times, positions = batch.events, batch.users, batch.times, batch.positions
    horizon = now + DAY
    for position, value in enumerate(values):
        try:
            event = decode(_INTERACTION, value)
            if (time := parse_time(event.time, zone)) > horizon:
                raise _from_the_future(event)
            if event.rating is not None and event.rating > rating_max:
                raise Refusal("invalid", f"rating {event.rating:g} is above {rating_max = :g}")
            if event.item_id in (None, ()) and _has_no_other_clue(event):
                raise Refusal("invalid", "an interaction needs `item_id`, `topics` or `text`")
        except Refusal as refusal:
            batch.refused.append((position, refusal.with_traceback(None)))
        else:
            events.append(event)
            users.append(str(event.user_id))
            times.append(time)
            positions.append(position)
    return batch


def decode_stamp(value: bytes, zone: tzinfo, now: int) -> tuple[str | None, int | None]:
    """A record's user and time, or None for both where `decode_interactions` would refuse them."""
    try:
        stamp = decode(_STAMP, value)
        time = parse_time(stamp.time, zone)
    except Refusal:
        return None, None
    return (str(stamp.user_id), time) if time <= now + DAY else (None, None)


def _has_no_other_clue(event: Interaction) -> bool:
    return event.topics is None and event.text is None and event.type != FORGET


def _from_the_future(event: Interaction) -> Refusal:
    return Refusal("future-time", f"{quoted(event.time)} is more than a day ahead of the clock")
