"""Times and durations. Inside the product both are whole microseconds."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from tastedrift.records.refusals import Refusal, quoted

SECOND = 1_000_000
DAY = 86_400 * SECOND
NEVER = 2**62
NO_TIME = -1
LAST_YEAR = 2150  # the calendar, and so event time, ends where this year starts

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_END = (datetime(LAST_YEAR, 1, 1, tzinfo=UTC) - _EPOCH) // _MICROSECOND
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)?")
_UNITS = {"ms": 0.001, "s": 1, None: 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def parse_time(value: int | float | str, zone: tzinfo) -> int:
    """An epoch number or ISO 8601 text, read in `zone` if it names none. May raise Refusal."""
    try:
        if isinstance(value, str):
            time = _from_text(value.strip(), zone)
        elif value < 100_000_000_000:
            time = round(value * SECOND)
        elif value < 100_000_000_000_000:
            time = round(value * 1_000)
        elif value < 100_000_000_000_000_000:
            time = round(value)
        else:
            time = int(value) // 1_000
    except (ValueError, OverflowError):
        raise Refusal("bad-time", f"{quoted(value)} is no epoch number or ISO 8601 time") from None
    if not 0 <= time < _END:
        raise Refusal("bad-time", f"{quoted(value)} is not between 1970 and {LAST_YEAR}")
    return time


def parse_times(values: list[Any], zone: tzinfo) -> list[int]:
    """What `parse_time` gives for each, or NO_TIME. A column of one kind is read at once."""
    times, kinds = None, set(map(type, values))
    with suppress(ValueError):
        if kinds == {int}:
            times = _from_numbers(values, zone)
        elif kinds == {str} and {text[4:5] for text in values} == {"-"}:
            times = _from_texts(values, zone)
        elif kinds == {str}:
            times = _from_numbers(list(map(int, values)), zone)
    return times or [_parse_or_not(value, zone) for value in values]


def _from_numbers(values: list[int], zone: tzinfo) -> list[int] | None:
    """None unless they are all good, and in one unit."""
    first, last = min(values), max(values)
    if first <= 0 or (unit := _parse_or_not(first, zone) // first) <= 0:
        return None
    return [value * unit for value in values] if _parse_or_not(last, zone) == last * unit else None


def _from_texts(values: list[str], zone: tzinfo) -> list[int] | None:
    times = [
        ((moment if moment.tzinfo else moment.replace(tzinfo=zone)) - _EPOCH) // _MICROSECOND
        for moment in map(datetime.fromisoformat, values)
    ]
    return times if min(times) >= 0 and max(times) < _END else None


def _parse_or_not(value: Any, zone: tzinfo) -> int:
    try:
        return parse_time(value, zone) if type(value) in (int, float, str) else NO_TIME
    except Refusal:
        return NO_TIME


def _from_text(text: str, zone: tzinfo) -> int:
    if text[4:5] == "-" or text[8:9] == "T":
        moment = datetime.fromisoformat(text.upper().replace(" UTC", "Z"))
        return from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    return parse_time(int(text) if text.isdigit() else float(text), zone)


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_seconds(seconds: float) -> int:
    return round(seconds * SECOND)


def format_time(time: int) -> str:
    return (_EPOCH + time * _MICROSECOND).isoformat().replace("+00:00", "Z")


def parse_duration(value: float | str) -> int:
    """Seconds, or text such as `90s`, `36h` or `7d`. May raise ValueError."""
    if not (match := _DURATION.fullmatch(str(value).strip())):
        raise ValueError(f"{quoted(value)} is no duration; write it like 30s, 15m, 36h or 7d")
    duration = float(match[1]) * _UNITS[match[2]] * SECOND
    if duration > _END:
        raise ValueError(f"{quoted(value)} is longer than the calendar")
    return round(duration)
