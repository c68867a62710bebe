"""Many times at once, for less than one by one."""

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


def parse_times(values: list[Any], zone: tzinfo) -> Times:
    """What `parse_time` gives for each, or NO_TIME. A column of one kind is read at once."""
    times = None
    if len(values) > _FEW:
        with suppress(ValueError, TypeError, OverflowError):
            if type(values[0]) is not str:
                times = _from_numbers(values, zone)
            elif {text[4:5] for text in values} == {"-"}:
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
    since_epoch = [
        ((moment if moment.tzinfo else moment.replace(tzinfo=zone)) - EPOCH) // MICROSECOND
        for moment in map(datetime.fromisoformat, values)
    ]
    times = np.frombuffer(array("q", since_epoch), np.int64)
    return times if times.min() >= 0 and times.max() < END else None


def _parse_or_not(value: Any, zone: tzinfo) -> int:
    try:
        return parse_time(value, zone) if type(value) in (int, float, str) else NO_TIME
    except Refusal:
        return NO_TIME
