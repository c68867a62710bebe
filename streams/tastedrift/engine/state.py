"""A user's state: the records that kernels work in, and the format that stores them.

A stored record is the format's version, then sections. A section is its length and the bytes of
one record of the workspace, up to its last row in use or, with none, its last byte that is not
zero. A record that ends early leaves the rest empty, so a new model adds its sections at the end
of a list, and older state still opens. In a small record, all after the first section is squeezed.
"""

import struct

import msgspec
import numpy as np

from tastedrift.engine.squeezing import drop_zeros, from_differences, restore_zeros, to_differences
from tastedrift.models import ratings
from tastedrift.models.alerts import state as alerts
from tastedrift.models.blend import state as blend
from tastedrift.models.kernel import Record, Rows, kernel, listing, record
from tastedrift.models.lifecycle import stages
from tastedrift.models.output import USER, copy_bytes, end_piece, put_byte, put_span
from tastedrift.models.preferences import state as preferences
from tastedrift.models.themes import tracking as themes
from tastedrift.models.tree import state as tree
from tastedrift.records import limits

FORMAT_VERSION = 1
RECENT_IDS = 64
_SQUEEZED = 128  # added to the version
_SMALL = 1_500  # bytes. Larger records have fewer zeros, and belong to users who come often.

WORKSPACE = record(
    user=USER,
    track=record(
        last_event="i8",
        not_before="i8",  # events before this time belong to a life that was forgotten
        listed="i8",  # the time of the wake list that the user is on
        has_history="?",
    ),
    recent_ids=listing("i8", RECENT_IDS),
    older_ids=listing("i8", limits.EVENT_IDS + RECENT_IDS),
    tree=tree.STATE,
    lifecycle=stages.STATE,
    alerts=alerts.STATE,
    liking=ratings.STATE,
    preferences=preferences.STATE,
    blend=blend.STATE,
    themes=themes.STATE,
    spare=("u1", 2 * _SMALL),  # for squeezing; it stays last
)


def _layout(*paths: str) -> Rows:
    """Where each section lies in the workspace's bytes."""
    sections = []
    for path in paths:
        dtype, start = WORKSPACE, 0
        for name in path.split("."):
            dtype, start = dtype[name], start + dtype.fields[name][1]  # type: ignore[index]
        rows = dtype["rows"] if "rows" in (dtype.names or ()) else np.dtype("V0")
        sections.append((start, dtype.itemsize - rows.itemsize, rows.base.itemsize, dtype.itemsize))
    return np.array(sections, record(start="i8", head="i8", row="i8", capacity="i8"))


CURRENT_LAYOUT = _layout(
    "user",
    "track",
    "recent_ids",
    "tree.open",
    "tree.primary",
    "tree.long_term",
    "tree.predicted",
    "lifecycle.live",
    "alerts.open",
    "alerts.fitted",
    "alerts.closed",
    "alerts.blocks",
    "alerts.counts",
    "liking",
    "preferences.values",
    "preferences.names",
    "blend.topics",
    "blend.words",
    "themes.themes",
)
HISTORY_LAYOUT = _layout("tree.slots", "tree.tallies", "tree.averages")
EVENT_IDS_LAYOUT = _layout("older_ids")

_USER_HEAD = int(CURRENT_LAYOUT[0].head)
_START = struct.Struct(f"<BI{_USER_HEAD - 4}xI")
_read_text = msgspec.json.Decoder(str).decode


def new_user(user_id: str) -> bytes:
    """The current record of a user who has done nothing yet."""
    quoted = msgspec.json.encode(user_id)
    return _START.pack(FORMAT_VERSION, _USER_HEAD + len(quoted), len(quoted)) + quoted


def user_id_in(current: bytes) -> str:
    length = _START.unpack_from(current)[-1]
    return _read_text(current[_START.size : _START.size + length])


@kernel
def unpack(workspace: Rows, layout: Rows, stored: Rows) -> None:
    """Load one stored record, which may be empty, into the workspace's bytes."""
    if not len(stored) or stored[0] == FORMAT_VERSION:
        _unpack_sections(workspace, layout, stored[1:], False)
        return
    if stored[0] != FORMAT_VERSION + _SQUEEZED:
        raise ValueError("a user's stored record has an unknown format")
    spare, rest = workspace[-2 * _SMALL :], 5 + (_read_length(stored, 1) if len(stored) > 4 else 0)
    length = restore_zeros(stored[rest:], spare)
    if length < 0 or rest > len(stored):
        raise ValueError("a user's stored record is damaged")
    _unpack_sections(workspace, layout[:1], stored[1:rest], False)
    _unpack_sections(workspace, layout[1:], spare[:length], True)


@kernel
def _unpack_sections(workspace: Rows, layout: Rows, stored: Rows, as_differences: bool) -> None:
    place = 0
    for section in layout:
        target, length = workspace[section.start :], 0
        if place + 4 <= len(stored):
            length = _read_length(stored, place)
            if length > section.capacity or place + 4 + length > len(stored):
                raise ValueError("a user's stored record is damaged")
            copy_bytes(stored[place + 4 : place + 4 + length], target)
            place += 4 + length
        if as_differences and length > section.head:
            from_differences(target[section.head : length], section.row)
        rest = target[length : section.head]
        for i in range(len(rest)):
            rest[i] = 0


@kernel
def pack(out: Record, workspace: Rows, layout: Rows, piece: int) -> None:
    start = out.used
    put_byte(out, FORMAT_VERSION)
    for section in layout:
        length = section.head
        if section.row:
            length += section.row * _read_length(workspace, section.start + section.head - 4)
        if length == section.head:
            length = _without_last_zeros(workspace[section.start : section.start + length])
        for shift in range(0, 32, 8):
            put_byte(out, length >> shift & 255)
        put_span(out, workspace, section.start, section.start + length)
    if out.used - start <= _SMALL and len(layout) > 1:
        _squeeze(out, start, layout, workspace[-2 * _SMALL :])
    end_piece(out, piece, 0)


@kernel
def _squeeze(out: Record, start: int, layout: Rows, spare: Rows) -> None:
    """Rewrite the record that was just put at `start`."""
    text = out.text[:]
    text[start] = FORMAT_VERSION + _SQUEEZED
    place = rest = start + 5 + _read_length(text, start + 1)
    for section in layout[1:]:
        length = _read_length(text, place)
        if length > section.head:
            to_differences(text[place + 4 + section.head : place + 4 + length], section.row)
        place += 4 + length
    while (out.used - rest) % 8:
        put_byte(out, 0)
    length, out.used = drop_zeros(text[rest : out.used], spare), rest
    put_span(out, spare, 0, length)


@kernel
def _without_last_zeros(section: Rows) -> int:
    any_bits = 0  # most are empty, and this loop is vectorised
    for i in range(len(section)):
        any_bits |= section[i]
    length = len(section) if any_bits else 0
    while length and not section[length - 1]:
        length -= 1
    return length


@kernel
def _read_length(source: Rows, place: int) -> int:
    length = 0
    for i in range(4):
        length |= int(source[place + i]) << 8 * i
    return length
