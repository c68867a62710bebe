"""Where kernels put their results: pieces of bytes, ready to be stored or published.

Records are written here as JSON text, because building them as Python objects costs several
times as much as the models do. No user's text is escaped here: ids and names arrive quoted.
"""

from enum import IntEnum

import numpy as np

from tastedrift.models.kernel import Record, Rows, kernel, listing, record
from tastedrift.models.topic_tree import TopicTree
from tastedrift.records import limits
from tastedrift.records.times import DAY, SECOND


class Piece(IntEnum):
    CURRENT = 0  # the three stored records of a user
    HISTORY = 1
    EVENT_IDS = 2
    ERASED = 3
    PROFILE = 4
    PERIOD_DRIFT = 5
    LIFECYCLE_DRIFT = 6
    ALERT = 7
    PREFERENCE_DRIFT = 8


# Writers do not check for room. The engine stops at `is_full`, and what the limits let one more
# event and the saving of its user add (under 6 MB, in under 32 pieces) fits behind that.
_FULL_BYTES = 8 << 20
_FULL_PIECES = 1 << 16
_DECIMALS = 9
_PAIRS = np.array([list(b"%02d" % pair) for pair in range(100)], np.uint8)
_HUNDRED = np.uint64(100)  # unsigned division is the quickest

USER = listing(
    "u1",  # the id, as JSON
    6 * limits.ID_LENGTH + 2,
    time="i8",  # of the latest event, or the end of the last closed period if that is later
    events="i8",
    findings="i8",
)

COUNTS = record(
    users="i8",  # net changes, as is
    stages=("i8", 5),  # the number of topics at each stage of the lifecycle
    outcomes=("i8", 6),  # of events
    shown="i8",
    taught="i8",
    pieces=("i8", len(Piece)),
)

OUTPUT = record(
    person="i4",  # whose pieces are being written, as a row of the batch's users
    user_hash="u8",
    used="i8",
    counts=COUNTS,
    pieces=listing(record(kind="u1", person="i4", end="i8", order="i8"), _FULL_PIECES + 32),
    text=("u1", 2 * _FULL_BYTES),
)


@kernel
def is_full(out: Record) -> bool:
    return bool(out.used >= _FULL_BYTES or out.pieces.n >= _FULL_PIECES)


@kernel
def end_piece(out: Record, kind: int, order: int) -> None:
    """Make one piece of all that was put since the last. Findings are published by `order`."""
    pieces = out.pieces
    piece = pieces.rows[pieces.n]
    piece.kind, piece.person, piece.order = kind, out.person, order
    piece.end = out.used
    pieces.n += 1
    out.counts.pieces[kind] += 1


@kernel
def begin_finding(out: Record, user: Record, time: int, replayed: bool) -> None:
    """Open a drift event or alert with the fields that they all have."""
    user.findings += 1
    put(out, b'{"id":"')
    for shift in range(60, -4, -4):
        put_byte(out, b"0123456789abcdef"[int(out.user_hash >> shift) & 15])
    # The time keeps ids apart when a user comes back after being forgotten and counts from 1.
    put(out, b"-")
    put_integer(out, time)
    put(out, b"-")
    put_integer(out, user.findings)
    put(out, b'",')
    put_user_and_time(out, user, time)
    put(out, b',"replayed":true' if replayed else b',"replayed":false')


@kernel
def put_user_and_time(out: Record, user: Record, time: int) -> None:
    put(out, b'"user_id":')
    put_span(out, user.rows[:], 0, user.n)
    put(out, b',"time":')
    put_time(out, time)


@kernel
def put(out: Record, text: bytes) -> None:
    start = out.used
    for i in range(len(text)):
        out.text[np.uint64(start + i)] = text[i]  # an unsigned index cannot count from the end
    out.used = start + len(text)


@kernel
def put_span(out: Record, source: Rows, start: int, end: int) -> None:
    copy_bytes(source[start:end], out.text[out.used :])
    out.used += end - start


@kernel
def copy_bytes(source: Rows, target: Rows) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def put_comma(out: Record, index: int) -> None:
    """What comes before the element of a list at `index`."""
    if index:
        put(out, b",")


@kernel
def put_topic(out: Record, topics: TopicTree, topic: int) -> None:
    put_span(out, topics.text, topics.nodes[topic].quoted, topics.nodes[topic].end)


@kernel
def put_integer(out: Record, value: int) -> None:
    width, power = 1, 10
    while value >= power and width < 19:
        width, power = width + 1, power * 10
    _put_digits(out, value, width)


@kernel
def put_number(out: Record, value: float) -> None:
    """Nine decimals, less the zeros at their end."""
    whole = int(abs(value))
    fraction = int(np.rint((abs(value) - whole) * 10**_DECIMALS))
    if fraction == 10**_DECIMALS:
        whole, fraction = whole + 1, 0
    if value < 0 and (whole or fraction):
        put(out, b"-")
    put_integer(out, whole)
    put(out, b".")
    if fraction % 10 ** (_DECIMALS - 2) == 0:  # as ratings are, and the lifecycle's weights
        _put_decimals(out, fraction // 10 ** (_DECIMALS - 2), 2)
    elif fraction % 10 ** (_DECIMALS - 4) == 0:  # as the shares of the blend and themes are
        _put_decimals(out, fraction // 10 ** (_DECIMALS - 4), 4)
    else:
        _put_decimals(out, fraction, _DECIMALS)


@kernel
def _put_decimals(out: Record, fraction: int, width: int) -> None:
    shortest = out.used + 1
    _put_digits(out, fraction, width)
    end = out.used
    while end > shortest and out.text[end - 1] == ord("0"):
        end -= 1
    out.used = end


@kernel
def put_time(out: Record, time: int) -> None:
    """RFC 3339 in UTC. The date is counted in 400-year eras whose years start in March."""
    era, day_of_era = divmod(time // DAY + 719_468, 146_097)
    year = (day_of_era - day_of_era // 1_460 + day_of_era // 36_524 - day_of_era // 146_096) // 365
    day_of_year = day_of_era - (365 * year + year // 4 - year // 100)
    month = (5 * day_of_year + 2) // 153
    second = time % DAY // SECOND
    _put_field(out, b'"', 400 * era + year + month // 10, 4)
    _put_field(out, b"-", (month + 2) % 12 + 1, 2)
    _put_field(out, b"-", day_of_year - (153 * month + 2) // 5 + 1, 2)
    _put_field(out, b"T", second // 3_600, 2)
    _put_field(out, b":", second // 60 % 60, 2)
    _put_field(out, b":", second % 60, 2)
    if time % SECOND:
        _put_field(out, b".", time % SECOND, 6)
    put(out, b'Z"')


@kernel
def _put_field(out: Record, lead: bytes, value: int, width: int) -> None:
    put(out, lead)
    _put_digits(out, value, width)


@kernel
def _put_digits(out: Record, value: int, width: int) -> None:
    start, rest = out.used, np.uint64(value)
    for place in range(start + width - 2, start - 1, -2):
        pair, rest = rest % _HUNDRED, rest // _HUNDRED
        out.text[np.uint64(place)] = _PAIRS[pair, 0]
        out.text[np.uint64(place + 1)] = _PAIRS[pair, 1]
    if width % 2:
        out.text[np.uint64(start)] = _PAIRS[rest % _HUNDRED, 1]
    out.used = start + width


@kernel
def put_byte(out: Record, byte: int) -> None:
    out.text[out.used] = byte
    out.used += 1
