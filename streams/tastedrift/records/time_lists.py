"""Many times at once, for less than one by one."""

import re
from array import array
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tastedrift.records.refusals import Refusal
from tastedrift.records.times import END, EPOCH, MICROSECOND, NO_TIME, parse_time

Times = NDArray[np.int64]
_FEW = 8
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_SHAPE = re.compile(rb"(0000-00-00[T ]00:00:00(?:\.0{1,9})?)(Z|[-+]00:00)?\n")
_WALL_EPOCH = EPOCH.replace(tzinfo=None)


def parse_times(values: list[Any], zone: tzinfo) -> Times:
    """What `parse_time` gives for each, or NO_TIME. A column of one kind is read at once."""
    times = None
    if len(values) > _FEW:
        with suppress(ValueError, TypeError, OverflowError):
            if type(values[0]) is not str:
                times = _from_numbers(values, zone)
            elif values[0][4:5] == "-":
                times = _from_texts(values, zone)
            elif set(map(type, values)) == {str}:
                times = _from_numbers(list(map(int, values)), zone)
    if times is None:
        times = np.array([_parse_or_not(value, zone) for value in values], np.int64)
    return times


def _from_numbers(values: list[int], zone: tzinfo) -> Times | None:
    """None unless they are all good, and in one unit. `True` would pass for 1."""
    numbers = np.frombuffer(array("q", values), np.int64)
    first, last = int(numbers.min()), int(numbers.max())
    if first <= 1 or (unit := _parse_or_not(first, zone) // first) <= 0:
        return None
    return numbers * unit if _parse_or_not(last, zone) == last * unit else None


def _from_texts(values: list[str], zone: tzinfo) -> Times | None:
    if (times := _from_one_shape(values, zone)) is None:
        if {text[4:5] for text in values} != {"-"}:
            return None
        since_epoch = [
            (at - EPOCH if at.tzinfo else at - _WALL_EPOCH - zone.utcoffset(at)) // MICROSECOND  # type: ignore[operator]
            for at in map(datetime.fromisoformat, values)
        ]
        times = np.frombuffer(array("q", since_epoch), np.int64)
    return times if times.min() >= 0 and times.max() < END else None


def _from_one_shape(values: list[str], zone: tzinfo) -> Times | None:
    """Texts that differ only in their digits and have one offset, as a program writes them."""
    lines, width = "\n".join([*values, ""]).encode(), len(values[0]) + 1
    shapes = lines.translate(_AS_ZEROS)
    if not (shape := _SHAPE.fullmatch(shapes[:width])) or shapes != shape[0] * len(values):
        return None
    rows = np.frombuffer(lines, [("wall", f"S{shape.end(1)}"), ("end", f"S{width - shape.end(1)}")])
    # A zone with summer time has no offset for None.
    offset = (datetime.fromisoformat(values[0]).tzinfo or zone).utcoffset(None)
    if offset is None or (rows["end"] != rows["end"][0]).any():
        return None
    # Not `astype`: in a long array, an impossible date makes that crash the interpreter.
    on_the_wall = np.array(rows["wall"].tolist(), "datetime64[us]")
    return on_the_wall.view(np.int64) - offset // MICROSECOND


def _parse_or_not(value: Any, zone: tzinfo) -> int:
    try:
        return parse_time(value, zone) if type(value) in (int, float, str) else NO_TIME
    except Refusal:
        return NO_TIME
