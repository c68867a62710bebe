"""Interactions: their shape, and a batch of them decoded and checked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import chain, repeat
from types import GenericAlias
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from tastedrift.records import limits
from tastedrift.records.refusals import Id, Refusal, decode_each, in_input_order, quoted
from tastedrift.records.time_lists import Times, parse_times
from tastedrift.records.times import DAY, parse_time
from tastedrift.records.topics import Topics

Ids = Annotated[tuple[Id, ...], Meta(max_length=limits.LIST_LENGTH)]
FORGET = "forget"
AT_ONCE = 4_000  # so that each pass over them finds them in the processor's cache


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
    times: Times = field(default_factory=lambda: np.zeros(0, np.int64))
    positions: Sequence[int] = ()
    refused: list[tuple[int, Refusal]] = field(default_factory=list)

    def take(self, rows: Sequence[int]) -> "Batch":
        return Batch(
            [self.events[row] for row in rows],
            [self.users[row] for row in rows],
            self.times[np.asarray(rows, np.int64)],
            [self.positions[row] for row in rows],
            self.refused,
        )

    def in_time_order(self) -> "Batch":
        return self.take(np.argsort(self.times, kind="stable").tolist())

    def placed(self, positions: Sequence[int]) -> "Batch":
        """The same, where its values were those at `positions` among others."""
        if len(self.positions) < len(positions):
            self.positions = [positions[position] for position in self.positions]
        else:
            self.positions = positions
        self.refused = [(positions[position], refusal) for position, refusal in self.refused]
        return self

    @classmethod
    def joined(cls, parts: Iterable["Batch"]) -> "Batch":
        if len(parts := list(parts)) <= 1:
            return parts[0] if parts else cls()
        return cls(
            list(chain.from_iterable(part.events for part in parts)),
            list(chain.from_iterable(part.users for part in parts)),
            np.concatenate([part.times for part in parts]),
            list(chain.from_iterable(part.positions for part in parts)),
            [refused for part in parts for refused in part.refused],
        )

    def sorted_refusals(self) -> list[tuple[int, Refusal]]:
        return in_input_order(self.refused)


def in_parts(count: int) -> Iterator[range]:
    return (range(start, min(start + AT_ONCE, count)) for start in range(0, count, AT_ONCE))


def decode_parts(
    values: Sequence[bytes | None],
    zone: tzinfo,
    rating_max: float,
    now: int,
    times: Times | None = None,
) -> Iterator[Batch]:
    """Decode what can be decoded, and list the rest in `refused`. Never raises for bad input.

    A caller that has the values' `parse_times` already may pass them.
    """
    for part in in_parts(len(values)):
        decoded = decode_each(_INTERACTION, values[part.start : part.stop])
        known = None if times is None else times[part.start : part.stop]
        yield _checked(*decoded, zone, rating_max, now, known).placed(part)


def decode_interactions(
    values: Sequence[bytes | None], zone: tzinfo, rating_max: float, now: int
) -> Batch:
    return Batch.joined(decode_parts(values, zone, rating_max, now))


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
    return _checked(events, range(len(events)), [], zone, rating_max, now, None)


def _checked(
    events: list[Interaction],
    positions: Sequence[int],
    refused: list[tuple[int, Refusal]],
    zone: tzinfo,
    rating_max: float,
    now: int,
    times: Times | None,
) -> Batch:
    if times is None:
        times = parse_times([event.time for event in events], zone)
    elif refused:
        times = times[np.asarray(positions, np.int64)]
    batch = Batch(events, [str(event.user_id) for event in events], times, positions, refused)
    horizon = now + DAY
    doubtful = {
        row
        for row, event in enumerate(events)
        if (not event.item_id and event.topics is None)
        or (event.rating or 0) > rating_max
        or (event.shown and event.item_id not in event.shown)
    }
    doubtful.update(((times < 0) | (times > horizon)).nonzero()[0].tolist())
    bad = set()
    for row in doubtful:
        try:
            _check(events[row], zone, rating_max, horizon)
        except Refusal as refusal:
            refused.append((positions[row], refusal.with_traceback(None)))
            bad.add(row)
    return batch.take([row for row in range(len(events)) if row not in bad]) if bad else batch


def _check(event: Interaction, zone: tzinfo, rating_max: float, horizon: int) -> None:
    if parse_time(event.time, zone) > horizon:
        raise _from_the_future(event)
    if event.rating is not None and event.rating > rating_max:
        raise Refusal("invalid", f"rating {event.rating:g} is above {rating_max = :g}")
    if event.item_id in (None, ()) and _has_no_other_clue(event):
        raise Refusal("invalid", "an interaction needs `item_id`, `topics` or `text`")
    if event.shown and event.item_id is not None and event.type != FORGET:
        _check_choice(event.item_id, event.shown)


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
